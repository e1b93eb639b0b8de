/* The events of app.c, for LTTng-UST. It includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER app
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "commands/app_events.h"

#if !defined(APP_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define APP_EVENTS_H

#include <lttng/tracepoint.h>
#include <stdint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(app, tick, LTTNG_UST_TP_ARGS(uint32_t, n, const char *, word),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint32_t, n, n)
        lttng_ust_field_string(word, word)))

LTTNG_UST_TRACEPOINT_EVENT(app, warning, LTTNG_UST_TP_ARGS(int64_t, n, double, half),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(int64_t, n, n)
        lttng_ust_field_float(double, half, half)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(app, warning, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

LTTNG_UST_TRACEPOINT_EVENT(app, info,
    LTTNG_UST_TP_ARGS(uint32_t, n, const uint16_t *, ports, uint32_t, count),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint32_t, n, n)
        lttng_ust_field_sequence(uint16_t, ports, ports, uint32_t, count)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(app, info, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(app, noise, LTTNG_UST_TP_ARGS(uint32_t, n),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, n, n)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
