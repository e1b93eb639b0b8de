/* The path of one event: spur__begin() and spur__commit() nearly always, spur__emit() otherwise. */
#include "tracer/chunks.h"
#include "tracer/encode.h"
#include "tracer/operands.h"

#include <errno.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ONE_EVENT (UINT64_C(1) << 32)

/* Far enough ahead to hide the fetch of lines that the recorder's core read last. */
enum {
    PREFETCH_DISTANCE = 512
};

static inline uint32_t switch_word(const struct spur_tracepoint *tracepoint)
{
    /* Acquire: pairs with connect_switch(). The recorder wrote the switch before it replied. */
    return __atomic_load_n(__atomic_load_n(&tracepoint->enable, __ATOMIC_ACQUIRE),
                           __ATOMIC_RELAXED);
}

static inline void set_time(struct spur_writer *writer, struct spur_chunk *chunk, uint64_t now)
{
    writer->last_ns = now;
    /* Relaxed: the release of `committed` publishes it. */
    atomic_store_explicit(&chunk->end_ns, now, memory_order_relaxed);
}

static inline void commit(struct spur_chunk *chunk, uint32_t room_left)
{
    uint64_t before = atomic_load_explicit(&chunk->committed, memory_order_relaxed);
    /* Release: pairs with the recorder's acquire, and publishes the event's bytes. */
    atomic_store_explicit(&chunk->committed, ((before + ONE_EVENT) & ~(ONE_EVENT - 1)) | room_left,
                          memory_order_release);
}

static inline void leave_lane_of(const struct spur_chunk *chunk)
{
    /* Zero in the child of a handler that forked in the middle of this event. */
    struct spur_lane *lane = (struct spur_lane *)(uintptr_t)chunk->lane_address;
    if (lane)
        spur_lane_leave(lane);
}

static inline void put_short_header(unsigned char *at, uint16_t id, uint32_t now)
{
    memcpy(at, &id, sizeof id);
    memcpy(at + sizeof id, &now, sizeof now);
}

/* Readers can follow one wrap of a short header's time, so a chunk spans less than that. */
static inline bool is_within_short_header(const struct spur_writer *writer, uint64_t now)
{
    return now < writer->short_headers_end_ns;
}

static inline struct spur__room begin_at(struct spur_writer *writer, struct spur_chunk *chunk,
                                         unsigned char *at, uint32_t word, uint64_t now)
{
    set_time(writer, chunk, now);
    put_short_header(at, word, now);
    __builtin_prefetch(at + PREFETCH_DISTANCE, 1);
    return (struct spur__room){at + SPUR_SHORT_HEADER_SIZE, (unsigned char *)chunk};
}

/* For a due anchor, a counter that has not moved, or no counter at all. */
static __attribute__((noinline)) struct spur__room begin_with_slow_clock(struct spur_writer *writer,
                                                                         struct spur_chunk *chunk,
                                                                         unsigned char *at,
                                                                         uint32_t word)
{
    uint64_t now = spur_writer_next_time(writer);
    if (is_within_short_header(writer, now))
        return begin_at(writer, chunk, at, word, now);
    leave_lane_of(chunk);
    return (struct spur__room){0};
}

struct spur__room spur__begin(const struct spur_tracepoint *tracepoint)
{
    struct spur_writer *writer = spur_current_writer;
    struct spur_lane *lane = writer->lane;
    uint32_t word = switch_word(tracepoint);
    if (UNLIKELY((word & ~SPUR_SWITCH_ID_MASK) != SPUR_SWITCH_ON || !lane ||
                 atomic_load_explicit(&lane->busy, memory_order_relaxed)))
        return (struct spur__room){0};

    spur_lane_enter(lane);
    struct spur_chunk *chunk = writer->chunk;
    if (UNLIKELY(!atomic_load_explicit(&lane->open, memory_order_relaxed) || !chunk)) {
        spur_lane_leave(lane);
        return (struct spur__room){0};
    }
    uint64_t committed = atomic_load_explicit(&chunk->committed, memory_order_relaxed);
    uint32_t room = (uint32_t)committed;
    if (UNLIKELY(room < SPUR_SHORT_HEADER_SIZE)) {
        spur_lane_leave(lane);
        return (struct spur__room){0};
    }
    unsigned char *at = (unsigned char *)chunk - room;

    if (UNLIKELY(!writer->anchor_reach))
        return begin_with_slow_clock(writer, chunk, at, word);
    uint64_t ticks = spur_read_ticks() - writer->anchor_ticks;
    uint64_t now = writer->anchor_ns + (ticks * writer->tick_scale >> 32);
    if (UNLIKELY(ticks >= writer->anchor_reach || now <= writer->last_ns ||
                 !is_within_short_header(writer, now)))
        return begin_with_slow_clock(writer, chunk, at, word);
    return begin_at(writer, chunk, at, word, now);
}

void spur__commit(unsigned char *at, unsigned char *end) // NOLINT(readability-non-const-parameter)
{
    struct spur_chunk *chunk = (struct spur_chunk *)(void *)end;
    commit(chunk, end - at);
    leave_lane_of(chunk);
}

struct event {
    const struct spur_tracepoint *tracepoint;
    const void *values;
    uint32_t id;
    enum spur_channel channel;
    uint32_t extent; /* chunks that it needs */
};

static bool put_long_header(struct spur_sink *sink, uint32_t id, uint64_t now)
{
    const uint16_t mark = SPUR_LONG_HEADER_ID;
    return spur_sink_put(sink, &mark, sizeof mark) && spur_sink_put(sink, &id, sizeof id) &&
           spur_sink_put(sink, &now, sizeof now);
}

static bool append_to_open_chunk(const struct spur_hold *hold, const struct event *event)
{
    struct spur_writer *writer = hold->writer;
    struct spur_chunk *chunk = writer->chunk;
    if (!atomic_load_explicit(&hold->lane->open, memory_order_relaxed) || !chunk)
        return false;
    uint32_t room = (uint32_t)atomic_load_explicit(&chunk->committed, memory_order_relaxed);
    struct spur_sink sink = {(unsigned char *)chunk - room, (unsigned char *)chunk, room};
    uint64_t now = spur_writer_next_time(writer);
    if (!is_within_short_header(writer, now))
        return false;
    unsigned char header[SPUR_SHORT_HEADER_SIZE];
    put_short_header(header, event->id, now);
    if (!spur_sink_put(&sink, header, sizeof header) ||
        !spur_encode_event(&sink, event->tracepoint, event->values))
        return false;
    set_time(writer, chunk, now);
    commit(chunk, sink.room);
    return true;
}

enum outcome {
    STORED,
    NO_ROOM,
    OVERSIZED,
    GREW, /* another thread changed the values after they were measured */
};

static enum outcome store_in_new_chunk(const struct spur_hold *hold, struct event *event)
{
    const struct spur_pool_view *pool = &hold->attachment->pool;
    uint64_t most = (uint64_t)pool->geometry.max_extent * pool->chunk_capacity;
    struct spur_sink sink = {.room = most - SPUR_LONG_HEADER_SIZE};
    if (!spur_encode_event(&sink, event->tracepoint, event->values))
        return OVERSIZED;
    uint32_t size = most - sink.room;
    event->extent = size <= pool->chunk_capacity ? 1 : (size - 1) / pool->chunk_capacity + 1;

    uint32_t first;
    if (!spur_chunk_start(hold, event->extent, &first))
        return NO_ROOM;
    struct spur_chunk *chunk = spur_pool_chunk(pool, first);
    sink = (struct spur_sink){spur_pool_chunk_data(pool, first), (unsigned char *)chunk,
                              (uint64_t)event->extent * pool->chunk_capacity, pool, first};
    bool stored = put_long_header(&sink, event->id, chunk->begin_ns) &&
                  spur_encode_event(&sink, event->tracepoint, event->values);
    if (stored)
        commit(chunk, sink.room);
    /* An open chunk always holds an event, and so a long header for short ones to follow. */
    if (!stored || event->extent > 1)
        spur_lane_close_chunk(hold->lane);
    return stored ? STORED : GREW;
}

static void count_lost(const struct spur_hold *hold)
{
    /* A handler may count here too. The recorder needs no order: it reads a running total. */
    atomic_fetch_add_explicit(&hold->lane->lost, 1, memory_order_relaxed);
}

static void emit_from_schema(struct event *event)
{
    struct spur_wait wait = {0};
    for (;;) {
        struct spur_hold hold;
        if (!spur_writer_hold(&hold, event->channel)) {
            spur_link_count_lost();
            return;
        }
        enum outcome outcome =
            append_to_open_chunk(&hold, event) ? STORED : store_in_new_chunk(&hold, event);
        spur_lane_leave(hold.lane);

        if (outcome == STORED) {
            /* The fast path's next event must not fall behind this one. */
            if (spur_current_writer->lane)
                spur_writer_catch_up(spur_current_writer, hold.writer->last_ns);
            return;
        }
        if (outcome == OVERSIZED)
            atomic_fetch_add_explicit(&hold.attachment->pool.header->oversized, 1,
                                      memory_order_relaxed);
        if (outcome == OVERSIZED ||
            (outcome == NO_ROOM &&
             !spur_chunks_await(&hold, event->channel, event->extent, &wait))) {
            count_lost(&hold);
            return;
        }
    }
}

void spur__emit(const struct spur_tracepoint *tracepoint, const void *values,
                unsigned char *end) // NOLINT(readability-non-const-parameter)
{
    if (end)
        leave_lane_of((const struct spur_chunk *)(void *)end);
    uint32_t word = switch_word(tracepoint);
    if (!word || spur_link_is_off())
        return;

    int saved_errno = errno;
    if (!(word & SPUR_SWITCH_FILTERED) || spur_event_passes_filter(tracepoint, values)) {
        struct event event = {tracepoint, values, word & SPUR_SWITCH_ID_MASK,
                              word & SPUR_SWITCH_STATE ? SPUR_CHANNEL_STATE : SPUR_CHANNEL_EVENTS};
        emit_from_schema(&event);
    }
    errno = saved_errno;
}
