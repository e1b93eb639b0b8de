#include "tracer/chunks.h"

#include "wire/futex.h"

#include <errno.h>
#include <sys/prctl.h>

/* How long a recorder may go without freeing anything before a bounded wait ends. */
#define SHORT_PATIENCE_NS SPUR_NS_PER_SECOND
#define LONG_PATIENCE_NS (10 * SPUR_NS_PER_SECOND)

/* False when the recorder was not listening just then. */
static bool ring_bell(void)
{
    return spur_futex_wake(&spur_link_directory->bell, 1) > 0;
}

static uint32_t free_count(const struct spur_pool_view *pool)
{
    return spur_free_stack_unpack(atomic_load_explicit(&pool->header->free, memory_order_relaxed))
        .count;
}

static bool pop(const struct spur_pool_view *pool, uint32_t extent, uint32_t *first)
{
    /* Acquire, also in the exchange: pairs with the recorder's release when it frees chunks. */
    uint64_t word = atomic_load_explicit(&pool->header->free, memory_order_acquire);
    for (;;) {
        struct spur_free_stack stack = spur_free_stack_unpack(word);
        if (stack.count < extent || stack.top >= pool->geometry.chunk_count)
            return false;
        /* Links that are stale or out of range mean that the exchange is going to fail. */
        uint32_t below = stack.top;
        for (uint32_t i = 0; i < extent && below < pool->geometry.chunk_count; i++)
            below = atomic_load_explicit(&pool->links[below], memory_order_relaxed);
        if (atomic_compare_exchange_weak_explicit(
                &pool->header->free, &word,
                spur_free_stack_pack(below, stack.count - extent, stack.tag), memory_order_acquire,
                memory_order_acquire)) {
            *first = stack.top;
            return true;
        }
    }
}

static void describe(struct spur_chunk *chunk, const struct spur_hold *hold, uint32_t extent)
{
    struct spur_writer *writer = hold->writer;
    const struct spur_pool_view *pool = &hold->attachment->pool;
    writer->last_ns = spur_writer_next_time(writer);
    writer->short_headers_end_ns = writer->last_ns + UINT32_MAX;

    atomic_store_explicit(&chunk->committed, (uint64_t)extent * pool->chunk_capacity,
                          memory_order_relaxed);
    atomic_store_explicit(&chunk->end_ns, writer->last_ns, memory_order_relaxed);
    chunk->begin_ns = writer->last_ns;
    chunk->lane_address = (uintptr_t)hold->lane;
    chunk->extent = extent;
    chunk->lost_before = atomic_load_explicit(&hold->lane->lost, memory_order_relaxed);
    chunk->lane = hold->lane - pool->lanes;
    chunk->sequence = writer->next_sequence++;
    chunk->channel = writer->channel;
    chunk->tid = writer->tid;
    prctl(PR_GET_NAME, chunk->thread_name);
}

/* One writer rings for all; if nobody heard, the next one tries. The marks are only hints. */
static void ring_if_low(const struct spur_pool_view *pool)
{
    _Atomic uint32_t *mark = &pool->header->ring_below;
    if (free_count(pool) >= atomic_load_explicit(mark, memory_order_relaxed))
        return;
    uint32_t claimed = atomic_exchange_explicit(mark, 0, memory_order_relaxed), cleared = 0;
    if (claimed && !ring_bell())
        atomic_compare_exchange_strong(mark, &cleared, claimed);
}

bool spur_chunk_start(const struct spur_hold *hold, uint32_t extent, uint32_t *first)
{
    const struct spur_pool_view *pool = &hold->attachment->pool;
    spur_lane_close_chunk(hold->lane);
    if (free_count(pool) < extent)
        return false;

    /* A handler that jumped out of here would leave a chunk that nobody owns. */
    sigset_t signals;
    spur_block_signals(&signals);
    bool started = hold->writer->lane && pop(pool, extent, first);
    if (started) {
        /* A read maps all the chunk's pages with one fault, where writes would take one each. */
        (void)*(volatile unsigned char *)spur_pool_chunk_data(pool, *first);
        struct spur_chunk *chunk = spur_pool_chunk(pool, *first);
        describe(chunk, hold, extent);
        hold->writer->chunk = chunk;
        /* Release: pairs with the recorder's acquire of `open` about the lane's earlier chunks. */
        atomic_store_explicit(&hold->lane->open, *first + 1, memory_order_release);
        /* Release: pairs with the recorder's acquire, before it reads the fields and `open`. */
        atomic_store_explicit(&chunk->started, 1, memory_order_release);
    }
    spur_restore_signals(&signals);
    if (started)
        ring_if_low(pool);
    return started;
}

/* False when the request may have gone unheard. */
static bool ask_for(const struct spur_pool_view *pool, uint32_t extent)
{
    uint32_t wanted = atomic_load(&pool->header->wanted);
    while (wanted < extent)
        if (atomic_compare_exchange_weak(&pool->header->wanted, &wanted, extent))
            return ring_bell();
    return true;
}

static uint64_t patience_ns(const struct spur_hold *hold, enum spur_channel channel)
{
    switch (spur_link_directory->on_full) {
    case SPUR_ON_FULL_BLOCK:
        /* The event that a handler interrupted may hold the very memory it waits for. */
        return hold->interrupts_another ? LONG_PATIENCE_NS : UINT64_MAX;
    case SPUR_ON_FULL_DROP:
        return channel == SPUR_CHANNEL_STATE ? SHORT_PATIENCE_NS : 0;
    default:
        return SHORT_PATIENCE_NS;
    }
}

bool spur_chunks_await(const struct spur_hold *hold, enum spur_channel channel, uint32_t extent,
                       struct spur_wait *wait)
{
    struct spur_attachment *attachment = hold->attachment;
    struct spur_pool_header *header = attachment->pool.header;
    bool is_served = atomic_load(&header->is_served);
    if (!hold->writer->lane)
        return true; /* a handler forked, and this is the child: it has yet to get a pool */
    if (!is_served || !spur_link_recorder_is_alive()) {
        spur_link_turn_off(ECONNABORTED);
        return false;
    }

    /* Sequentially consistent with the recorder's free, refills, waiters: no wake-up is missed. */
    uint32_t refills = atomic_load(&header->refills);
    bool was_heard = ask_for(&attachment->pool, extent);
    uint64_t patience = patience_ns(hold, channel);
    if (!patience)
        return false;

    uint64_t now = spur_now_ns();
    if (!wait->since_ns || wait->refills != refills)
        *wait = (struct spur_wait){now, refills};
    if (patience != UINT64_MAX &&
        (now - wait->since_ns > patience || atomic_load(&attachment->gave_up_at) == refills + 1)) {
        atomic_store(&attachment->gave_up_at, refills + 1);
        return false;
    }

    atomic_fetch_add(&header->waiters, 1);
    if (free_count(&attachment->pool) < extent)
        spur_futex_wait(&header->refills, refills, (was_heard ? 250 : 1) * SPUR_NS_PER_MS);
    atomic_fetch_sub(&header->waiters, 1);
    if (!was_heard)
        ring_bell();
    return true;
}
