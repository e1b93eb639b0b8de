#include "recorder/pool_pages.h"

#include "wire/clock.h"
#include "wire/huge_pages.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_WARMED_BYTES = 8 << 20,
    /* Most of what writers take before they ring, so a round that a timer began has less. */
    LEAST_BYTES_FOR_HUGE_PAGES = 768 << 10,
};

/*
 * A huge page takes a tenth of the time of its small ones, unless the kernel has to compact memory
 * for it, or a hypervisor to supply it. A pool stops asking once it has lost more than it gained.
 */
#define SMALL_PAGES_NS (2 * (int64_t)SPUR_NS_PER_MS) /* at most */
#define TOLERATED_LOSS_NS (2 * SMALL_PAGES_NS)

/* The chunks that one huge page holds. */
struct chunk_range {
    uint32_t first, end;
};

static void advise(const struct spur_pool *pool, uint32_t index, int advice)
{
    madvise(spur_pool_chunk_data(&pool->view, index), pool->view.geometry.chunk_size, advice);
}

void spur_pool_release_pages(struct spur_pool *pool, uint32_t index)
{
    if (pool->states[index].is_warm)
        advise(pool, index, MADV_REMOVE);
    pool->states[index].is_warm = false;
}

/* False unless all are free: then they count against the cap already, and no writer has to wait. */
static bool find_free_range(const struct spur_pool *pool, uint32_t index, struct chunk_range *range)
{
    const struct spur_pool_geometry *geometry = &pool->view.geometry;
    const uint32_t length = SPUR_HUGE_PAGE_SIZE / geometry->chunk_size,
                   lead = spur_pool_chunks_offset(geometry) / geometry->chunk_size,
                   before = (lead + index) % length;
    *range = (struct chunk_range){index - before, index - before + length};
    if (before > index || range->end > geometry->chunk_count)
        return false;
    for (uint32_t i = range->first; i < range->end; i++)
        if (!pool->states[i].is_free)
            return false;
    return true;
}

/* Shared memory seldom gets one by itself. The kernel keeps what a writer stores meanwhile. */
static bool make_huge_page(struct spur_pool *pool, struct chunk_range range)
{
    unsigned char *start = spur_pool_chunk_data(&pool->view, range.first);
    /* A range with no page at all is refused. */
    advise(pool, range.first, MADV_POPULATE_WRITE);
    pool->states[range.first].is_warm = true;
    const uint64_t began_ns = spur_now_ns();
    if (madvise(start, SPUR_HUGE_PAGE_SIZE, MADV_COLLAPSE) != 0) {
        /* Only a page that was busy just then is worth another try. */
        pool->huge_page_loss_ns += errno == EAGAIN ? SMALL_PAGES_NS : TOLERATED_LOSS_NS;
        return false;
    }
    pool->huge_page_loss_ns += (int64_t)(spur_now_ns() - began_ns) - SMALL_PAGES_NS;
    for (uint32_t i = range.first; i < range.end; i++)
        pool->states[i].is_warm = true;
    return true;
}

static bool add_huge_page(struct spur_pool *pool, uint32_t furthest)
{
    if (pool->is_file || getpagesize() != SPUR_SMALL_PAGE_SIZE ||
        pool->huge_page_loss_ns >= TOLERATED_LOSS_NS)
        return false;
    struct chunk_range range;
    for (uint32_t i = furthest; i < pool->free_count; i++)
        if (!pool->states[pool->free[i]].is_warm && find_free_range(pool, pool->free[i], &range))
            return make_huge_page(pool, range);
    return false;
}

/*
 * The furthest chunks come first. A busy writer takes pages faster than they are made, so it would
 * catch up with work on the nearest, and then do the same work or wait for it.
 */
void spur_pool_warm_up(struct spur_pool *pool, uint64_t round_bytes)
{
    const uint32_t count = MIN(2 * round_bytes, MOST_WARMED_BYTES) / pool->view.geometry.chunk_size,
                   furthest = pool->free_count - MIN(count, pool->free_count);
    if (round_bytes >= LEAST_BYTES_FOR_HUGE_PAGES && add_huge_page(pool, furthest))
        return;
    for (uint32_t i = furthest; i < pool->free_count; i++) {
        const uint32_t index = pool->free[i];
        if (pool->states[index].is_warm)
            continue;
        advise(pool, index, MADV_POPULATE_WRITE);
        pool->states[index].is_warm = true;
        spur_pool_sync(pool);
    }
}
