/* Finding an enumeration's label without going through all of them. */
#pragma once

#include "base/arena.h"
#include "ctf/bits.h"
#include "model/field_class.h"

/* Keys are values, with the sign bit flipped if they are signed. */
struct spur_label_span {
    uint64_t low_key, high_key;
    size_t label;
};

struct spur_label_index {
    struct spur_label_span
        *spans; /* sorted; NULL if any two overlap, as a value can then have several */
    size_t span_count;
    uint64_t flip;
};

/* For an integer with mappings. False when out of memory. */
bool spur_label_index_build(struct spur_label_index *index, struct spur_arena *arena,
                            const struct spur_field_class *integer);

/* The index of the value's label, or SIZE_MAX. Only for an index that has spans. */
SPUR_INLINE size_t spur_label_index_find(const struct spur_label_index *index, uint64_t value)
{
    const struct spur_label_span *span = index->spans;
    uint64_t key = value ^ index->flip;
    for (size_t count = index->span_count; count > 1; count -= count / 2)
        span += span[count / 2].low_key <= key ? count / 2 : 0;
    return span->low_key <= key && key <= span->high_key ? span->label : SIZE_MAX;
}
