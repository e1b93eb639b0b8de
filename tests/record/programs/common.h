/* What the scenario programs share. Each takes a scenario's name, then numbers. */
#pragma once

#include <spur/trace.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each source numbers its ticks from 0, and `check` is a function of both. */
SPUR_EVENT(test, tick, (u32, source), (u64, number), (u32, check));
SPUR_EVENT(test, mark, (string, text));

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            _exit(99);                                                      \
        }                                                                   \
    } while (0)

static inline void tick(uint32_t source, uint64_t number)
{
    SPUR_EMIT(test, tick, source, number, (uint32_t)(number * 2654435761U + source));
}

static inline void ticks(uint32_t source, uint64_t first, uint64_t count)
{
    for (uint64_t number = first; number < first + count; number++)
        tick(source, number);
}

static inline void await_child(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* Tells the test that this point is reached, and waits for its word. */
static inline void handshake(void)
{
    char word;
    REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &word, 1) == 1);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

static char **arguments;

static inline uint64_t number_argument(int index)
{
    return strtoull(arguments[2 + index], NULL, 10);
}

static inline int run_scenario(char **argv, const struct scenario *scenarios)
{
    arguments = argv;
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
        scenarios++;
    REQUIRE(scenarios->name);
    scenarios->run();
    return 0;
}
