/*
 * Writers: what a thread fills chunks with. A thread has one per channel and stream class, and gets
 * another when a signal handler finds it in the middle of an event. All is async-signal-safe.
 */
#pragma once

#include "tracer/attachment.h"
#include "wire/clock.h"

/* A *brief* context leaves room for an address in this many bytes, and is copied in one piece. */
#define SPUR_BRIEF_CONTEXT_ROOM 48

/* Private to the process. All zeros, as fork() leaves it, means "none". */
struct spur_writer {
    alignas(64) struct spur_pool_lane *lane;
    struct spur_chunk *chunk; /* only while lane->open is set */
    uint64_t plain_key;       /* its key if its events are no state and have no context */

    /* Up to `anchor_reach` ticks after the anchor, time is a multiplication away. */
    uint64_t anchor_ticks, anchor_ns, anchor_reach, tick_scale;
    uint64_t last_ns; /* each event is later than the one before */
    uint64_t short_headers_end_ns;

    uint64_t brief_key;     /* `due_brief_key` once an anchor has shown that there is a counter */
    uint64_t due_brief_key; /* its key if its events are no state and its context is brief */
    ptrdiff_t cpu_source;   /* where the kernel keeps the CPU number, from the thread pointer */
    struct spur_context_layout layout; /* a copy of the attachment's */
    bool has_usual_layout;
    /*
     * How many of the thread's writers for this channel were busy when it came. The lowest that is
     * idle is used, so that a thread's own events stay in one lane, which is drained in order.
     */
    uint8_t depth;

    uint64_t key;
    struct spur_attachment *attachment;
    struct spur_writer *sibling; /* a ring of the thread's writers */
    uint64_t last_chosen;
    uint64_t name_expires_ns;
    char thread_name[SPUR_THREAD_NAME_SIZE];
    uint32_t next_sequence;
    enum spur_channel channel;
    int32_t tid;
    /* The store in add_writer() pairs with the exchange of a sweep, which then frees the lane. */
    _Atomic uint64_t owner; /* its thread's spur_own_thread(), or 0 while it has none */
    alignas(16) unsigned char context[]; /* as of its chunk's start */
};

struct spur_thread {
    struct spur_writer *writer; /* the last one used, which the fast path tries first; never NULL */
    /*
     * Where on the stack the thread's outermost event began, or 0. While there is one, a signal
     * handler may not unmap anything. This is private memory, which no recorder can clear.
     */
    uintptr_t event_frame;
    int mute_depth; /* see spur_private_mute() */
};

/* Spur's other libraries know it by a second name. */
extern _Thread_local struct spur_thread spur_thread
#ifdef SPUR_OUTSIDE_TRACER
    __asm__("spur_private_thread")
#endif
        __attribute__((tls_model("initial-exec")));

/* Arranges for writers to be given back when their thread ends. */
bool spur_writers_prepare(void);

/* A writer that the calling code has to itself. The copies stay good if a handler forks. */
struct spur_hold {
    uint64_t key;
    enum spur_channel channel;
    bool interrupts_another; /* the thread is in the middle of another event */

    struct spur_writer *writer;
    struct spur_pool_lane *lane;
    struct spur_attachment *attachment;
};

/* Reads the first three members, and sets the rest if the outlook is good. */
enum spur_outlook spur_writer_hold(struct spur_hold *hold);

/* Ends at `first`, or at the NULL that a fork in a signal handler leaves. */
static inline struct spur_writer *spur_next_writer(const struct spur_writer *writer,
                                                   const struct spur_writer *first)
{
    return writer->sibling == first ? NULL : writer->sibling;
}

static inline void spur_lane_enter(struct spur_pool_lane *lane)
{
    atomic_store_explicit(&lane->busy, 1, memory_order_relaxed);
    /* Orders this against signal handlers; the recorder's membarrier() makes it a full fence. */
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void spur_lane_leave(struct spur_pool_lane *lane)
{
    /* Release: pairs with the recorder's acquire of `busy` before it takes the chunk away. */
    atomic_store_explicit(&lane->busy, 0, memory_order_release);
}

static inline void spur_lane_close_chunk(struct spur_pool_lane *lane)
{
    /* Release: pairs with the recorder's acquire of `open`, after which it reads the chunk. */
    atomic_store_explicit(&lane->open, 0, memory_order_release);
}

/* Anchors differ by a few nanoseconds, which must not reorder the events of one thread. */
static inline void spur_writer_catch_up(struct spur_writer *writer, uint64_t ns)
{
    if (writer->last_ns < ns)
        writer->last_ns = ns;
}

/* The time for the writer's next event, the slow way. It renews the anchor when that is due. */
uint64_t spur_writer_next_time(struct spur_writer *writer);

/* Ends the calling thread's open chunks, so that the next ones carry its new name. */
void spur_writers_close_chunks(void);

/* The calling thread's id, with no system call once it has a writer. */
int32_t spur_thread_id(void);
