#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER count
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "number_events.h"

#if !defined(NUMBER_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define NUMBER_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
#define THREE(x, n) \
    ctf_integer(int8_t, x##1, -(n)) ctf_integer(uint64_t, x##2, ~(n)) ctf_integer(int16_t, x##3, n)
#define FOUR(x, n) THREE(x, n) ctf_float(double, x##4, (double)(n) / 4)
#define TWENTY_EIGHT(n) FOUR(a, (n) + 1) FOUR(b, (n) + 2) FOUR(c, (n) + 3) FOUR(d, (n) + 4) \
    FOUR(e, (n) + 5) FOUR(f, (n) + 6) FOUR(g, (n) + 7)

TRACEPOINT_EVENT(count, of0, TP_ARGS(), TP_FIELDS())
TRACEPOINT_EVENT(count, of1, TP_ARGS(uint64_t, n), TP_FIELDS(ctf_integer(uint8_t, a, n)))
TRACEPOINT_EVENT(count, of2, TP_ARGS(uint64_t, n), TP_FIELDS(
    ctf_integer(int16_t, a, -n) ctf_integer(uint32_t, b, ~n)))
TRACEPOINT_EVENT(count, of3, TP_ARGS(uint64_t, n), TP_FIELDS(THREE(a, n)))
TRACEPOINT_EVENT(count, of31, TP_ARGS(uint64_t, n), TP_FIELDS(TWENTY_EIGHT(n) THREE(h, n)))
TRACEPOINT_EVENT(count, of32, TP_ARGS(uint64_t, n), TP_FIELDS(TWENTY_EIGHT(n) FOUR(h, n)))
TRACEPOINT_EVENT(count, of33, TP_ARGS(uint64_t, n), TP_FIELDS(
    TWENTY_EIGHT(n) FOUR(h, n) ctf_integer(int32_t, last, -n)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
