/* Emits what each line of its input says, and answers with an empty line, as also at its start. */
#include "record/programs/common.h"

SPUR_STATE_EVENT(test, named, (u32, id));

enum {
    THREAD_COUNT = 4
};

static uint64_t count, emitted[THREAD_COUNT + 1];

static void *tick_on(void *counter)
{
    uint64_t *next = counter;
    ticks((uint32_t)(next - emitted), *next, count);
    *next += count;
    return NULL;
}

static void tick_in_threads(void)
{
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
        REQUIRE(pthread_create(&threads[i], NULL, tick_on, &emitted[i + 1]) == 0);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    char line[256];
    while (puts("") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        char *argument = line + strcspn(line, " ") + 1;
        argument[strcspn(argument, "\n")] = '\0';
        count = strtoull(argument, NULL, 10);
        if (strncmp(line, "ticks", 5) == 0)
            tick_on(emitted);
        else if (strncmp(line, "threads", 7) == 0)
            tick_in_threads();
        else if (strncmp(line, "state", 5) == 0)
            SPUR_EMIT(test, named, (uint32_t)count);
        else
            SPUR_EMIT(test, mark, argument);
    }
    return 0;
}
