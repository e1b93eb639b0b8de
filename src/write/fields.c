#include "write/fields.h"

#include "base/buffer.h"
#include "base/text.h"
#include "ctf/generate.h"
#include "ctf/metadata.h"
#include "write/field_rules.h"

#include <string.h>

/* A field that is being built. */
struct place {
    struct spur_field_builder *builder;
    enum spur_scope scope;
    const struct place *outer; /* NULL for the scope's structure */
    unsigned depth;
    const struct spur_ctf_field *given;
    struct spur_field_class *field; /* a structure has the members that are complete */
};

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

static bool is_member(const struct place *place)
{
    return place->outer && place->outer->given->kind == SPUR_KIND_STRUCT;
}

static bool has_name(const struct place *place)
{
    return is_member(place) || (place->outer && place->outer->given->kind == SPUR_KIND_VARIANT);
}

static void append_path(const struct place *place, struct spur_buffer *path)
{
    if (!place->outer)
        return;
    append_path(place->outer, path);
    if (has_name(place))
        spur_buffer_format(path, "%s%s", path->size ? "." : "", place->given->name);
}

/* Puts the field's path before the error's message. */
static bool blame(const struct place *place)
{
    struct spur_buffer path = {0};
    append_path(place, &path);
    if (path.size)
        spur_error_prefix(place->builder->error, "field '%s%s'", path.size > 200 ? "..." : "",
                          path.bytes + (path.size > 200 ? path.size - 200 : 0));
    spur_buffer_release(&path);
    return false;
}

#define REFUSE(place, ...) \
    (spur_error_set((place)->builder->error, __VA_ARGS__), blame(place), false)

static void *allocate(const struct place *place, size_t count, size_t size)
{
    void *memory = spur_arena_alloc(place->builder->arena, count ? count : 1, size);
    if (!memory)
        spur_error_no_memory(place->builder->error);
    return memory;
}

static const char *copy_text(const struct place *place, const char *text, const char *what)
{
    const char *copy = spur_copy_text(place->builder->arena, text, what, place->builder->error);
    if (!copy)
        blame(place);
    return copy;
}

/* ---- Labels ---- */

static bool check_label(const struct place *place, const struct spur_ctf_label *label,
                        const struct spur_field_class *number)
{
    return spur_label_fits(label, number) ||
           REFUSE(place, "the range of label '%s' is empty, or beyond what the field can hold",
                  label->name ? label->name : "");
}

static bool count_labels(const struct place *place, const struct spur_field_class *number,
                         struct spur_mapping *mappings, size_t *count, struct spur_map *by_name)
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
static bool gather_labels(const struct place *place, const struct spur_field_class *number,
                          struct labels *labels)
{
    const struct spur_ctf_field *given = place->given;
    struct spur_mapping *mappings = allocate(place, given->label_count, sizeof *mappings);
    struct spur_range *ranges = allocate(place, given->label_count, sizeof *ranges);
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

/* ---- Lengths and selectors ---- */

/* Backwards, since a length is mostly just before its user. */
static const struct spur_member *find_member(const struct spur_field_class *structure,
                                             const char *name, size_t size)
{
    for (size_t i = structure->kind == SPUR_FIELD_STRUCT ? structure->member_count : 0; i-- > 0;)
        if (strncmp(structure->members[i].name, name, size) == 0 &&
            !structure->members[i].name[size])
            return &structure->members[i];
    return NULL;
}

struct way {
    const char *names[2 * SPUR_METADATA_MAX_DEPTH];
    size_t length;
};

/* Adds the names to the way, and returns the field; NULL if there is none. */
static const struct spur_field_class *descend(const struct spur_field_class *structure,
                                              const char *path, struct way *way)
{
    size_t size = strlen(path);
    const struct spur_member *member = find_member(structure, path, size);
    if (!member) {
        size = strcspn(path, ".");
        member = find_member(structure, path, size);
    }
    if (!member)
        return NULL;
    way->names[way->length++] = member->name;
    return path[size] ? descend(member->field_class, path + size + 1, way) : member->field_class;
}

static void add_way_from_root(const struct place *place, struct way *way)
{
    if (place->outer)
        add_way_from_root(place->outer, way);
    if (is_member(place))
        way->names[way->length++] =
            place->outer->field->members[place->outer->field->member_count].name;
}

/* The nearest structure that has the path's first name decides, as it does for TSDL's readers. */
static const struct spur_field_class *search(const struct place *place, struct way *way)
{
    struct spur_location *location = &place->field->location;
    size_t outward = 0;
    for (const struct place *outer = place->outer; outer; outer = outer->outer) {
        if (outer->field->kind != SPUR_FIELD_STRUCT)
            continue;
        /* Babeltrace 2.1 misreads two steps outward in CTF 2. */
        location->has_origin = outward && place->builder->ctf_version == 2;
        location->origin = place->scope;
        *way = (struct way){.length = location->has_origin ? 0 : outward};
        if (location->has_origin)
            add_way_from_root(outer, way);
        size_t before = way->length;
        const struct spur_field_class *found = descend(outer->field, place->given->depends_on, way);
        if (way->length > before)
            return found;
        outward++;
    }
    location->has_origin = true;
    way->length = 0;
    for (int scope = (int)place->scope - 1; scope >= SPUR_SCOPE_PACKET_CONTEXT; scope--) {
        const struct spur_field_class *root = place->builder->scopes[scope];
        const struct spur_field_class *found =
            root ? descend(root, place->given->depends_on, way) : NULL;
        location->origin = scope;
        if (way->length)
            return found;
    }
    return NULL;
}

/* TSDL allows these, but Babeltrace then cannot open the trace. */
static bool check_tsdl_way(const struct place *place)
{
    if (place->scope == SPUR_SCOPE_SPECIFIC_CONTEXT)
        return REFUSE(place, "in CTF 1.8 it cannot depend on another field; write CTF 2");
    return place->field->kind != SPUR_FIELD_VARIANT ||
           !(place->field->location.has_origin || strchr(place->given->depends_on, '.')) ||
           REFUSE(place,
                  "in CTF 1.8 its selector must be a member of a structure around it; write CTF 2");
}

static const struct spur_field_class *locate(const struct place *place)
{
    struct way way = {0};
    const struct spur_field_class *source = search(place, &way);
    if (!source || source->roles) {
        (void)REFUSE(place, "it depends on '%s', and no such field comes before it",
                     place->given->depends_on);
        return NULL;
    }
    if (place->builder->ctf_version == 1 && !check_tsdl_way(place))
        return NULL;
    const char **path = (const char **)allocate(place, way.length, sizeof *path);
    if (!path)
        return NULL;
    memcpy((void *)path, (const void *)way.names, way.length * sizeof *path);
    place->field->location.path = path;
    place->field->location.path_length = way.length;
    place->field->selector_is_signed = source->kind == SPUR_FIELD_SIGNED;
    return source;
}

static bool is_integer(const struct spur_field_class *field)
{
    return field->kind == SPUR_FIELD_UNSIGNED || field->kind == SPUR_FIELD_SIGNED;
}

static bool select_optional(const struct place *place, const struct spur_field_class *selector)
{
    const struct spur_ctf_field *given = place->given;
    if (given->label_count ? !is_integer(selector) : selector->kind != SPUR_FIELD_BOOL)
        return REFUSE(place, "its selector '%s' must be a boolean, or with `labels` an integer",
                      given->depends_on);
    struct spur_range *ranges = allocate(place, given->label_count, sizeof *ranges);
    for (size_t i = 0; ranges && i < given->label_count; i++) {
        if (!check_label(place, &given->labels[i], selector))
            return false;
        ranges[i] = (struct spur_range){given->labels[i].low, given->labels[i].high};
    }
    place->field->selector_values = (struct spur_range_set){ranges, given->label_count};
    return ranges;
}

static bool select_options(const struct place *place, const struct spur_field_class *selector,
                           struct spur_member *options, const struct spur_map *options_by_name)
{
    struct labels labels = {selector->mappings, selector->mapping_count};
    if (!is_integer(selector))
        return REFUSE(place, "its selector '%s' is not an integer", place->given->depends_on);
    if (place->given->label_count && !gather_labels(place, selector, &labels))
        return false;
    for (size_t i = 0; i < labels.count; i++) {
        const char *name = labels.items[i].label;
        struct spur_member *option = spur_map_get(options_by_name, name, strlen(name));
        if (option)
            option->selector_values = labels.items[i].values;
        else if (place->given->label_count)
            return REFUSE(place, "its label '%s' names none of its options", name);
    }
    for (size_t i = 0; i < place->field->member_count; i++)
        if (!options[i].selector_values.count)
            return REFUSE(place, "no label is named after its option '%s'", options[i].name);
    return true;
}

/* ---- Fields ---- */

static const struct spur_field_class *build_field(const struct place *outer,
                                                  const struct spur_ctf_field *given);

/* Readers of TSDL drop an option's leading underscore, and so would show another name. */
static bool suits_tsdl(const struct place *place, const char *name)
{
    if (place->field->kind == SPUR_FIELD_VARIANT)
        return spur_tsdl_is_plain_name(name) && name[0] != '_';
    return spur_tsdl_can_name_member(name);
}

static bool add_member(const struct place *place, const struct spur_ctf_field *given,
                       struct spur_member *member, struct spur_map *by_name)
{
    const char *name = member->name = copy_text(place, given->name, "a field's name");
    if (!name)
        return false;
    if (spur_map_get(by_name, name, strlen(name)))
        return REFUSE(place, "the name '%s' is used twice", name);
    if (place->builder->ctf_version == 1 && !suits_tsdl(place, name))
        return REFUSE(place, "CTF 1.8 cannot express the name '%s'; write CTF 2", name);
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
static bool build_members(const struct place *place, const struct spur_field_class *selector)
{
    struct spur_field_class *field = place->field;
    struct spur_member *members =
        allocate(place, field->member_count + place->given->child_count, sizeof *members);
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

static bool build_element(const struct place *place)
{
    struct spur_field_class *field = place->field;
    if (!(field->element = build_field(place, place->given->children)))
        return false;
    if (field->kind == SPUR_FIELD_OPTIONAL)
        return true;
    if (field->alignment <= field->element->alignment)
        field->alignment = field->element->alignment;
    else if (place->builder->ctf_version == 1)
        return REFUSE(place, "CTF 1.8 cannot express an array that is more aligned than its "
                             "elements; write CTF 2");
    return true;
}

static bool complete_field(const struct place *place)
{
    const struct spur_ctf_field *given = place->given;
    struct spur_field_class *field = place->field;
    const struct spur_field_class *source = given->depends_on ? locate(place) : NULL;
    if (given->depends_on && !source)
        return false;
    if (source && field->extent == SPUR_EXTENT_DYNAMIC && source->kind != SPUR_FIELD_UNSIGNED)
        return REFUSE(place, "its length '%s' is not an unsigned integer", given->depends_on);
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

static bool check_field(const struct place *place)
{
    if (place->depth > SPUR_METADATA_MAX_DEPTH)
        return REFUSE(place, "it is nested deeper than the limit of %d", SPUR_METADATA_MAX_DEPTH);
    const char *problem = spur_field_describe(place->given, place->field);
    if (problem)
        return REFUSE(place, "%s", problem);
    problem = place->builder->ctf_version == 1 ? spur_field_beyond_tsdl(place->given) : NULL;
    return !problem || REFUSE(place, "CTF 1.8 cannot express %s; write CTF 2", problem);
}

static const struct spur_field_class *build_field(const struct place *outer,
                                                  const struct spur_ctf_field *given)
{
    const struct place place = {outer->builder, outer->scope,
                                outer,          outer->depth + 1,
                                given,          allocate(outer, 1, sizeof *place.field)};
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
    struct place place = {builder, scope, NULL, 1, &given};
    place.field = allocate(&place, 1, sizeof *place.field);
    if (!place.field || !check_field(&place))
        return false;
    if (first)
        *place.field = *first;
    if (!build_members(&place, NULL))
        return false;
    builder->scopes[scope] = place.field;
    return true;
}
