#include "ctf/ctf2/properties.h"

#include "ctf/ctf2/names.h"

#include <string.h>

bool spur_ctf2_get_alignment(struct spur_json_object *object, const char *name,
                             struct spur_draft *draft)
{
    draft->class.alignment = 1;
    return spur_json_get_unsigned(object, name, SPUR_OPTIONAL, &draft->class.alignment) &&
           spur_check_alignment(object->source, spur_json_position_of(object, name),
                                draft->class.alignment);
}

bool spur_ctf2_get_fixed_layout(struct spur_json_object *object, struct spur_draft *draft)
{
    /* Each byte order has the index of the bit order that goes with it. */
    static const char *const byte_orders[] = {"little-endian", "big-endian", NULL};
    static const char *const bit_orders[] = {"first-to-last", "last-to-first", NULL};
    struct spur_field_class *class = &draft->class;
    int byte_order = 0;
    if (!spur_json_get_unsigned(object, "length", SPUR_REQUIRED, &class->length) ||
        !spur_json_get_choice(object, "byte-order", SPUR_REQUIRED, byte_orders, &byte_order))
        return false;
    int bit_order = byte_order;
    if (!spur_json_get_choice(object, "bit-order", SPUR_OPTIONAL, bit_orders, &bit_order))
        return false;
    class->big_endian = byte_order == 1;
    class->bits_reversed = bit_order != byte_order;

    if (class->kind == SPUR_FIELD_FLOAT && class->length != 16 && class->length != 32 &&
        class->length != 64)
        return spur_source_fail(object->source, spur_json_position_of(object, "length"),
                                "'length' must be 16, 32 or 64 bits");
    if (class->length < 1 || class->length > 64)
        return spur_source_fail(object->source, spur_json_position_of(object, "length"),
                                "'length' must be from 1 to 64 bits");
    return spur_ctf2_get_alignment(object, "alignment", draft);
}

/* A null after a name undoes that step, so only those at the front remain. */
static bool read_path(struct spur_source *source, json_object *steps,
                      struct spur_location *location)
{
    size_t count = json_object_array_length(steps), length = 0;
    if (!count || !json_object_array_get_idx(steps, count - 1))
        return spur_source_fail(source, spur_json_position(steps, NULL),
                                "a path must end with a member's name");
    const char **path = SPUR_SOURCE_NEW(source, const char *, count);
    if (!path)
        return false;
    for (size_t i = 0; i < count; i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        if (!step && length && path[length - 1]) {
            length--;
        } else if (!step) {
            path[length++] = NULL;
        } else if (!spur_json_check(source, step, steps, json_type_string, "a step of a path") ||
                   !(path[length++] = spur_json_copy_text(source, step))) {
            return false;
        }
    }
    location->path = path;
    location->path_length = length;
    return !location->has_origin || path[0] ||
           spur_source_fail(source, spur_json_position(steps, NULL), "this path leaves its origin");
}

bool spur_ctf2_get_location(struct spur_json_object *object, const char *name,
                            struct spur_draft *draft)
{
    struct spur_json_object location = {.source = object->source};
    json_object *steps = NULL;
    int origin = -1;
    if (!spur_json_get(object, name, SPUR_REQUIRED, json_type_object, &location.json) ||
        !spur_json_get_choice(&location, "origin", SPUR_OPTIONAL, spur_ctf2_scope_names, &origin) ||
        !spur_json_get(&location, "path", SPUR_REQUIRED, json_type_array, &steps) ||
        !spur_json_finish(&location))
        return false;
    if (origin >= 0)
        draft->class.location = (struct spur_location){.has_origin = true, .origin = origin};
    return read_path(object->source, steps, &draft->class.location);
}

bool spur_ctf2_get_roles(struct spur_json_object *object, struct spur_draft *draft)
{
    json_object *roles = NULL;
    if (!spur_json_get(object, "roles", SPUR_OPTIONAL, json_type_array, &roles))
        return false;
    bool is_blob = draft->class.kind == SPUR_FIELD_BLOB;
    for (size_t i = 0; roles && i < json_object_array_length(roles); i++) {
        json_object *name = json_object_array_get_idx(roles, i);
        int bit = 0;
        if (!spur_json_choose(object->source, name, roles, "role", spur_ctf2_role_names, &bit))
            return false;
        unsigned role = 1u << bit;
        if (role == SPUR_ROLE_UUID ? !is_blob || draft->class.length != SPUR_UUID_SIZE : is_blob)
            return spur_source_fail(object->source, spur_json_position(name, roles),
                                    "the role '%s' needs %s", spur_ctf2_role_names[bit],
                                    role == SPUR_ROLE_UUID ? "a blob of 16 bytes"
                                                           : "an unsigned integer");
        draft->class.roles |= role;
    }
    return true;
}

/* The least and the greatest value in some ranges. */
struct bounds {
    __int128 low, high;
};

static bool read_range(struct spur_source *source, json_object *pair, json_object *parent,
                       struct bounds *range)
{
    bool is_pair = json_object_is_type(pair, json_type_array) &&
                   json_object_array_length(pair) == 2 &&
                   json_object_is_type(json_object_array_get_idx(pair, 0), json_type_int) &&
                   json_object_is_type(json_object_array_get_idx(pair, 1), json_type_int);
    if (!is_pair)
        return spur_source_fail(source, spur_json_position(pair, parent),
                                "a range must be an array of two integers");
    range->low = spur_json_integer(json_object_array_get_idx(pair, 0));
    range->high = spur_json_integer(json_object_array_get_idx(pair, 1));
    return range->low <= range->high || spur_source_fail(source, spur_json_position(pair, parent),
                                                         "this range ends before it begins");
}

static bool read_range_set(struct spur_source *source, json_object *pairs, json_object *parent,
                           struct spur_range_set *set, struct bounds *all)
{
    if (!spur_json_check(source, pairs, parent, json_type_array, "a set of ranges"))
        return false;
    size_t count = json_object_array_length(pairs);
    if (!count)
        return spur_source_fail(source, spur_json_position(pairs, parent),
                                "a set of ranges must not be empty");
    struct spur_range *ranges = SPUR_SOURCE_NEW(source, struct spur_range, count);
    if (!ranges)
        return false;
    *all = (struct bounds){0, 0};
    for (size_t i = 0; i < count; i++) {
        struct bounds range;
        if (!read_range(source, json_object_array_get_idx(pairs, i), pairs, &range))
            return false;
        ranges[i] = (struct spur_range){(uint64_t)range.low, (uint64_t)range.high};
        all->low = range.low < all->low ? range.low : all->low;
        all->high = range.high > all->high ? range.high : all->high;
    }
    *set = (struct spur_range_set){ranges, count};
    return true;
}

static bool can_hold(const struct spur_field_class *class, struct bounds all)
{
    if (class->kind == SPUR_FIELD_SIGNED)
        return all.high <= INT64_MAX;
    return all.low >= 0 && (class->kind != SPUR_FIELD_BIT_MAP || all.high < class->length);
}

bool spur_ctf2_get_mappings(struct spur_json_object *object, const char *name, enum spur_need need,
                            struct spur_draft *draft)
{
    struct spur_source *source = object->source;
    json_object *labels = NULL;
    if (!spur_json_get(object, name, need, json_type_object, &labels))
        return false;
    size_t count = labels ? json_object_object_length(labels) : 0;
    if (!count)
        return need == SPUR_OPTIONAL || spur_source_fail(source, spur_json_position(labels, NULL),
                                                         "'%s' must not be empty", name);
    struct spur_mapping *mapping = SPUR_SOURCE_NEW(source, struct spur_mapping, count);
    if (!mapping)
        return false;
    draft->class.mappings = mapping;
    draft->class.mapping_count = count;

    struct lh_entry *entry = json_object_get_object(labels)->head;
    for (; entry; entry = entry->next, mapping++) {
        struct bounds all;
        mapping->label = spur_source_copy(source, lh_entry_k(entry), strlen(lh_entry_k(entry)));
        if (!mapping->label ||
            !read_range_set(source, lh_entry_v(entry), labels, &mapping->values, &all))
            return false;
        if (!can_hold(&draft->class, all))
            return spur_source_fail(source, spur_json_position(lh_entry_v(entry), labels),
                                    "'%s' has a range that this field cannot reach",
                                    mapping->label);
    }
    return true;
}

bool spur_ctf2_get_selector_ranges(struct spur_json_object *object, enum spur_need need,
                                   struct spur_draft *draft, struct spur_range_set *set)
{
    json_object *pairs = NULL;
    struct bounds all = {0, 0};
    if (!spur_json_get(object, "selector-field-ranges", need, json_type_array, &pairs) ||
        (pairs && !read_range_set(object->source, pairs, NULL, set, &all)))
        return false;
    draft->has_negative_range |= all.low < 0;
    draft->has_huge_range |= all.high > INT64_MAX;
    return true;
}
