/*
 * Beginning and ending an event in the thread's open chunk. It is inline, here and in Spur's own
 * libraries, because a call costs about as much as any of its steps. Async-signal-safe.
 */
#pragma once

#include "tracer/stop_point.h"
#include "tracer/writer.h"

#include <errno.h>
#include <sched.h>
#include <spur/trace/runtime.h>

#define SPUR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SPUR_ALWAYS_INLINE inline __attribute__((always_inline))
#define SPUR_FRAME ((uintptr_t)__builtin_dwarf_cfa())

enum {
    /* Far enough ahead to hide the fetch of lines that the recorder's core read last. */
    SPUR_PREFETCH_DISTANCE = 1024,
    SPUR_CONTEXT_STEP = 16,        /* contexts are copied in whole steps, so with no call */
    SPUR_LEAST_SIGNAL_FRAME = 512, /* what the kernel puts on the stack before a handler */
};

/* Begins what spur_begin_briefly() could not, if it has one route and fits the open chunk. */
SPUR__API struct spur__room spur_private_begin_elsewhere(uint64_t word, uintptr_t ip, size_t size);

SPUR__API __attribute__((cold)) void spur_private_end_without_pool(const struct spur_chunk *chunk);

/* Clears the thread's event frame if it has left that event by longjmp() or an exception. */
SPUR__API __attribute__((cold)) void spur_private_forget_abandoned(uintptr_t own_frame);

static inline const struct spur_switch *spur_switch_of(const struct spur_tracepoint *tracepoint)
{
    /* Acquire: pairs with connect_switch(). */
    return (const void *)__atomic_load_n(&tracepoint->enable, __ATOMIC_ACQUIRE);
}

/* Relaxed: all that a word leads to here is the thread's own. */
static inline uint64_t spur_word_of(const struct spur_switch *event_switch)
{
    return atomic_load_explicit(&event_switch->words[0], memory_order_relaxed) |
           atomic_load_explicit(&event_switch->words[1], memory_order_relaxed);
}

static inline void spur_set_event_frame(uintptr_t frame)
{
    /* Only this thread's signal handlers read it. */
    atomic_signal_fence(memory_order_seq_cst);
    spur_thread.event_frame = frame;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void spur_set_time(struct spur_writer *writer, struct spur_chunk *chunk, uint64_t now)
{
    writer->last_ns = now;
    /* Relaxed: the release of `committed` publishes it. */
    atomic_store_explicit(&chunk->end_ns, now, memory_order_relaxed);
}

static inline void spur_chunk_commit(struct spur_chunk *chunk, uint32_t room_left)
{
    SPUR_STOP_POINT("written");
    uint64_t before = atomic_load_explicit(&chunk->committed, memory_order_relaxed);
    /* Release: pairs with the acquire in copy_trailer(), and publishes the event's bytes. */
    atomic_store_explicit(&chunk->committed, (before | UINT32_MAX) + 1 + room_left,
                          memory_order_release);
    SPUR_STOP_POINT("committed");
}

/* NULL once the pool is taken away, and in the child of a handler that forked in this event. */
static inline struct spur_pool_lane *spur_lane_of(const struct spur_chunk *chunk)
{
    return (void *)(uintptr_t)atomic_load_explicit(&chunk->lane_address, memory_order_relaxed);
}

static inline struct spur__room spur_no_room(struct spur_pool_lane *entered)
{
    if (entered)
        spur_lane_leave(entered);
    spur_set_event_frame(0);
    return (struct spur__room){0};
}

/* Gives up an event that has begun. */
static inline void spur_end_event_in(const struct spur_chunk *chunk)
{
    spur_no_room(spur_lane_of(chunk));
}

static inline void spur_put_short_header(unsigned char *at, uint16_t id, uint32_t now)
{
    memcpy(at, &id, sizeof id);
    memcpy(at + sizeof id, &now, sizeof now);
}

/* Readers can follow one wrap of a short header's time, so a chunk spans less than that. */
static inline bool spur_is_within_short_header(const struct spur_writer *writer, uint64_t now)
{
    return now < writer->short_headers_end_ns;
}

/* Writes the header at the start of the room, and returns the rest. */
static inline struct spur__room spur_begin_at(struct spur_writer *writer, struct spur__room room,
                                              uint32_t id, uint64_t now)
{
    SPUR_STOP_POINT("timed");
    spur_set_time(writer, (struct spur_chunk *)(void *)room.end, now);
    spur_put_short_header(room.at, id, now);
    __builtin_prefetch(room.at + SPUR_PREFETCH_DISTANCE, 1);
    return (struct spur__room){room.at + SPUR_SHORT_HEADER_SIZE, room.end};
}

/*
 * Enters the lane and finds room in its chunk, for a header first. With none, the lane is left and
 * the event frame, which the caller has set, is cleared.
 */
static SPUR_ALWAYS_INLINE struct spur__room
spur_find_room(struct spur_writer *writer, struct spur_pool_lane *lane, size_t least_room)
{
    if (SPUR_UNLIKELY(!lane || atomic_load_explicit(&lane->busy, memory_order_relaxed)))
        return spur_no_room(NULL);

    SPUR_STOP_POINT("entering");
    spur_lane_enter(lane);
    SPUR_STOP_POINT("busy");
    struct spur_chunk *chunk = writer->chunk;
    /* Relaxed: it is the thread's own store, or a revocation, which spur_lane_enter() orders. */
    if (SPUR_UNLIKELY(!atomic_load_explicit(&lane->open, memory_order_relaxed) || !chunk))
        return spur_no_room(lane);
    SPUR_STOP_POINT("open");
    uint32_t room = (uint32_t)atomic_load_explicit(&chunk->committed, memory_order_relaxed);
    if (SPUR_UNLIKELY(room < least_room))
        return spur_no_room(lane);
    unsigned char *at = (unsigned char *)chunk - room;
    if (!at)
        __builtin_unreachable();
    return (struct spur__room){at, (unsigned char *)chunk};
}

/*
 * False for a due anchor, a fine counter that has not moved, or no counter at all. The counter may
 * have been read before the lane was entered: signal handlers since then are caught by `last_ns`.
 */
static SPUR_ALWAYS_INLINE bool spur_tell_time(const struct spur_writer *writer, uint64_t counter,
                                              uint64_t *now)
{
    const uint64_t ticks = counter - writer->anchor_ticks;
    *now = writer->anchor_ns + (ticks * writer->tick_scale >> 32);
    if (SPUR_TICKS_ARE_COARSE && *now <= writer->last_ns)
        *now = writer->last_ns + 1;
    return !SPUR_UNLIKELY(ticks >= writer->anchor_reach || *now <= writer->last_ns ||
                          !spur_is_within_short_header(writer, *now));
}

/* It may write up to a step past the context. */
static inline void spur_put_context(unsigned char *to, const struct spur_writer *writer,
                                    uint64_t ip)
{
    for (uint32_t i = 0; i < writer->layout.size; i += SPUR_CONTEXT_STEP)
        memcpy(to + i, writer->context + i, SPUR_CONTEXT_STEP);
    memcpy(to + writer->layout.ip_offset, &ip, sizeof ip);
    if (writer->layout.cpu_offset < writer->layout.size) {
        int saved_errno = errno;
        const int32_t cpu = sched_getcpu();
        memcpy(to + writer->layout.cpu_offset, &cpu, sizeof cpu);
        errno = saved_errno;
    }
}

/* Returns the context's end. With constants for the layout, it is a handful of instructions. */
static SPUR_ALWAYS_INLINE unsigned char *spur_put_context_as(unsigned char *to,
                                                             const struct spur_writer *writer,
                                                             const void *const *ip, size_t copied,
                                                             struct spur_context_layout layout)
{
    memcpy(to, writer->context, copied);
    memcpy(to + layout.ip_offset, &(uint64_t){(uintptr_t)*ip}, sizeof(uint64_t));
    memcpy(to + layout.cpu_offset, (char *)__builtin_thread_pointer() + writer->cpu_source,
           sizeof(int32_t));
    return to + layout.size;
}

static SPUR_ALWAYS_INLINE unsigned char *
spur_put_brief_context(unsigned char *to, const struct spur_writer *writer, const void *const *ip)
{
    const struct spur_context_layout usual = SPUR_USUAL_CONTEXT_LAYOUT;
    if (!SPUR_UNLIKELY(!writer->has_usual_layout))
        return spur_put_context_as(to, writer, ip, usual.ip_offset, usual);
    return writer->layout.size
               ? spur_put_context_as(to, writer, ip, SPUR_BRIEF_CONTEXT_ROOM, writer->layout)
               : to;
}

/* Whether the word leads to the thread's last channel, and that has a brief context and a counter.
 */
static inline bool spur_may_begin_briefly(const struct spur_writer *writer, uint64_t word)
{
    return !SPUR_UNLIKELY((word ^ writer->brief_key) > SPUR_WORD_ID_MASK);
}

/* The rest of spur_begin_briefly(), once the counter has been read. */
static SPUR_ALWAYS_INLINE struct spur__room spur_go_on_briefly(struct spur_writer *writer,
                                                               uint64_t word, uint64_t counter,
                                                               const void *const *ip, size_t size)
{
    struct spur__room room = spur_find_room(
        writer, writer->lane, SPUR_SHORT_HEADER_SIZE + SPUR_BRIEF_CONTEXT_ROOM + size);
    if (SPUR_UNLIKELY(!room.at))
        return room;
    /* Before the time, so that it overlaps with reading the counter. */
    unsigned char *payload = spur_put_brief_context(room.at + SPUR_SHORT_HEADER_SIZE, writer, ip);

    uint64_t now;
    if (!spur_tell_time(writer, counter, &now)) {
        spur_end_event_in((const void *)room.end);
        return (struct spur__room){0};
    }
    spur_begin_at(writer, room, word, now);
    return (struct spur__room){payload, room.end};
}

/*
 * Begins an event in the thread's last channel, with a brief context and room for `size` bytes
 * after it, or clears the event frame. It calls nothing, so that its caller saves few registers.
 */
static SPUR_ALWAYS_INLINE struct spur__room spur_begin_briefly(uint64_t word, const void *const *ip,
                                                               size_t size)
{
    struct spur_writer *writer = spur_thread.writer;
    return spur_may_begin_briefly(writer, word)
               ? spur_go_on_briefly(writer, word, spur_read_ticks(), ip, size)
               : spur_no_room(NULL);
}

static SPUR_ALWAYS_INLINE void spur_end_event(const unsigned char *at, unsigned char *end)
{
    struct spur_chunk *chunk = (struct spur_chunk *)(void *)end;
    spur_chunk_commit(chunk, end - at);
    /* The last barrier in spur_processes_give_notice() makes it a full fence. */
    atomic_signal_fence(memory_order_seq_cst);
    struct spur_pool_lane *lane = spur_lane_of(chunk);
    if (SPUR_UNLIKELY(!lane)) {
        spur_private_end_without_pool(chunk);
        return;
    }
    spur_lane_leave(lane);
    spur_set_event_frame(0);
}
