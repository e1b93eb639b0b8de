/* The nearest forms that TSDL has of numbers, text and blobs. */
#include "convert/recast/recaster.h"

void spur_recast_change_layout(struct spur_recaster *recaster, enum spur_change change)
{
    recaster->changes[change]++;
    recaster->changed_layout = true;
}

static bool recast_boolean(struct spur_arena *arena, struct spur_field_class *class)
{
    struct spur_range *values = SPUR_ARENA_NEW(arena, struct spur_range, 2);
    struct spur_mapping *labels = SPUR_ARENA_NEW(arena, struct spur_mapping, 2);
    if (!values || !labels)
        return false;
    values[1] = (struct spur_range){1, spur_mask_of(class->length)};
    labels[0] = (struct spur_mapping){"false", {&values[0], 1}};
    labels[1] = (struct spur_mapping){"true", {&values[1], 1}};
    class->base = 10;
    class->mappings = labels;
    class->mapping_count = 2;
    return true;
}

/* Cuts a range to the values that the integer has. False if none is left. */
static bool clip(struct spur_range *range, const struct spur_field_class *integer)
{
    bool is_signed = integer->kind == SPUR_FIELD_SIGNED;
    uint64_t bias = is_signed ? UINT64_C(1) << 63 : 0;
    uint64_t most = spur_mask_of(integer->length) >> is_signed, least = is_signed ? ~most : 0;
    if ((range->low ^ bias) < (least ^ bias))
        range->low = least;
    if ((range->high ^ bias) > (most ^ bias))
        range->high = most;
    return (range->low ^ bias) <= (range->high ^ bias);
}

/* TSDL forbids labels for values that cannot occur. */
static bool clip_labels(struct spur_arena *arena, struct spur_field_class *class)
{
    struct spur_mapping *labels = SPUR_ARENA_NEW(arena, struct spur_mapping, class->mapping_count);
    size_t count = 0;
    for (size_t i = 0; labels && i < class->mapping_count; i++) {
        const struct spur_range_set *given = &class->mappings[i].values;
        struct spur_range *ranges = SPUR_ARENA_NEW(arena, struct spur_range, given->count);
        size_t kept = 0;
        if (!ranges)
            return false;
        for (size_t k = 0; k < given->count; k++) {
            ranges[kept] = given->ranges[k];
            kept += clip(&ranges[kept], class);
        }
        if (kept)
            labels[count++] = (struct spur_mapping){class->mappings[i].label, {ranges, kept}};
    }
    class->mapping_count = count;
    return (class->mappings = labels);
}

static bool recast_number(struct spur_recaster *recaster, struct spur_field_class *class)
{
    bool is_half = class->kind == SPUR_FIELD_FLOAT && class->length < 32;
    if (class->extent != SPUR_EXTENT_STATIC || class->bits_reversed || is_half)
        spur_recast_change_layout(recaster, SPUR_CHANGE_ENCODING);
    if (class->extent != SPUR_EXTENT_STATIC) {
        class->length = 64;
        class->alignment = 8;
    }
    class->extent = SPUR_EXTENT_STATIC;
    class->bits_reversed = false;
    class->length = is_half ? 32 : class->length;
    if (class->kind > SPUR_FIELD_BOOL)
        return !class->mapping_count || clip_labels(recaster->arena, class);

    bool is_boolean = class->kind == SPUR_FIELD_BOOL;
    recaster->changes[SPUR_CHANGE_TO_INTEGER]++;
    class->kind = SPUR_FIELD_UNSIGNED;
    class->base = 16;
    class->mapping_count = 0;
    return !is_boolean || recast_boolean(recaster->arena, class);
}

bool spur_is_wide_text(const struct spur_field_class *class)
{
    return class->kind == SPUR_FIELD_STRING && class->encoding != SPUR_ENCODING_UTF8;
}

bool spur_recast_leaf(struct spur_recaster *recaster, struct spur_field_class *class)
{
    if (class->kind <= SPUR_FIELD_FLOAT)
        return recast_number(recaster, class);
    if (spur_is_wide_text(class)) {
        spur_recast_change_layout(recaster, SPUR_CHANGE_ENCODING);
        *class =
            (struct spur_field_class){SPUR_FIELD_STRING, SPUR_EXTENT_TERMINATED, .alignment = 8};
    }
    recaster->changes[SPUR_CHANGE_TO_BYTES] += class->kind == SPUR_FIELD_BLOB && !class->roles;
    return true;
}
