/*
 * THREADS FIRST_SOURCE BURST COUNTS_FILE: names itself in a state event, and ticks until stdin
 * ends, with a pause after each burst. The file always says how many ticks each thread has
 * finished.
 */
#include "../record/programs/common.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

SPUR_STATE_EVENT(test, name, (string, name));

enum {
    MOST_THREADS = 8
};

static _Atomic uint64_t *counts;
static atomic_bool is_over;
static uint64_t first_source, burst;

static void *tick_away(void *index)
{
    for (uint64_t number = 0; !is_over;) {
        tick(first_source + (uintptr_t)index, number++);
        /* Release: a tick is committed before it is counted. */
        atomic_store_explicit(&counts[(uintptr_t)index], number, memory_order_release);
        if (number % burst == 0)
            usleep(500);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    uintptr_t count = strtoul(argv[1], NULL, 10);
    first_source = strtoull(argv[2], NULL, 10);
    burst = strtoull(argv[3], NULL, 10);
    counts = mmap(NULL, count * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED,
                  open(argv[4], O_RDWR), 0);
    REQUIRE(count <= MOST_THREADS && counts != MAP_FAILED);

    SPUR_EMIT(test, name, "ticker");
    pthread_t threads[MOST_THREADS];
    for (uintptr_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, tick_away, (void *)i) == 0);
    (void)getchar();
    is_over = true;
    for (uintptr_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
