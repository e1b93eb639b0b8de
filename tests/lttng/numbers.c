/* Emits events of numbers alone, as few and as many as the stand-in takes from a filter's stack. */
#define TRACEPOINT_CREATE_PROBES
#define TRACEPOINT_DEFINE
#include "number_events.h"

int main(void)
{
    for (uint64_t n = 0; n < 300; n++) {
        tracepoint(count, of0);
        tracepoint(count, of1, n);
        tracepoint(count, of2, n);
        tracepoint(count, of3, n);
        tracepoint(count, of31, n);
        tracepoint(count, of32, n);
        tracepoint(count, of33, n);
    }
    return 0;
}
