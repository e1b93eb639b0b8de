/*
 * The same program for Spur and for LTTng. "app FIRST END" emits four events for each number from
 * FIRST up to END; with no arguments it does so for each such line of its input. It prints its
 * process id at the start and after each line.
 */
#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "app_events.h"
#define EMIT lttng_ust_tracepoint
#else
#include <spur/trace.h>
SPUR_EVENT(app, tick, (u32, n), (string, word));
SPUR_EVENT_LEVEL(app, warning, WARNING, (i64, n), (f64, half));
SPUR_EVENT_LEVEL(app, info, INFO, (u32, n), (sequence(u16), ports));
SPUR_EVENT(app, noise, (u32, n));
#define EMIT SPUR_EMIT
#endif

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void emit(unsigned long first, unsigned long end)
{
    static const char *const words[] = {"cart", "a<b&\"c\"", "naïve"};
    static const uint16_t ports[] = {22, 80, 443};
    for (uint32_t n = first; n < end; n++) {
        EMIT(app, tick, n, words[n % 3]);
        EMIT(app, warning, n, n / 2.0);
        EMIT(app, info, n, ports, n % 4);
        EMIT(app, noise, n);
    }
}

static void answer(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
}

int main(int argc, char **argv)
{
    answer();
    if (argc == 3) {
        emit(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
        return 0;
    }
    for (char line[64], *rest; fgets(line, sizeof line, stdin); answer()) {
        unsigned long first = strtoul(line, &rest, 10);
        emit(first, strtoul(rest, NULL, 10));
    }
    return 0;
}
