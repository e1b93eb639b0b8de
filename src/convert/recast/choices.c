/* TSDL chooses an option by a label of the same name; CTF 2 by ranges that must not overlap. */
#include "convert/recast/recaster.h"

#include "base/buffer.h"
#include "ctf/generate.h"

#include <stdlib.h>

static bool are_equal(const struct spur_range_set *a, const struct spur_range_set *b)
{
    return a->count == b->count && memcmp(a->ranges, b->ranges, a->count * sizeof *a->ranges) == 0;
}

static const char *label_for(const struct spur_member *option, const struct spur_field_class *tag,
                             size_t likely)
{
    const char *other = NULL;
    for (size_t i = 0; i < tag->mapping_count; i++) {
        const struct spur_mapping *mapping = &tag->mappings[(likely + i) % tag->mapping_count];
        const char *label = mapping->label;
        if (!are_equal(&mapping->values, &option->selector_values) ||
            !spur_tsdl_is_plain_name(label))
            continue;
        if (!option->name || strcmp(label, option->name) == 0 ||
            (label[0] == '_' && strcmp(label + 1, option->name) == 0))
            return label;
        other = other ? other : label;
    }
    return other;
}

bool spur_recast_match_labels(const struct spur_field_class *variant,
                              const struct spur_field_class *tag, struct spur_member *names)
{
    for (size_t i = 0; i < variant->member_count; i++) {
        const char *label = label_for(&variant->members[i], tag, i);
        if (!label)
            return false;
        if (names)
            names[i].name = label;
    }
    return true;
}

static const char *make_label(struct spur_recaster *recaster, const char *name)
{
    if (!name)
        return "option";
    if (!recaster->writes_tsdl || (name[0] != '_' && spur_tsdl_is_plain_name(name)))
        return name;
    return spur_name_identifier(recaster->arena, "_", name);
}

const struct spur_field_class *spur_recast_make_tag(struct spur_recaster *recaster,
                                                    struct spur_member *options, size_t count)
{
    struct spur_arena *arena = recaster->arena;
    struct spur_field_class *tag = SPUR_ARENA_NEW(arena, struct spur_field_class, 1);
    struct spur_mapping *labels = SPUR_ARENA_NEW(arena, struct spur_mapping, count);
    struct spur_range *values = SPUR_ARENA_NEW(arena, struct spur_range, count);
    struct spur_map taken = {0};
    bool going = tag && labels && values;
    for (size_t i = 0; going && i < count; i++) {
        values[i] = (struct spur_range){i, i};
        labels[i].values = options[i].selector_values = (struct spur_range_set){&values[i], 1};
        labels[i].label = options[i].name =
            spur_name_unique(arena, &taken, make_label(recaster, options[i].name));
        going = labels[i].label;
    }
    spur_map_release(&taken);
    if (!going)
        return NULL;
    *tag = (struct spur_field_class){.kind = SPUR_FIELD_UNSIGNED,
                                     .length = count > 256 ? 32 : 8,
                                     .alignment = 8,
                                     .base = 10,
                                     .mappings = labels,
                                     .mapping_count = count};
    return tag;
}

/* Ranges apart from each other, rising. Signed ones are shifted so that they sort as unsigned. */
struct claims {
    struct spur_range *ranges;
    size_t count, capacity;
    uint64_t bias;
};

static size_t first_reaching(const struct claims *claims, uint64_t value)
{
    size_t low = 0, high = claims->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (claims->ranges[middle].high < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Claims what is still free of the range, and appends those parts to `won`. */
static bool claim(struct claims *claims, struct spur_range range, struct spur_buffer *won)
{
    uint64_t low = range.low ^ claims->bias, high = range.high ^ claims->bias;
    for (size_t i = first_reaching(claims, low);; low = claims->ranges[i++].high + 1) {
        if (i == claims->count || claims->ranges[i].low > low) {
            bool is_cut = i < claims->count && claims->ranges[i].low <= high;
            struct spur_range part = {low, is_cut ? claims->ranges[i].low - 1 : high};
            if (!SPUR_ARRAY_RESERVE(claims->ranges, claims->capacity, claims->count + 1))
                return false;
            memmove(claims->ranges + i + 1, claims->ranges + i,
                    (claims->count++ - i) * sizeof part);
            claims->ranges[i] = part;
            part = (struct spur_range){part.low ^ claims->bias, part.high ^ claims->bias};
            spur_buffer_append(won, &part, sizeof part);
        }
        if (claims->ranges[i].high >= high)
            return !won->failed;
    }
}

bool spur_recast_separate_options(struct spur_recaster *recaster, struct spur_member *options,
                                  size_t *count, bool is_signed)
{
    struct claims claims = {.bias = is_signed ? UINT64_C(1) << 63 : 0};
    struct spur_buffer won = {0};
    size_t kept = 0;
    bool going = true;
    for (size_t i = 0; going && i < *count; i++) {
        struct spur_member option = options[i];
        won.size = 0;
        for (size_t k = 0; going && k < option.selector_values.count; k++)
            going = claim(&claims, option.selector_values.ranges[k], &won);
        if (!going || !won.size)
            continue;
        option.selector_values.count = won.size / sizeof(struct spur_range);
        option.selector_values.ranges = spur_arena_copy(recaster->arena, won.bytes, won.size);
        going = option.selector_values.ranges;
        options[kept++] = option;
    }
    *count = kept;
    spur_buffer_release(&won);
    free(claims.ranges);
    return going;
}
