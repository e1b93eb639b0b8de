#include "archive/crowd.h"

#include <stdlib.h>

struct cursor {
    uint64_t next_ns;
    struct spur_kept_slice *kept; /* what is left of it */
};

static void sift_down(struct cursor *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].next_ns < heap[child].next_ns;
        if (heap[at].next_ns <= heap[child].next_ns)
            return;
        struct cursor moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

/* Narrows the slice to its first event. With none, its losses are put at its end. */
static struct cursor start(struct spur_kept_slice *kept, const struct spur_walk_table *table)
{
    struct spur_slice_head *head = &kept->slice.head;
    spur_slice_check(&kept->slice, table);
    struct spur_event_walk walk = spur_slice_walk(&kept->slice, table);
    if (!spur_event_walk_peek(&walk, &head->begin_ns))
        head->begin_ns = head->end_ns;
    return (struct cursor){head->begin_ns, kept};
}

/* Hands over the cursor's events up to `limit_ns`. Returns whether it has more. */
static bool take_run(struct cursor *cursor, const struct spur_walk_table *table, uint64_t limit_ns,
                     spur_slice_taker *take, void *context)
{
    struct spur_slice *rest = &cursor->kept->slice;
    struct spur_event_walk walk = spur_slice_walk(rest, table);
    for (uint64_t ns; spur_event_walk_peek(&walk, &ns) && ns <= limit_ns;)
        spur_event_walk_step(&walk);
    struct spur_slice run = spur_slice_cut(rest, &walk);
    run.head.end_ns = walk.ns;
    take(context, &run);
    cursor->next_ns = rest->head.begin_ns;
    return rest->head.event_count;
}

void spur_crowd_merge(struct spur_slice_queue *crowd, const struct spur_walk_table *table,
                      spur_slice_taker *take, void *context)
{
    struct cursor *heap = calloc(crowd->count + 1, sizeof *heap);
    size_t count = 0;
    for (struct spur_kept_slice *kept; (kept = spur_slice_queue_pop(crowd));) {
        if (heap) {
            heap[count++] = start(kept, table);
        } else {
            take(context, &kept->slice);
            free(kept);
        }
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    while (count) {
        uint64_t limit_ns = UINT64_MAX;
        for (size_t child = 1; child <= 2 && child < count; child++)
            if (heap[child].next_ns < limit_ns)
                limit_ns = heap[child].next_ns;
        if (!take_run(&heap[0], table, limit_ns, take, context)) {
            free(heap[0].kept);
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(heap);
}
