#include "tracer/chunks.h"

#include "tracer/card.h"
#include "tracer/contexts.h"
#include "tracer/fast_path.h"
#include "tracer/guard.h"
#include "tracer/memory.h"
#include "tracer/stop_point.h"
#include "wire/futex.h"
#include "wire/race_detector.h"

#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

/* How long a recorder may go without freeing anything before a bounded wait ends. */
#define SHORT_PATIENCE_NS SPUR_NS_PER_SECOND
#define LONG_PATIENCE_NS (10 * SPUR_NS_PER_SECOND)

/* A thread that fills several chunks in this time asks for its name only once. */
#define NAME_LIFE_NS 200000

/* False when the recorder was not listening just then. */
static bool ring_bell(const struct spur_attachment *attachment)
{
    return spur_futex_wake(&attachment->beacon->bell, 1) > 0;
}

static uint32_t free_count(const struct spur_pool_view *pool)
{
    return spur_free_stack_unpack(atomic_load_explicit(&pool->header->free, memory_order_relaxed))
        .count;
}

/* These misses then overlap each other, and the system call that comes before the pop. */
static void prefetch_next_chunk(const struct spur_pool_view *pool)
{
    const uint32_t top =
        spur_free_stack_unpack(atomic_load_explicit(&pool->header->free, memory_order_relaxed)).top;
    if (top >= pool->geometry.chunk_count)
        return;
    __builtin_prefetch((const void *)&pool->links[top]);
    __builtin_prefetch(spur_pool_chunk(pool, top), 1);
    __builtin_prefetch(spur_pool_chunk(pool, top)->thread_name, 1);
    for (size_t offset = 0; offset < SPUR_PREFETCH_DISTANCE; offset += SPUR_CACHE_LINE_SIZE)
        __builtin_prefetch(spur_pool_chunk_data(pool, top) + offset, 1);
}

static bool find_disk_space(struct spur_attachment *attachment, uint32_t index)
{
    const struct spur_pool_view *pool = &attachment->pool;
    if (spur_find_disk_space(spur_pool_chunk_data(pool, index), pool->geometry.chunk_size))
        return true;
    atomic_compare_exchange_strong(&attachment->disk_full_since_ns, &(uint64_t){0}, spur_now_ns());
    return false;
}

static bool pop(struct spur_attachment *attachment, uint32_t extent, uint32_t *first)
{
    const struct spur_pool_view *pool = &attachment->pool;
    /* Acquire, also in the exchange: pairs with the recorder's release in publish(). */
    uint64_t word = atomic_load_explicit(&pool->header->free, memory_order_acquire);
    for (;;) {
        struct spur_free_stack stack = spur_free_stack_unpack(word);
        if (stack.count < extent || stack.top >= pool->geometry.chunk_count)
            return false;
        /* Links that are stale or out of range mean that the exchange is going to fail. */
        uint32_t below = stack.top;
        for (uint32_t i = 0; i < extent && below < pool->geometry.chunk_count; i++) {
            if (attachment->terms.is_file && !find_disk_space(attachment, below))
                return false;
            below = atomic_load_explicit(&pool->links[below], memory_order_relaxed);
        }
        /* Sequentially consistent for the sake of ring_if_low(). */
        if (atomic_compare_exchange_weak_explicit(
                &pool->header->free, &word,
                spur_free_stack_pack(below, stack.count - extent, stack.tag), memory_order_seq_cst,
                memory_order_acquire)) {
            *first = stack.top;
            if (attachment->terms.is_file)
                atomic_store(&attachment->disk_full_since_ns, 0);
            return true;
        }
    }
}

/* The thread's name and the process's id are known already, which saves two system calls. */
static void renew_context(const struct spur_hold *hold, const struct spur_chunk *chunk)
{
    const struct spur_contexts *contexts = &hold->attachment->terms.contexts;
    struct spur_contexts unknown = {0};
    for (unsigned i = 0; i < contexts->count; i++)
        if (contexts->items[i] != SPUR_CONTEXT_PROCNAME && contexts->items[i] != SPUR_CONTEXT_VPID)
            unknown.items[unknown.count++] = contexts->items[i];
    struct spur_context_values values = {.numbers[SPUR_CONTEXT_VPID] = hold->attachment->pid};
    memcpy(values.procname, chunk->thread_name, sizeof values.procname);
    spur_read_contexts(&unknown, &values);
    spur_contexts_put(contexts, &values, hold->writer->context);
}

static void describe(struct spur_chunk *chunk, const struct spur_hold *hold, uint32_t extent)
{
    struct spur_writer *writer = hold->writer;
    const struct spur_pool_view *pool = &hold->attachment->pool;
    const uint64_t now = spur_writer_next_time(writer);
    if (now >= writer->name_expires_ns) {
        prctl(PR_GET_NAME, writer->thread_name);
        writer->name_expires_ns = now + NAME_LIFE_NS;
    }
    memcpy(chunk->thread_name, writer->thread_name, sizeof chunk->thread_name);
    if (hold->attachment->layout.size)
        renew_context(hold, chunk);
    writer->last_ns = spur_writer_next_time(writer);
    writer->short_headers_end_ns = writer->last_ns + UINT32_MAX;

    atomic_store_explicit(&chunk->committed, (uint64_t)extent * pool->chunk_capacity,
                          memory_order_relaxed);
    atomic_store_explicit(&chunk->end_ns, writer->last_ns, memory_order_relaxed);
    chunk->begin_ns = writer->last_ns;
    atomic_store_explicit(&chunk->lane_address, (uintptr_t)hold->lane, memory_order_relaxed);
    chunk->extent = extent;
    chunk->lost_before = atomic_load_explicit(&hold->lane->lost, memory_order_relaxed);
    chunk->lane = hold->lane - pool->lanes;
    chunk->sequence = writer->next_sequence++;
    chunk->channel = writer->channel;
    chunk->tid = writer->tid;
}

/* One writer rings for all; if nobody heard, the next one tries. */
static void ring_if_low(const struct spur_attachment *attachment)
{
    const struct spur_pool_view *pool = &attachment->pool;
    _Atomic uint32_t *mark = &pool->header->ring_below;
    /*
     * Sequentially consistent, like the pop. Pairs with spur_processes_rest(), which sets the mark
     * and then reads the stack: either it finds the pop, or this finds the mark.
     */
    if (free_count(pool) >= atomic_load(mark))
        return;
    uint32_t claimed = atomic_exchange_explicit(mark, 0, memory_order_relaxed), cleared = 0;
    if (claimed && !ring_bell(attachment))
        atomic_compare_exchange_strong(mark, &cleared, claimed);
}

/*
 * A race takes two threads, so the first leaves this to the others. That spares a forked child,
 * which the detector does not let start any if its lock may be taken.
 */
static void hide_chunks(struct spur_attachment *attachment)
{
    /* Relaxed: the detector's lock orders the rest, and an order here would hide real races. */
    if (!atomic_load_explicit(&attachment->must_hide_chunks, memory_order_relaxed) ||
        gettid() == getpid())
        return;
    const struct spur_pool_geometry *geometry = &attachment->pool.geometry;
    spur_hide_from_race_detector(attachment->pool.chunks,
                                 spur_pool_size(geometry) - spur_pool_chunks_offset(geometry));
    atomic_store_explicit(&attachment->must_hide_chunks, false, memory_order_relaxed);
}

bool spur_chunk_start(const struct spur_hold *hold, uint32_t extent, uint32_t *first)
{
    const struct spur_pool_view *pool = &hold->attachment->pool;
    SPUR_STOP_POINT("closing");
    spur_lane_close_chunk(hold->lane);
    SPUR_STOP_POINT("closed");
    if (free_count(pool) < extent)
        return false;
    prefetch_next_chunk(pool);

    /* A handler that jumped out of here would leave a chunk that nobody owns. */
    sigset_t signals;
    spur_block_signals(&signals);
    bool started = hold->writer->lane && pop(hold->attachment, extent, first);
    if (started) {
        SPUR_STOP_POINT("popped");
        hide_chunks(hold->attachment);
        /* A read maps all the chunk's pages with one fault, where writes would take one each. */
        (void)*(volatile unsigned char *)spur_pool_chunk_data(pool, *first);
        struct spur_chunk *chunk = spur_pool_chunk(pool, *first);
        describe(chunk, hold, extent);
        hold->writer->chunk = chunk;
        SPUR_STOP_POINT("described");
        /* Release: pairs with the recorder's acquire of `open` about the lane's earlier chunks. */
        atomic_store_explicit(&hold->lane->open, *first + 1, memory_order_release);
        /* Release: pairs with the acquire in lane_of(), before it reads the fields and `open`. */
        atomic_store_explicit(&chunk->started, 1, memory_order_release);
    }
    spur_restore_signals(&signals);
    if (started)
        ring_if_low(hold->attachment);
    return started;
}

/* False when the request may have gone unheard. */
static bool ask_for(const struct spur_attachment *attachment, uint32_t extent)
{
    const struct spur_pool_view *pool = &attachment->pool;
    uint32_t wanted = atomic_load(&pool->header->wanted);
    while (wanted < extent)
        if (atomic_compare_exchange_weak(&pool->header->wanted, &wanted, extent))
            return ring_bell(attachment);
    return true;
}

static uint64_t left_of(uint64_t allowed_ns, uint64_t spent_ns)
{
    return allowed_ns > spent_ns ? allowed_ns - spent_ns : 0;
}

static uint64_t time_left_ns(const struct spur_hold *hold, uint32_t refills, struct spur_wait *wait)
{
    struct spur_attachment *attachment = hold->attachment;
    uint64_t blocking = attachment->terms.blocking_ns, patience = attachment->terms.patience_ns;
    /* Drained chunks bring their room along. If none comes, the recorder cannot help. */
    const uint64_t full_since_ns = atomic_load(&attachment->disk_full_since_ns);
    if (full_since_ns && spur_now_ns() > full_since_ns + SHORT_PATIENCE_NS)
        return 0;
    if (blocking == UINT64_MAX) {
        if (!hold->interrupts_another)
            return UINT64_MAX;
        /* The event that a handler interrupted may hold the very memory it waits for. */
        blocking = 0;
        patience = LONG_PATIENCE_NS;
    }
    if (hold->channel == SPUR_CHANNEL_STATE && !attachment->terms.omits_payload)
        patience = MAX(patience, SHORT_PATIENCE_NS);
    if ((!blocking && !patience) || atomic_load(&attachment->gave_up_at) == refills + 1)
        return 0;

    uint64_t now = spur_now_ns();
    if (!wait->began_ns || wait->refills != refills)
        *wait = (struct spur_wait){wait->began_ns ? wait->began_ns : now, now, refills};
    uint64_t left =
        MAX(left_of(blocking, now - wait->began_ns), left_of(patience, now - wait->since_ns));
    if (!left)
        atomic_store(&attachment->gave_up_at, refills + 1);
    return left;
}

bool spur_chunks_await(const struct spur_hold *hold, uint32_t extent, struct spur_wait *wait)
{
    struct spur_attachment *attachment = hold->attachment;
    struct spur_pool_header *header = attachment->pool.header;
    /* No lane means that a handler forked, and this is the child. Either way, hold again. */
    if (!spur_attachment_is_served(attachment) || !hold->writer->lane)
        return true;
    if (!spur_attachment_has_recorder(attachment)) {
        spur_card_silence(spur_word_seat(hold->key), spur_word_term(hold->key));
        return false;
    }

    /* Sequentially consistent with the recorder's free, refills, waiters: no wake-up is missed. */
    uint32_t refills = atomic_load(&header->refills);
    bool was_heard = ask_for(attachment, extent);
    uint64_t left_ns = time_left_ns(hold, refills, wait);
    if (!left_ns)
        return false;

    /* With chunks free, either others were quicker or the pool's disk is full. */
    atomic_fetch_add(&header->waiters, 1);
    if (free_count(&attachment->pool) < extent)
        spur_futex_wait(&header->refills, refills,
                        MIN(left_ns, (was_heard ? 250 : 1) * SPUR_NS_PER_MS));
    else if (attachment->terms.is_file)
        spur_futex_wait(&header->refills, refills, MIN(left_ns, SPUR_NS_PER_MS));
    atomic_fetch_sub(&header->waiters, 1);
    if (!was_heard)
        ring_bell(attachment);
    return true;
}
