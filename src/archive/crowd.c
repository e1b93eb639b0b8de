#include "archive/crowd.h"

#include "archive/event_walk.h"

#include <stdlib.h>

struct cursor {
    uint64_t next_ns;
    struct spur_kept_piece *kept; /* its counts are of what is left */
    struct spur_event_walk walk;
};

/* With no event left, the piece's losses are put at its end. */
static void look_ahead(struct cursor *cursor)
{
    struct spur_piece *piece = &cursor->kept->piece;
    if (!piece->event_count || !spur_event_walk_peek(&cursor->walk, &cursor->next_ns))
        cursor->next_ns = piece->end_ns;
}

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

/* Hands over the cursor's events up to `limit_ns`. Returns whether it has more. */
static bool take_run(struct cursor *cursor, uint64_t limit_ns, spur_piece_taker *take,
                     void *context)
{
    struct spur_piece *rest = &cursor->kept->piece, run = *rest;
    struct iovec part = {(void *)cursor->walk.next};
    run.begin_ns = run.end_ns = cursor->next_ns;
    run.event_count = 0;
    while (rest->event_count && cursor->next_ns <= limit_ns) {
        if (!spur_event_walk_step(&cursor->walk)) {
            /* The program scribbled on them. */
            run.lost_count += rest->event_count;
            rest->event_count = 0;
            break;
        }
        run.end_ns = cursor->walk.ns;
        run.event_count++;
        rest->event_count--;
        look_ahead(cursor);
    }
    rest->lost_count = 0;
    run.size = part.iov_len = cursor->walk.next - (const unsigned char *)part.iov_base;
    run.parts = &part;
    take(context, &run);
    return rest->event_count;
}

void spur_crowd_merge(struct spur_piece_queue *crowd, const struct spur_trace_class *trace_class,
                      spur_piece_taker *take, void *context)
{
    struct cursor *heap = calloc(crowd->count + 1, sizeof *heap);
    size_t count = 0;
    for (struct spur_kept_piece *kept; (kept = spur_piece_queue_pop(crowd));) {
        if (!heap) {
            take(context, &kept->piece);
            free(kept);
            continue;
        }
        const struct spur_stream_class *stream_class = spur_trace_class_find_stream(
            trace_class, spur_stream_class_id(kept->piece.channel, kept->piece.is_state));
        heap[count] = (struct cursor){
            0,
            kept,
            {stream_class, kept->bytes, kept->bytes + kept->piece.size, kept->piece.begin_ns}};
        look_ahead(&heap[count++]);
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    while (count) {
        uint64_t limit_ns = UINT64_MAX;
        for (size_t child = 1; child <= 2 && child < count; child++)
            if (heap[child].next_ns < limit_ns)
                limit_ns = heap[child].next_ns;
        if (!take_run(&heap[0], limit_ns, take, context)) {
            free(heap[0].kept);
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(heap);
}
