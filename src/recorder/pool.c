#include "recorder/pool.h"

#include "recorder/fault_guard.h"
#include "recorder/pool_pages.h"
#include "recorder/shared_memory.h"
#include "wire/futex.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Large enough to make a wake-up cheap per event, and small enough to stay in the cache. */
    BYTES_PER_RING = 1 << 20,
    WRITER_BYTES = 128, /* the tracer's private half of a lane */
};

static void free_lists(struct spur_pool *pool)
{
    free(pool->free);
    free(pool->held);
    free(pool->withdrawn);
    free(pool->states);
}

static void *map_file(struct spur_pool *pool, const struct spur_pool_geometry *geometry, int file,
                      struct spur_error *error)
{
    const size_t size = spur_pool_size(geometry);
    void *memory = MAP_FAILED;
    /* Writers find room on the disk for all the rest, before they touch it. */
    if ((errno = posix_fallocate(file, 0, (off_t)spur_pool_lanes_offset(geometry))) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED && spur_fault_guard_add(memory, size, &pool->is_corrupt))
        return memory;
    spur_error_from_errno(error, "cannot use the file for its buffers");
    if (memory != MAP_FAILED)
        munmap(memory, size);
    return NULL;
}

bool spur_pool_create(struct spur_pool *pool, const struct spur_pool_geometry *geometry,
                      int *descriptor, struct spur_error *error)
{
    *pool = (struct spur_pool){
        .is_file = *descriptor >= 0,
        .free = reallocarray(NULL, geometry->chunk_count, sizeof *pool->free),
        /* A drained chunk can be taken again before its old entry is removed. */
        .held = reallocarray(NULL, 2 * (size_t)geometry->chunk_count, sizeof *pool->held),
        .withdrawn = reallocarray(NULL, geometry->chunk_count, sizeof *pool->withdrawn),
        .states = calloc(geometry->chunk_count, sizeof *pool->states),
    };
    void *memory = NULL;
    if (!pool->free || !pool->held || !pool->withdrawn || !pool->states)
        spur_error_no_memory(error);
    else if (pool->is_file)
        memory = map_file(pool, geometry, *descriptor, error);
    else
        memory = spur_shared_memory_create("spur-pool", spur_pool_size(geometry), true, descriptor,
                                           error);
    if (!memory) {
        free_lists(pool);
        return false;
    }
    pool->view = spur_pool_view_of(memory, geometry);
    atomic_store(&pool->view.header->is_served, 1);
    return true;
}

void spur_pool_destroy(struct spur_pool *pool)
{
    size_t size = spur_pool_size(&pool->view.geometry);
    /* A file keeps its first page, so that a writer who looks there needs no room on the disk. */
    size_t kept = pool->is_file ? getpagesize() : 0;
    madvise((char *)pool->view.header + kept, size - kept, MADV_REMOVE);
    if (pool->is_file)
        spur_fault_guard_remove(pool->view.header);
    munmap(pool->view.header, size);
    free_lists(pool);
}

/* Returns the shared word that the lists now agree with. */
static uint64_t sync_lists(struct spur_pool *pool)
{
    /* Sequentially consistent, like the store of `ring_below`: pairs with ring_if_low(). */
    uint64_t word = atomic_load(&pool->view.header->free);
    uint32_t count = spur_free_stack_unpack(word).count;
    pool->is_corrupt |= count > pool->free_count;
    while (pool->free_count > count) {
        const uint32_t index = pool->free[--pool->free_count];
        pool->held[pool->held_count++] = (struct spur_held_chunk){index};
        pool->states[index].is_free = false;
    }
    return word;
}

void spur_pool_sync(struct spur_pool *pool)
{
    sync_lists(pool);
}

static void set_link(struct spur_pool *pool, uint32_t index, uint32_t below)
{
    atomic_store_explicit(&pool->view.links[index], below, memory_order_relaxed);
}

/* Fails when a writer has popped since `word` was read. */
static bool publish(struct spur_pool *pool, uint64_t word, uint32_t top, uint32_t count)
{
    /* A release at least: pairs with the acquire in a writer's pop, and publishes the links. */
    return atomic_compare_exchange_strong(&pool->view.header->free, &word,
                                          spur_free_stack_pack(top, count, ++pool->tag));
}

static void wake_writers(struct spur_pool *pool)
{
    /* Sequentially consistent with a writer's refills, waiters, free: no wake-up is missed. */
    struct spur_pool_header *header = pool->view.header;
    atomic_fetch_add(&header->refills, 1);
    if (atomic_load(&header->waiters))
        spur_futex_wake(&header->refills, (int)pool->free_count);
}

static uint32_t top_or(const struct spur_pool *pool, uint32_t otherwise)
{
    return pool->free_count ? pool->free[pool->free_count - 1] : otherwise;
}

/* Each failed try means one pop at least, so only a scribbler can outlast this. */
static bool may_try(struct spur_pool *pool, uint32_t *tries)
{
    pool->is_corrupt |= ++*tries > pool->view.geometry.chunk_count + 1;
    return !pool->is_corrupt;
}

void spur_pool_recycle(struct spur_pool *pool, const uint32_t *indexes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        /* Relaxed, like the links: publish() orders it before the next writer's store. */
        atomic_store_explicit(&spur_pool_chunk(&pool->view, indexes[i])->started, 0,
                              memory_order_relaxed);
        pool->states[indexes[i]] = (struct spur_chunk_state){.is_free = true, .is_warm = true};
        if (i)
            set_link(pool, indexes[i], indexes[i - 1]);
    }
    for (uint32_t tries = 0; count && may_try(pool, &tries);) {
        uint64_t word = sync_lists(pool);
        set_link(pool, indexes[0], top_or(pool, 0));
        if (publish(pool, word, indexes[count - 1], pool->free_count + count)) {
            memcpy(pool->free + pool->free_count, indexes, count * sizeof *indexes);
            pool->free_count += count;
            wake_writers(pool);
            return;
        }
    }
}

uint32_t spur_pool_grant(struct spur_pool *pool, uint32_t count)
{
    uint32_t chunk_count = pool->view.geometry.chunk_count;
    if (count > chunk_count - pool->granted)
        count = chunk_count - pool->granted;
    if (!count)
        return 0;

    /* Gather them at the end of `withdrawn`, with the lowest fresh ones on top. */
    uint32_t fresh = count > pool->withdrawn_count ? count - pool->withdrawn_count : 0;
    pool->never_granted += fresh;
    for (uint32_t i = 1; i <= fresh; i++)
        pool->withdrawn[pool->withdrawn_count++] = pool->never_granted - i;
    const uint32_t *added = pool->withdrawn + pool->withdrawn_count - count;
    for (uint32_t i = 1; i < count; i++)
        set_link(pool, added[i], added[i - 1]);

    for (uint32_t tries = 0; may_try(pool, &tries);) {
        uint64_t word = sync_lists(pool);
        if (pool->free_count)
            set_link(pool, pool->free[0], added[count - 1]);
        if (publish(pool, word, top_or(pool, added[count - 1]), pool->free_count + count)) {
            memmove(pool->free + count, pool->free, pool->free_count * sizeof *pool->free);
            memcpy(pool->free, added, count * sizeof *added);
            for (uint32_t i = 0; i < count; i++)
                pool->states[added[i]].is_free = true;
            pool->free_count += count;
            pool->withdrawn_count -= count;
            pool->granted += count;
            wake_writers(pool);
            return count;
        }
    }
    return 0;
}

/* For free chunks that have just left the shared stack. */
static void set_aside(struct spur_pool *pool, const uint32_t *indexes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = pool->withdrawn[pool->withdrawn_count++] = indexes[i];
        pool->states[index].is_free = false;
        spur_pool_release_pages(pool, index);
    }
    pool->free_count -= count;
    pool->granted -= count;
}

uint32_t spur_pool_withdraw(struct spur_pool *pool, uint32_t count)
{
    for (uint32_t tries = 0; may_try(pool, &tries);) {
        uint64_t word = sync_lists(pool);
        if (count > pool->free_count)
            count = pool->free_count;
        if (!publish(pool, word, top_or(pool, 0), pool->free_count - count))
            continue;

        set_aside(pool, pool->free, count);
        memmove(pool->free, pool->free + count, pool->free_count * sizeof *pool->free);
        return count;
    }
    return 0;
}

static bool has_warm_free_chunk(const struct spur_pool *pool)
{
    for (uint32_t i = 0; i < pool->free_count; i++)
        if (pool->states[pool->free[i]].is_warm)
            return true;
    return false;
}

/* Takes up to half of the free chunks off the top, as a writer would, and returns how many. */
static uint32_t withdraw_from_top(struct spur_pool *pool)
{
    for (uint32_t tries = 0; may_try(pool, &tries);) {
        const uint64_t word = sync_lists(pool);
        const uint32_t count = pool->free_count / 2, kept = pool->free_count - count;
        if (!count)
            break;
        if (publish(pool, word, pool->free[kept - 1], kept)) {
            set_aside(pool, pool->free + kept, count);
            return count;
        }
    }
    return 0;
}

/* In turns, so that a writer who comes meanwhile finds chunks. */
void spur_pool_cool_down(struct spur_pool *pool)
{
    for (int turn = 0; turn < 3 && has_warm_free_chunk(pool); turn++)
        spur_pool_grant(pool, withdraw_from_top(pool));
    pool->huge_page_loss_ns = 0;
}

uint32_t spur_pool_wanted(const struct spur_pool *pool)
{
    uint32_t wanted = atomic_load(&pool->view.header->wanted);
    return wanted < pool->view.geometry.max_extent ? wanted : pool->view.geometry.max_extent;
}

void spur_pool_dismiss(struct spur_pool *pool)
{
    struct spur_pool_header *header = pool->view.header;
    atomic_store(&header->is_served, 0);
    atomic_fetch_add(&header->refills, 1);
    if (atomic_load(&header->waiters))
        spur_futex_wake(&header->refills, INT_MAX);
}

void spur_pool_rearm(struct spur_pool *pool, bool at_once)
{
    struct spur_pool_header *header = pool->view.header;
    uint32_t wanted = atomic_load(&header->wanted);
    if (wanted && wanted <= pool->free_count)
        atomic_compare_exchange_strong(&header->wanted, &wanted, 0);
    /* Those who were woken may have taken less than is free. */
    if (pool->free_count && atomic_load(&header->waiters))
        wake_writers(pool);

    uint32_t batch = at_once ? 0 : BYTES_PER_RING / pool->view.geometry.chunk_size;
    if (batch > pool->free_count / 4)
        batch = pool->free_count / 4;
    if (atomic_load(&header->ring_below) != pool->free_count - batch)
        atomic_store(&header->ring_below, pool->free_count - batch);
}

uint32_t spur_pool_lanes_used(const struct spur_pool *pool)
{
    uint32_t used = atomic_load(&pool->view.header->lanes_used);
    return used < pool->view.geometry.lane_count ? used : pool->view.geometry.lane_count;
}

uint64_t spur_pool_overhead_bytes(const struct spur_pool *pool)
{
    uint64_t page = getpagesize(), lanes = spur_pool_lanes_used(pool);
    return spur_round_up(spur_pool_lanes_offset(&pool->view.geometry) +
                             (lanes + 1) * sizeof(struct spur_pool_lane),
                         page) +
           spur_round_up(lanes * WRITER_BYTES, page);
}
