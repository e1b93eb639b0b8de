/* Tracepoints with every kind of field that LTTng-UST has. It includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER peer
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_EVENTS_H

#include <lttng/tracepoint.h>
#include <stdint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_ENUM(peer, colour, LTTNG_UST_TP_ENUM_VALUES(
    lttng_ust_field_enum_value("below zero", -1)
    lttng_ust_field_enum_auto("RED")
    lttng_ust_field_enum_range("GREEN", 1, 2)))

LTTNG_UST_TRACEPOINT_EVENT(peer, numbers, LTTNG_UST_TP_ARGS(int, n), LTTNG_UST_TP_FIELDS(
    lttng_ust_field_integer(int8_t, i8, -n)
    lttng_ust_field_integer(uint16_t, u16, n)
    lttng_ust_field_integer(int64_t, i64, INT64_MIN + n)
    lttng_ust_field_integer(uint64_t, u64, UINT64_MAX - n)
    lttng_ust_field_integer_hex(int32_t, hex, -n)
    lttng_ust_field_integer_network(uint32_t, network, n)
    lttng_ust_field_integer_network_hex(uint16_t, network_hex, n)
    lttng_ust_field_integer_nowrite(int, unwritten, n)
    lttng_ust_field_float(float, single, n / 3.0f)
    lttng_ust_field_float(double, wide, n * -1e5 / 7)
    lttng_ust_field_enum(peer, colour, int, colour, n % 5 - 1)))

LTTNG_UST_TRACEPOINT_EVENT(peer, lists,
    LTTNG_UST_TP_ARGS(const char *, text, const int16_t *, values, unsigned, count),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(string, text)
        lttng_ust_field_array(int16_t, array, values, 3)
        lttng_ust_field_array_hex(int16_t, array_hex, values, 2)
        lttng_ust_field_array_network(int16_t, array_network, values, 2)
        lttng_ust_field_array_text(char, array_text, text, 4)
        lttng_ust_field_sequence(int16_t, sequence, values, unsigned, count)
        lttng_ust_field_sequence_hex(int16_t, sequence_hex, values, uint8_t, count)
        lttng_ust_field_sequence_text(char, sequence_text, text, size_t, count + 1)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(peer, lists, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)
LTTNG_UST_TRACEPOINT_MODEL_EMF_URI(peer, lists, "urn:example:lists")

LTTNG_UST_TRACEPOINT_EVENT(peer, nothing, LTTNG_UST_TP_ARGS(void), LTTNG_UST_TP_FIELDS())
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
