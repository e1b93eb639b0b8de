/* A library with a tracepoint of its own, for lttng_program to load while it runs. */
#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE
#include "lttng_events.h"

__attribute__((visibility("default"))) void greet(void);

void greet(void)
{
    lttng_ust_tracepoint(peer, numbers, 1000);
}
