#include "write/field_place.h"

#include "base/text.h"
#include "ctf/generate.h"
#include "ctf/metadata.h"
#include "write/field_rules.h"

#include <string.h>

/* Labels with their ranges gathered. */
struct labels {
    const struct spur_mapping *items;
    size_t count;
};

const char *spur_copy_text(struct spur_arena *arena, const char *text, const char *what,
                           struct spur_error *error)
{
    if (!text || !spur_is_utf8(text)) {
        spur_error_set(error, "%s is %s", what, text ? "not valid UTF-8" : "missing");
        return NULL;
    }
    const char *copy = spur_arena_copy(arena, text, strlen(text));
    if (!copy)
        spur_error_no_memory(error);
    return copy;
}

static const char *copy_text(const struct spur_field_place *place, const char *text,
                             const char *what)
{
    const char *copy = spur_copy_text(place->builder->arena, text, what, place->builder->error);
    if (!copy)
        spur_place_blame(place);
    return copy;
}

/* ---- Labels ---- */

static bool check_label(const struct spur_field_place *place, const struct spur_ctf_label *label,
                        const struct spur_field_class *number)
{
    return spur_label_fits(label, number) ||
           SPUR_PLACE_REFUSE(place,
                             "the range of label '%s' is empty, or beyond what the field can hold",
                             label->name ? label->name : "");
}

static bool count_labels(const struct spur_field_place *place,
                         const struct spur_field_class *number, struct spur_mapping *mappings,
                         size_t *count, struct spur_map *by_name)
{
    for (size_t i = 0; i < place->given->label_count; i++) {
        const struct spur_ctf_label *label = &place->given->labels[i];
        const char *name = copy_text(place, label->name, "a label's name");
        if (!name || !check_label(place, label, number))
            return false;
        struct spur_mapping *mapping = spur_map_get(by_name, name, strlen(name));
        if (!mapping) {
            mapping = &mappings[(*count)++];
            mapping->label = name;
            if (!spur_map_put(by_name, name, strlen(name), mapping))
                return spur_error_no_memory(place->builder->error);
        }
        mapping->values.count++;
    }
    return true;
}

/* `number` is the field whose values they are. */
static bool gather_labels(const struct spur_field_place *place,
                          const struct spur_field_class *number, struct labels *labels)
{
    const struct spur_ctf_field *given = place->given;
    struct spur_mapping *mappings =
        spur_place_allocate(place, given->label_count, sizeof *mappings);
    struct spur_range *ranges = spur_place_allocate(place, given->label_count, sizeof *ranges);
    struct spur_map by_name = {0};
    *labels = (struct labels){mappings};
    bool is_sound =
        mappings && ranges && count_labels(place, number, mappings, &labels->count, &by_name);
    for (size_t i = 0, taken = 0; is_sound && i < labels->count; i++) {
        mappings[i].values.ranges = ranges + taken;
        taken += mappings[i].values.count;
        mappings[i].values.count = 0;
    }
    for (size_t i = 0; is_sound && i < given->label_count; i++) {
        const struct spur_ctf_label *label = &given->labels[i];
        struct spur_mapping *mapping = spur_map_get(&by_name, label->name, strlen(label->name));
        ranges[mapping->values.ranges - ranges + mapping->values.count++] =
            (struct spur_range){label->low, label->high};
    }
    spur_map_release(&by_name);
    return is_sound;
}

/* ---- Selectors ---- */

static bool is_integer(const struct spur_field_class *field)
{
    return field->kind == SPUR_FIELD_UNSIGNED || field->kind == SPUR_FIELD_SIGNED;
}

static bool select_optional(const struct spur_field_place *place,
                            const struct spur_field_class *selector)
{
    const struct spur_ctf_field *given = place->given;
    if (given->label_count ? !is_integer(selector) : selector->kind != SPUR_FIELD_BOOL)
        return SPUR_PLACE_REFUSE(place,
                                 "its selector '%s' must be a boolean, or with `labels` an integer",
                                 given->depends_on);
    struct spur_range *ranges = spur_place_allocate(place, given->label_count, sizeof *ranges);
    for (size_t i = 0; ranges && i < given->label_count; i++) {
        if (!check_label(place, &given->labels[i], selector))
            return false;
        ranges[i] = (struct spur_range){given->labels[i].low, given->labels[i].high};
    }
    place->field->selector_values = (struct spur_range_set){ranges, given->label_count};
    return ranges;
}

static bool select_options(const struct spur_field_place *place,
                           const struct spur_field_class *selector, struct spur_member *options,
                           const struct spur_map *options_by_name)
{
    struct labels labels = {selector->mappings, selector->mapping_count};
    if (!is_integer(selector))
        return SPUR_PLACE_REFUSE(place, "its selector '%s' is not an integer",
                                 place->given->depends_on);
    if (place->given->label_count && !gather_labels(place, selector, &labels))
        return false;
    for (size_t i = 0; i < labels.count; i++) {
        const char *name = labels.items[i].label;
        struct spur_member *option = spur_map_get(options_by_name, name, strlen(name));
        if (option)
            option->selector_values = labels.items[i].values;
        else if (place->given->label_count)
            return SPUR_PLACE_REFUSE(place, "its label '%s' names none of its options", name);
    }
    for (size_t i = 0; i < place->field->member_count; i++)
        if (!options[i].selector_values.count)
            return SPUR_PLACE_REFUSE(place, "no label is named after its option '%s'",
                                     options[i].name);
    return true;
}

/* ---- Fields ---- */

static const struct spur_field_class *build_field(const struct spur_field_place *outer,
                                                  const struct spur_ctf_field *given);

/* Readers of TSDL drop an option's leading underscore, and so would show another name. */
static bool suits_tsdl(const struct spur_field_place *place, const char *name)
{
    if (place->field->kind == SPUR_FIELD_VARIANT)
        return spur_tsdl_is_plain_name(name) && name[0] != '_';
    return spur_tsdl_can_name_member(name);
}

static bool add_member(const struct spur_field_place *place, const struct spur_ctf_field *given,
                       struct spur_member *member, struct spur_map *by_name)
{
    const char *name = member->name = copy_text(place, given->name, "a field's name");
    if (!name)
        return false;
    if (spur_map_get(by_name, name, strlen(name)))
        return SPUR_PLACE_REFUSE(place, "the name '%s' is used twice", name);
    if (place->builder->ctf_version == 1 && !suits_tsdl(place, name))
        return SPUR_PLACE_REFUSE(place, "CTF 1.8 cannot express the name '%s'; write CTF 2", name);
    if (!spur_map_put(by_name, name, strlen(name), member))
        return spur_error_no_memory(place->builder->error);
    if (!(member->field_class = build_field(place, given)))
        return false;

    struct spur_field_class *field = place->field;
    if (field->kind == SPUR_FIELD_STRUCT && member->field_class->alignment > field->alignment)
        field->alignment = member->field_class->alignment;
    field->member_count++;
    return true;
}

/* After those that the field has already. `selector` is NULL for a structure. */
static bool build_members(const struct spur_field_place *place,
                          const struct spur_field_class *selector)
{
    struct spur_field_class *field = place->field;
    struct spur_member *members = spur_place_allocate(
        place, field->member_count + place->given->child_count, sizeof *members);
    if (!members)
        return false;
    if (field->member_count)
        memcpy(members, field->members, field->member_count * sizeof *members);
    field->members = members;

    struct spur_map by_name = {0};
    bool is_built = true;
    for (size_t i = 0; is_built && i < place->given->child_count; i++)
        is_built =
            add_member(place, &place->given->children[i], &members[field->member_count], &by_name);
    is_built = is_built && (!selector || select_options(place, selector, members, &by_name));
    spur_map_release(&by_name);
    return is_built;
}

static bool build_element(const struct spur_field_place *place)
{
    struct spur_field_class *field = place->field;
    if (!(field->element = build_field(place, place->given->children)))
        return false;
    if (field->kind == SPUR_FIELD_OPTIONAL)
        return true;
    if (field->alignment <= field->element->alignment)
        field->alignment = field->element->alignment;
    else if (place->builder->ctf_version == 1)
        return SPUR_PLACE_REFUSE(place,
                                 "CTF 1.8 cannot express an array that is more aligned than its "
                                 "elements; write CTF 2");
    return true;
}

static bool complete_field(const struct spur_field_place *place)
{
    const struct spur_ctf_field *given = place->given;
    struct spur_field_class *field = place->field;
    const struct spur_field_class *source = given->depends_on ? spur_place_locate(place) : NULL;
    if (given->depends_on && !source)
        return false;
    if (source && field->extent == SPUR_EXTENT_DYNAMIC && source->kind != SPUR_FIELD_UNSIGNED)
        return SPUR_PLACE_REFUSE(place, "its length '%s' is not an unsigned integer",
                                 given->depends_on);
    if (given->media_type)
        return (field->media_type = copy_text(place, given->media_type, "its media type"));
    if (source && field->kind == SPUR_FIELD_OPTIONAL && !select_optional(place, source))
        return false;
    if (field->kind == SPUR_FIELD_ARRAY || field->kind == SPUR_FIELD_OPTIONAL)
        return build_element(place);
    if (field->kind == SPUR_FIELD_STRUCT || field->kind == SPUR_FIELD_VARIANT)
        return build_members(place, source);

    struct labels labels = {0};
    if (given->label_count && !gather_labels(place, field, &labels))
        return false;
    field->mappings = labels.items;
    field->mapping_count = labels.count;
    return true;
}

static bool check_field(const struct spur_field_place *place)
{
    if (place->depth > SPUR_METADATA_MAX_DEPTH)
        return SPUR_PLACE_REFUSE(place, "it is nested deeper than the limit of %d",
                                 SPUR_METADATA_MAX_DEPTH);
    if (++place->builder->field_count > SPUR_METADATA_BASE_FIELDS)
        return spur_error_set(place->builder->error, "it has more than the limit of %d fields",
                              SPUR_METADATA_BASE_FIELDS);
    const char *problem = spur_field_describe(place->given, place->field);
    if (problem)
        return SPUR_PLACE_REFUSE(place, "%s", problem);
    problem = place->builder->ctf_version == 1 ? spur_field_beyond_tsdl(place->given) : NULL;
    return !problem || SPUR_PLACE_REFUSE(place, "CTF 1.8 cannot express %s; write CTF 2", problem);
}

static const struct spur_field_class *build_field(const struct spur_field_place *outer,
                                                  const struct spur_ctf_field *given)
{
    const struct spur_field_place place = {
        outer->builder,   outer->scope, outer,
        outer->depth + 1, given,        spur_place_allocate(outer, 1, sizeof *place.field)};
    return place.field && check_field(&place) && complete_field(&place) ? place.field : NULL;
}

bool spur_build_scope(struct spur_field_builder *builder, enum spur_scope scope,
                      const struct spur_field_class *first, const struct spur_ctf_field *fields,
                      size_t count)
{
    if (!first && !count)
        return true;
    const struct spur_ctf_field given = {
        .kind = SPUR_KIND_STRUCT, .children = fields, .child_count = count};
    struct spur_field_place place = {builder, scope, NULL, 1, &given};
    place.field = spur_place_allocate(&place, 1, sizeof *place.field);
    if (!place.field || !check_field(&place))
        return false;
    if (first)
        *place.field = *first;
    if (!build_members(&place, NULL))
        return false;
    builder->scopes[scope] = place.field;
    return true;
}
