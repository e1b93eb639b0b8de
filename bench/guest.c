/*
 * A program that does next to nothing, built with Spur, with LTTng and with neither. It emits one
 * event. Given a count, it then prints a line, waits for its input to end, and emits that many.
 */
#ifdef WITH_LTTNG
#define _LGPL_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"
#define EMIT lttng_ust_tracepoint
#else
#include <spur/trace.h>
SPUR_EVENT(bench, small, (u32, a), (u64, b));
#define EMIT SPUR_EMIT
#endif

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char byte = '\n';
    EMIT(bench, small, 1, 0);
    if (argc < 2)
        return 0;
    if (write(STDOUT_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1) != 0)
        return 1;
    for (uint32_t i = strtoul(argv[1], NULL, 10); i > 0; i--)
        EMIT(bench, small, 0, i);
    return 0;
}
