/* Which of a pool's chunks have pages, as the kernel tells it. */
#include "support/unit.h"

#include "recorder/pool_pages.h"
#include "wire/huge_pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 64 << 10,
    CHUNK_COUNT = 256,
    CHUNKS_PER_HUGE_PAGE = SPUR_HUGE_PAGE_SIZE / CHUNK_SIZE,
    BUSY_ROUND = 4 << 20,
};

static struct spur_pool pool;
static int descriptor;

static int set_up(void **state)
{
    (void)state;
    struct spur_error error;
    descriptor = -1;
    return !spur_pool_create(&pool, &(struct spur_pool_geometry){CHUNK_SIZE, CHUNK_COUNT, 32, 1},
                             &descriptor, &error);
}

static int tear_down(void **state)
{
    (void)state;
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    spur_pool_destroy(&pool);
    return close(descriptor);
}

static bool has_pages(uint32_t index)
{
    unsigned char pages[CHUNK_SIZE / SPUR_SMALL_PAGE_SIZE] = {0};
    assert_int_equal(mincore(spur_pool_chunk_data(&pool.view, index), CHUNK_SIZE, pages), 0);
    return memchr(pages, 1, sizeof pages);
}

static uint32_t count_with_pages(void)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < CHUNK_COUNT; i++)
        count += has_pages(i);
    return count;
}

static void skip_unless(bool condition, const char *lack)
{
    if (condition)
        return;
    printf("SKIPPED: %s\n", lack);
    skip();
}

/* qemu-user accepts the advice, and does nothing. */
static void need_warming(void)
{
    unsigned char *last = spur_pool_chunk_data(&pool.view, CHUNK_COUNT - 1);
    madvise(last, CHUNK_SIZE, MADV_POPULATE_WRITE);
    skip_unless(count_with_pages() == 1, "this kernel does not give single chunks pages ahead");
    madvise(last, CHUNK_SIZE, MADV_REMOVE);
}

static void need_huge_pages(void)
{
    char *start = (char *)pool.view.header + SPUR_HUGE_PAGE_SIZE;
    *start = 1;
    skip_unless(getpagesize() == SPUR_SMALL_PAGE_SIZE &&
                    madvise(start, SPUR_HUGE_PAGE_SIZE, MADV_COLLAPSE) == 0,
                "this kernel gives shared memory no huge page");
    madvise(start, SPUR_HUGE_PAGE_SIZE, MADV_REMOVE);
}

/* Pops a chunk as a writer does, and fills it with its number. */
static void take_chunk(void)
{
    const struct spur_free_stack stack = spur_free_stack_unpack(pool.view.header->free);
    if (!stack.count)
        return;
    pool.view.header->free =
        spur_free_stack_pack(pool.view.links[stack.top], stack.count - 1, stack.tag);
    memset(spur_pool_chunk_data(&pool.view, stack.top), (int)stack.top | 1, CHUNK_SIZE);
    spur_pool_sync(&pool);
}

static void recycle_chunk(uint32_t position)
{
    const uint32_t index = pool.held[position].index;
    const unsigned char *bytes = spur_pool_chunk_data(&pool.view, index);
    assert_int_equal(bytes[0], index | 1);
    assert_int_equal(memcmp(bytes, bytes + 1, CHUNK_SIZE - 1), 0);
    pool.held[position] = pool.held[--pool.held_count];
    spur_pool_recycle(&pool, &index, 1);
}

static void a_calm_writer_gets_twice_what_it_used(void **state)
{
    (void)state;
    need_warming();
    spur_pool_grant(&pool, CHUNK_COUNT);
    spur_pool_warm_up(&pool, UINT64_C(5) * CHUNK_SIZE);
    assert_int_equal(count_with_pages(), 10);
    assert_true(has_pages(0) && has_pages(9));
}

static void a_busy_writer_gets_the_furthest_huge_page_first(void **state)
{
    (void)state;
    need_warming();
    assert_int_equal((uintptr_t)pool.view.header % SPUR_HUGE_PAGE_SIZE, 0);
    need_huge_pages();
    spur_pool_grant(&pool, CHUNK_COUNT);
    spur_pool_warm_up(&pool, BUSY_ROUND);
    assert_int_equal(count_with_pages(), CHUNKS_PER_HUGE_PAGE);
    assert_false(has_pages(0));
}

static void small_pages_do_where_huge_ones_are_refused(void **state)
{
    (void)state;
    need_warming();
    assert_int_equal(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), 0);
    spur_pool_grant(&pool, CHUNK_COUNT);
    spur_pool_warm_up(&pool, BUSY_ROUND);
    assert_int_equal(count_with_pages(), 2 * BUSY_ROUND / CHUNK_SIZE);
    assert_true(has_pages(0));
}

static void assert_only_granted_chunks_have_pages(void)
{
    bool is_granted[CHUNK_COUNT] = {0};
    for (uint32_t i = 0; i < pool.free_count; i++)
        is_granted[pool.free[i]] = true;
    for (uint32_t i = 0; i < pool.held_count; i++)
        is_granted[pool.held[i].index] = true;
    for (uint32_t i = 0; i < CHUNK_COUNT; i++)
        assert_true(is_granted[i] || !has_pages(i));
}

static void pages_stay_within_the_grant_and_events_stay_whole(void **state)
{
    (void)state;
    need_warming();
    unsigned seed = 6;
    for (int step = 0; step < 400; step++) {
        const uint32_t amount = rand_r(&seed) % CHUNK_COUNT;
        switch (rand_r(&seed) % 6) {
        case 0:
            spur_pool_grant(&pool, amount);
            break;
        case 1:
            spur_pool_withdraw(&pool, amount / 2);
            break;
        case 2:
            for (uint32_t i = 0; i < amount / 16; i++)
                take_chunk();
            break;
        case 3:
            for (uint32_t i = 0; i < amount / 8 && pool.held_count; i++)
                recycle_chunk(rand_r(&seed) % pool.held_count);
            break;
        case 4:
            spur_pool_cool_down(&pool);
            break;
        default:
            spur_pool_warm_up(&pool, (uint64_t)amount * CHUNK_SIZE / 4);
        }
        assert_only_granted_chunks_have_pages();
    }
    while (pool.held_count)
        recycle_chunk(0);
    spur_pool_withdraw(&pool, CHUNK_COUNT);
    assert_int_equal(count_with_pages(), 0);
    assert_false(pool.is_corrupt);
}

#define WITH_POOL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_POOL(a_calm_writer_gets_twice_what_it_used),
        WITH_POOL(a_busy_writer_gets_the_furthest_huge_page_first),
        WITH_POOL(small_pages_do_where_huge_ones_are_refused),
        WITH_POOL(pages_stay_within_the_grant_and_events_stay_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
