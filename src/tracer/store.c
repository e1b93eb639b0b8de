#include "tracer/store.h"

#include "tracer/card.h"
#include "tracer/chunks.h"
#include "tracer/encode.h"

#include <signal.h>

bool spur_is_abandoned(uintptr_t frame, uintptr_t own_frame)
{
    stack_t signal_stack;
    return own_frame + SPUR_LEAST_SIGNAL_FRAME > frame && sigaltstack(NULL, &signal_stack) == 0 &&
           !(signal_stack.ss_flags & SS_ONSTACK);
}

/* A handler may count here too. */
static void count_in(_Atomic uint64_t *total)
{
    /* Release: pairs with the load in pass_on_losses(), which then reads the lane's `tid`. */
    atomic_fetch_add_explicit(total, 1, memory_order_release);
}

/*
 * For an event that has just changed `tally`, in a pool that the recorder has let go. The recorder
 * zeroes a pool after its last look, so what is still there came too late, and is counted in the
 * card. This is off by one if the recorder is just then at work: an event that precedes the last
 * look is counted as well if this load precedes the zeroing, and one that follows the look is not
 * counted if this load follows the zeroing. Nothing in the pool outlasts that to tell them apart.
 */
static void count_if_too_late(const struct spur_writer *writer, const _Atomic uint64_t *tally)
{
    struct spur_slot *slot = spur_own_slot(writer->key);
    if (writer->lane && atomic_load(tally) &&
        spur_word_key(atomic_load(&slot->offer)) == writer->key)
        count_in(&slot->lost);
}

void spur_private_end_without_pool(const struct spur_chunk *chunk)
{
    if (spur_thread.writer->chunk == chunk)
        count_if_too_late(spur_thread.writer, &chunk->committed);
    spur_set_event_frame(0);
}

static bool put_body(struct spur_sink *sink, const struct spur_outgoing *event)
{
    const struct spur_attachment *attachment = event->hold.attachment;
    if (attachment->layout.size) {
        unsigned char context[SPUR_MAX_CONTEXT_SIZE + SPUR_CONTEXT_STEP];
        spur_put_context(context, event->hold.writer, event->ip);
        if (!spur_sink_put(sink, context, attachment->layout.size))
            return false;
    }
    if (attachment->terms.omits_payload)
        return true;
    return event->tracepoint ? spur_encode_event(sink, event->tracepoint, event->values)
                             : event->values && spur_sink_put(sink, event->values, event->size);
}

static bool append_to_open_chunk(const struct spur_outgoing *event)
{
    struct spur_writer *writer = event->hold.writer;
    struct spur_chunk *chunk = writer->chunk;
    if (!atomic_load_explicit(&event->hold.lane->open, memory_order_relaxed) || !chunk)
        return false;
    uint32_t room = (uint32_t)atomic_load_explicit(&chunk->committed, memory_order_relaxed);
    unsigned char *at = (unsigned char *)chunk - room;
    uint64_t now = spur_writer_next_time(writer);
    if (room < SPUR_SHORT_HEADER_SIZE || !spur_is_within_short_header(writer, now))
        return false;
    spur_put_short_header(at, event->id, now);
    struct spur_sink sink = {at + SPUR_SHORT_HEADER_SIZE, (unsigned char *)chunk,
                             room - SPUR_SHORT_HEADER_SIZE};
    if (!put_body(&sink, event))
        return false;
    spur_set_time(writer, chunk, now);
    spur_chunk_commit(chunk, sink.room);
    return true;
}

enum outcome {
    STORED,
    NO_ROOM,
    OVERSIZED,
    GREW, /* another thread changed the values after they were measured */
};

static enum outcome store_in_new_chunk(struct spur_outgoing *event)
{
    const struct spur_hold *hold = &event->hold;
    const struct spur_pool_view *pool = &hold->attachment->pool;
    uint64_t most = (uint64_t)pool->geometry.max_extent * pool->chunk_capacity;
    struct spur_sink sink = {.room = most - SPUR_LONG_HEADER_SIZE};
    if (!put_body(&sink, event))
        return OVERSIZED;
    uint32_t size = most - sink.room;
    event->extent = size <= pool->chunk_capacity ? 1 : (size - 1) / pool->chunk_capacity + 1;

    uint32_t first;
    if (!spur_chunk_start(hold, event->extent, &first))
        return NO_ROOM;
    struct spur_chunk *chunk = spur_pool_chunk(pool, first);
    SPUR_STOP_POINT("started");
    /* Not the writer's last time, which a signal handler's event may have moved on by now. */
    const uint64_t begin_ns = chunk->begin_ns;
    unsigned char header[SPUR_LONG_HEADER_SIZE];
    spur_put_long_header(header, event->id, begin_ns);
    sink = (struct spur_sink){spur_pool_chunk_data(pool, first), (unsigned char *)chunk,
                              (uint64_t)event->extent * pool->chunk_capacity, pool, first};
    bool stored = spur_sink_put(&sink, header, sizeof header) && put_body(&sink, event);
    if (stored)
        spur_chunk_commit(chunk, sink.room);
    /* An open chunk always holds an event, and so a long header for short ones to follow. */
    if (!stored || event->extent > 1 ||
        spur_writer_next_time(hold->writer) - begin_ns > SPUR_SLOW_EVENT_NS)
        spur_lane_close_chunk(hold->lane);
    return stored ? STORED : GREW;
}

static void check_arrival(const struct spur_hold *hold, const _Atomic uint64_t *tally)
{
    /* The first barrier in spur_processes_give_notice() makes it a full fence. */
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&hold->attachment->pool.header->is_served, memory_order_relaxed))
        return;
    count_if_too_late(hold->writer, tally);
    spur_lane_close_chunk(hold->lane);
}

void spur_store_event(struct spur_outgoing *event)
{
    struct spur_hold *hold = &event->hold;
    struct spur_wait wait = {0};
    for (enum spur_outlook outlook; (outlook = spur_writer_hold(hold)) != SPUR_OUTLOOK_UNWANTED;) {
        if (outlook == SPUR_OUTLOOK_LOST) {
            count_in(&spur_own_slot(hold->key)->lost);
            return;
        }
        enum outcome outcome = append_to_open_chunk(event) ? STORED : store_in_new_chunk(event);
        const struct spur_chunk *chunk = hold->writer->chunk;
        if (outcome == STORED && chunk)
            check_arrival(hold, &chunk->committed);
        spur_lane_leave(hold->lane);

        if (outcome == STORED) {
            /* The fast path's next event must not fall behind this one. */
            if (spur_thread.writer->lane)
                spur_writer_catch_up(spur_thread.writer, hold->writer->last_ns);
            return;
        }
        if (outcome == OVERSIZED)
            count_in(&hold->attachment->pool.header->oversized);
        if (outcome == OVERSIZED ||
            (outcome == NO_ROOM && !spur_chunks_await(hold, event->extent, &wait))) {
            count_in(&hold->lane->lost);
            check_arrival(hold, &hold->lane->lost);
            return;
        }
    }
}
