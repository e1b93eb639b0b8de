/* Emits what each line of its input says, and answers with the number of its next tick. */
#include "record/programs/common.h"

#include <inttypes.h>
#include <poll.h>

struct point {
    int32_t x;
};

SPUR_STRUCT(point, struct point, (i32, x));
SPUR_EVENT_LEVEL(test, alarm, WARNING, (u32, number));
SPUR_EVENT(test, shapes, (hex(u16), id), (array(f64, 2), pair), (sequence(struct(point)), path),
           (text, note), (filter_only(bool), secret));

static bool has_input(void)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) != 0;
}

static void alarms(uint64_t count)
{
    for (uint64_t number = 0; number < count; number++)
        SPUR_EMIT(test, alarm, (uint32_t)number);
}

static pthread_barrier_t all_have_ticked;

static void *tick_once(void *source)
{
    tick((uintptr_t)source, 0);
    pthread_barrier_wait(&all_have_ticked);
    return NULL;
}

static void tick_in_threads(unsigned count)
{
    pthread_t thread;
    pthread_barrier_init(&all_have_ticked, NULL, count + 1);
    for (uintptr_t source = 1; source <= count; source++)
        REQUIRE(pthread_create(&thread, NULL, tick_once, (void *)source) == 0 &&
                pthread_detach(thread) == 0);
    pthread_barrier_wait(&all_have_ticked);
}

int main(void)
{
    char line[64];
    uint64_t next = 0;
    setvbuf(stdin, NULL, _IONBF, 0);
    for (;;) {
        printf("%" PRIu64 "\n", next);
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin))
            return 0;
        uint64_t count = strtoull(line + strcspn(line, " "), NULL, 10);
        if (strncmp(line, "ticks", 5) == 0)
            for (uint64_t end = next + count; next < end; next++)
                tick(0, next);
        else if (strncmp(line, "alarms", 6) == 0)
            alarms(count);
        else if (strncmp(line, "threads", 7) == 0)
            tick_in_threads(count);
        else if (strncmp(line, "shapes", 6) == 0)
            SPUR_EMIT(test, shapes, 1, NULL, NULL, 0, "", 0, true);

        /* These two go on until the next line. */
        for (; strncmp(line, "flow", 4) == 0 && !has_input(); next += count, usleep(1000))
            ticks(0, next, count);
        while (strncmp(line, "storm", 5) == 0 && !has_input())
            alarms(1000);
    }
}
