#include "ctf/ctf2/field_classes.h"

#include "base/buffer.h"
#include "ctf/ctf2/names.h"
#include "ctf/ctf2/properties.h"

#include <stdlib.h>
#include <string.h>

static const struct type {
    const char *name;
    enum spur_field_kind kind;
    enum spur_extent extent;
} types[] = {
    {"fixed-length-unsigned-integer", SPUR_FIELD_UNSIGNED, SPUR_EXTENT_STATIC},
    {"fixed-length-signed-integer", SPUR_FIELD_SIGNED, SPUR_EXTENT_STATIC},
    {"fixed-length-floating-point-number", SPUR_FIELD_FLOAT, SPUR_EXTENT_STATIC},
    {"fixed-length-boolean", SPUR_FIELD_BOOL, SPUR_EXTENT_STATIC},
    {"fixed-length-bit-array", SPUR_FIELD_BIT_ARRAY, SPUR_EXTENT_STATIC},
    {"fixed-length-bit-map", SPUR_FIELD_BIT_MAP, SPUR_EXTENT_STATIC},
    {"variable-length-unsigned-integer", SPUR_FIELD_UNSIGNED, SPUR_EXTENT_TERMINATED},
    {"variable-length-signed-integer", SPUR_FIELD_SIGNED, SPUR_EXTENT_TERMINATED},
    {"null-terminated-string", SPUR_FIELD_STRING, SPUR_EXTENT_TERMINATED},
    {"static-length-string", SPUR_FIELD_STRING, SPUR_EXTENT_STATIC},
    {"dynamic-length-string", SPUR_FIELD_STRING, SPUR_EXTENT_DYNAMIC},
    {"static-length-blob", SPUR_FIELD_BLOB, SPUR_EXTENT_STATIC},
    {"dynamic-length-blob", SPUR_FIELD_BLOB, SPUR_EXTENT_DYNAMIC},
    {"structure", SPUR_FIELD_STRUCT, SPUR_EXTENT_STATIC},
    {"static-length-array", SPUR_FIELD_ARRAY, SPUR_EXTENT_STATIC},
    {"dynamic-length-array", SPUR_FIELD_ARRAY, SPUR_EXTENT_DYNAMIC},
    {"optional", SPUR_FIELD_OPTIONAL, SPUR_EXTENT_STATIC},
    {"variant", SPUR_FIELD_VARIANT, SPUR_EXTENT_STATIC},
};

static bool read_integer(struct spur_json_object *object, struct spur_draft *draft)
{
    static const char base_name[] = "preferred-display-base";
    uint64_t base = 10;
    if ((draft->class.extent == SPUR_EXTENT_STATIC && !spur_ctf2_get_fixed_layout(object, draft)) ||
        !spur_json_get_unsigned(object, base_name, SPUR_OPTIONAL, &base))
        return false;
    if (base != 2 && base != 8 && base != 10 && base != 16)
        return spur_source_fail(object->source, spur_json_position_of(object, base_name),
                                "'%s' must be 2, 8, 10 or 16", base_name);
    draft->class.base = base;
    return spur_ctf2_get_mappings(object, "mappings", SPUR_OPTIONAL, draft) &&
           (draft->class.kind == SPUR_FIELD_SIGNED || spur_ctf2_get_roles(object, draft));
}

static bool read_length(struct spur_json_object *object, struct spur_draft *draft)
{
    if (draft->class.extent == SPUR_EXTENT_DYNAMIC)
        return spur_ctf2_get_location(object, "length-field-location", draft);
    return draft->class.extent == SPUR_EXTENT_TERMINATED ||
           spur_json_get_unsigned(object, "length", SPUR_REQUIRED, &draft->class.length);
}

static bool read_string(struct spur_json_object *object, struct spur_draft *draft)
{
    int encoding = SPUR_ENCODING_UTF8;
    if (!spur_json_get_choice(object, "encoding", SPUR_OPTIONAL, spur_ctf2_encoding_names,
                              &encoding))
        return false;
    draft->class.encoding = encoding;
    return read_length(object, draft);
}

static bool read_blob(struct spur_json_object *object, struct spur_draft *draft)
{
    return read_length(object, draft) &&
           spur_json_get_text(object, "media-type", SPUR_OPTIONAL, &draft->class.media_type) &&
           (draft->class.extent == SPUR_EXTENT_DYNAMIC || spur_ctf2_get_roles(object, draft));
}

static bool read_inner(struct spur_json_object *object, const char *name,
                       const struct spur_map *aliases, const struct spur_field_class **inner)
{
    const struct spur_draft *draft = NULL;
    if (!spur_ctf2_get_field_class(object, name, SPUR_REQUIRED, aliases, &draft))
        return false;
    *inner = &draft->class;
    return true;
}

static bool read_member(struct spur_json_object *object, const struct spur_map *aliases,
                        struct spur_draft *parent, struct spur_member *member)
{
    bool is_option = parent->class.kind == SPUR_FIELD_VARIANT;
    return spur_json_get_text(object, "name", is_option ? SPUR_OPTIONAL : SPUR_REQUIRED,
                              &member->name) &&
           read_inner(object, "field-class", aliases, &member->field_class) &&
           (!is_option || spur_ctf2_get_selector_ranges(object, SPUR_REQUIRED, parent,
                                                        &member->selector_values)) &&
           spur_json_finish_extensible(object);
}

static bool read_members(struct spur_source *source, json_object *list,
                         const struct spur_map *aliases, struct spur_draft *draft)
{
    size_t count = list ? json_object_array_length(list) : 0;
    if (!count)
        return draft->class.kind == SPUR_FIELD_STRUCT ||
               spur_source_fail(source, draft->position, "this variant has no option");
    struct spur_member *members = SPUR_SOURCE_NEW(source, struct spur_member, count);
    size_t *positions = calloc(count, sizeof *positions);
    draft->class.members = members;
    draft->class.member_count = count;

    bool done = (members && positions) || spur_error_no_memory(source->error);
    for (size_t i = 0; members && positions && done && i < count; i++) {
        struct spur_json_object member = {source, json_object_array_get_idx(list, i)};
        positions[i] = spur_json_position(member.json, list);
        done = spur_json_check(source, member.json, list, json_type_object, "a member or option") &&
               read_member(&member, aliases, draft, &members[i]);
    }
    done = done && spur_draft_index_members(source, draft, positions);
    free(positions);
    return done;
}

static bool read_properties(struct spur_json_object *object, const struct spur_map *aliases,
                            struct spur_draft *draft)
{
    struct spur_field_class *class = &draft->class;
    json_object *list = NULL;
    switch (class->kind) {
    case SPUR_FIELD_UNSIGNED:
    case SPUR_FIELD_SIGNED:
        return read_integer(object, draft);
    case SPUR_FIELD_BIT_MAP:
        return spur_ctf2_get_fixed_layout(object, draft) &&
               spur_ctf2_get_mappings(object, "flags", SPUR_REQUIRED, draft);
    case SPUR_FIELD_STRING:
        return read_string(object, draft);
    case SPUR_FIELD_BLOB:
        return read_blob(object, draft);
    case SPUR_FIELD_STRUCT:
        return spur_ctf2_get_alignment(object, "minimum-alignment", draft) &&
               spur_json_get(object, "member-classes", SPUR_OPTIONAL, json_type_array, &list) &&
               read_members(object->source, list, aliases, draft);
    case SPUR_FIELD_ARRAY:
        return spur_ctf2_get_alignment(object, "minimum-alignment", draft) &&
               read_length(object, draft) &&
               read_inner(object, "element-field-class", aliases, &class->element);
    case SPUR_FIELD_OPTIONAL:
        class->alignment = 1;
        return spur_ctf2_get_location(object, "selector-field-location", draft) &&
               spur_ctf2_get_selector_ranges(object, SPUR_OPTIONAL, draft,
                                             &class->selector_values) &&
               read_inner(object, "field-class", aliases, &class->element);
    case SPUR_FIELD_VARIANT:
        class->alignment = 1;
        return spur_ctf2_get_location(object, "selector-field-location", draft) &&
               spur_json_get(object, "options", SPUR_REQUIRED, json_type_array, &list) &&
               read_members(object->source, list, aliases, draft);
    default:
        return spur_ctf2_get_fixed_layout(object, draft);
    }
}

static const struct type *read_type(struct spur_json_object *object)
{
    json_object *name = NULL;
    if (!spur_json_get(object, "type", SPUR_REQUIRED, json_type_string, &name))
        return NULL;
    for (size_t i = 0; i < SPUR_COUNT_OF(types); i++)
        if (strcmp(types[i].name, json_object_get_string(name)) == 0)
            return &types[i];
    spur_source_set_error(object->source, spur_json_position(name, NULL),
                          "unknown field class type '%s'", json_object_get_string(name));
    return NULL;
}

static const struct spur_draft *read_field_class(struct spur_source *source, json_object *json,
                                                 const struct spur_map *aliases)
{
    size_t position = spur_json_position(json, NULL);
    if (json_object_is_type(json, json_type_string)) {
        const char *name = json_object_get_string(json);
        const struct spur_draft *aliased = spur_map_get(aliases, name, strlen(name));
        if (!aliased)
            spur_source_set_error(source, position, "unknown field class alias '%s'", name);
        return aliased;
    }
    if (!spur_json_check(source, json, NULL, json_type_object, "a field class"))
        return NULL;

    struct spur_json_object object = {source, json};
    const struct type *type = read_type(&object);
    struct spur_draft *draft = type ? spur_draft_create(source, type->kind, position) : NULL;
    if (!draft)
        return NULL;
    draft->class.extent = type->extent;
    bool done = read_properties(&object, aliases, draft) && spur_json_finish_extensible(&object) &&
                spur_draft_finish(source, draft);
    return done ? draft : NULL;
}

bool spur_ctf2_get_field_class(struct spur_json_object *object, const char *name,
                               enum spur_need need, const struct spur_map *aliases,
                               const struct spur_draft **draft)
{
    json_object *json = NULL;
    if (!spur_json_get(object, name, need, json_type_null, &json))
        return false;
    if (json)
        *draft = read_field_class(object->source, json, aliases);
    return !json || *draft;
}
