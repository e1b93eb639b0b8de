/* Many events, threads and bytes. */
#include "common.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

SPUR_STATE_EVENT(test, named, (u32, id), (string, name));
SPUR_EVENT(test, big, (u32, number), (string, text), (sequence(u32), numbers));
SPUR_EVENT(test, clock, (u64, before));

static pthread_barrier_t barrier;

static void run_threads(uint64_t count, uint64_t first_source, void *(*body)(void *))
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 128 << 10);
    for (uint64_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], &small_stack, body,
                               (void *)(uintptr_t)(first_source + i)) == 0);
    for (uint64_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void *tick_away(void *source)
{
    ticks((uintptr_t)source, 0, number_argument(1));
    return NULL;
}

/* THREADS EVENTS_EACH */
static void threads(void)
{
    run_threads(number_argument(0), 0, tick_away);
}

static void *tick_in_rounds(void *source)
{
    uint64_t each = number_argument(2);
    for (uint64_t round = 0; round < number_argument(1); round++) {
        ticks((uintptr_t)source, round * each, each);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

/* THREADS ROUNDS EVENTS_PER_ROUND: all are alive at once, and their events interleave. */
static void live(void)
{
    pthread_barrier_init(&barrier, NULL, number_argument(0));
    run_threads(number_argument(0), 0, tick_in_rounds);
}

/* THREADS EVENTS_EACH, a few at a time. */
static void churn(void)
{
    for (uint64_t done = 0; done < number_argument(0); done += 10)
        run_threads(10, done, tick_away);
}

/* PROCESSES EVENTS_EACH: all are alive at once. */
static void crowd(void)
{
    int gate[2];
    char word;
    REQUIRE(pipe(gate) == 0);
    uint64_t half = number_argument(1) / 2;
    for (uint32_t source = 0; source < number_argument(0); source++) {
        if (fork() == 0) {
            close(gate[1]);
            ticks(source, 0, half);
            REQUIRE(read(gate[0], &word, 1) == 0);
            ticks(source, half, half);
            _exit(0);
        }
    }
    close(gate[1]);
    for (int status; wait(&status) > 0;)
        REQUIRE(status == 0);
}

/* EVENTS_BEFORE EVENTS_AFTER, with a handshake between and at the end. */
static void paused(void)
{
    SPUR_EMIT(test, named, 1, "early");
    ticks(0, 0, number_argument(0));
    handshake();
    ticks(0, number_argument(0), number_argument(1));
    handshake();
}

/* EVENTS, with state before and among them. */
static void with_state(void)
{
    uint64_t half = number_argument(0) / 2;
    SPUR_THREAD_NAME("first");
    SPUR_EMIT(test, named, 1, "early");
    ticks(0, 0, half);
    SPUR_EMIT(test, named, 2, "midway");
    ticks(0, half, half);
}

static _Atomic uint64_t *finished;

static void *tick_for_ever(void *source)
{
    for (uint64_t number = 0;; number++) {
        tick((uintptr_t)source, number);
        atomic_store_explicit(&finished[8 * (uintptr_t)source], number + 1, memory_order_release);
    }
    return NULL;
}

/* MICROSECONDS: kills a child of three busy threads, and prints how far each had got. */
static void killed(void)
{
    finished = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0)
        run_threads(3, 0, tick_for_ever);
    while (!finished[0] || !finished[8] || !finished[16])
        usleep(100);
    usleep(number_argument(0));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    for (int i = 0; i < 3; i++)
        printf("%llu\n", (unsigned long long)finished[8 * i]);
}

/* EVENTS */
static void suicide(void)
{
    ticks(0, 0, number_argument(0));
    raise(SIGKILL);
}

/* SIZE...: for each, an event with that many letters and a quarter as many numbers. */
static void big(void)
{
    for (int i = 0; arguments[2 + i]; i++) {
        size_t size = number_argument(i);
        char *text = calloc(size + 1, 1);
        uint32_t *numbers = calloc(size / 4 + 1, sizeof *numbers);
        for (size_t j = 0; j < size; j++) {
            text[j] = (char)('a' + j % 26);
            numbers[j / 4] = j / 4;
        }
        SPUR_EMIT(test, big, i, text, numbers, size / 4);
        tick(0, i);
        free(text);
        free(numbers);
    }
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Each event carries the time just before it. */
static void clocks(void)
{
    for (int i = 0; i < 20000; i++) {
        SPUR_EMIT(test, clock, now_ns());
        if (i % 500 == 0)
            usleep(i / 10);
    }
}

/* Sleeps through a wrap of a short header's time, with a chunk open. */
static void long_gap(void)
{
    SPUR_EMIT(test, clock, now_ns());
    handshake();
    usleep(4400000);
    SPUR_EMIT(test, clock, now_ns());
    handshake();
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario scenarios[] = {
        {"threads", threads}, {"live", live},         {"churn", churn},
        {"crowd", crowd},     {"paused", paused},     {"with-state", with_state},
        {"killed", killed},   {"suicide", suicide},   {"big", big},
        {"clocks", clocks},   {"long-gap", long_gap}, {0},
    };
    return run_scenario(argv, scenarios);
}
