#include "export/label_index.h"

#include <stdlib.h>

static int compare_spans(const void *left, const void *right)
{
    const struct spur_label_span *a = left, *b = right;
    return (a->low_key > b->low_key) - (a->low_key < b->low_key);
}

bool spur_label_index_build(struct spur_label_index *index, struct spur_arena *arena,
                            const struct spur_field_class *integer)
{
    size_t count = 0;
    for (size_t i = 0; i < integer->mapping_count; i++)
        count += integer->mappings[i].values.count;
    struct spur_label_span *spans = SPUR_ARENA_NEW(arena, struct spur_label_span, count);
    if (!spans)
        return false;

    uint64_t flip = integer->kind == SPUR_FIELD_SIGNED ? UINT64_C(1) << 63 : 0;
    *index = (struct spur_label_index){.spans = count ? spans : NULL, .flip = flip};
    for (size_t i = 0; i < integer->mapping_count; i++) {
        const struct spur_range_set *set = &integer->mappings[i].values;
        for (size_t k = 0; k < set->count; k++)
            spans[index->span_count++] =
                (struct spur_label_span){set->ranges[k].low ^ flip, set->ranges[k].high ^ flip, i};
    }
    qsort(spans, count, sizeof *spans, compare_spans);
    for (size_t i = 1; i < count; i++)
        if (spans[i].low_key <= spans[i - 1].high_key)
            index->spans = NULL;
    return true;
}
