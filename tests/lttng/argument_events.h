#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER given
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "argument_events.h"

#if !defined(ARGUMENT_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ARGUMENT_EVENTS_H

#include <lttng/tracepoint.h>

#ifndef LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
char *spell(char *buffer, int n);
extern char scratch[];
extern int evaluations[3];
struct pair {
    const char *text;
    double real;
};
struct label {
    char text[40];
};
#endif

/* clang-format off */
TRACEPOINT_EVENT(given, all,
    TP_ARGS(int, n, double, real, const char *, text, const uint16_t *, shorts, size_t, count,
            const uint64_t *, longs, const char *, letters, const char *, last), TP_FIELDS(
    ctf_string(last, last)
    ctf_integer(int, n, n)
    ctf_integer(uint8_t, low, n)
    ctf_float(double, real, real)
    ctf_integer(int16_t, negative, -n)
    ctf_sequence_network(uint16_t, shorts, shorts, uint8_t, count)
    ctf_string(text, text)
    ctf_integer(int, evaluation, evaluations[0]++)
    ctf_array(uint64_t, longs, longs, 2)
    ctf_sequence_text(char, letters, letters, size_t, count + 1)
    ctf_integer(int64_t, end, -1)))
TRACEPOINT_EVENT(given, one, TP_ARGS(const char *, text), TP_FIELDS(
    ctf_string(text, text)))

TRACEPOINT_EVENT(given, absent, TP_ARGS(size_t, count, const char *, text, const char *, bytes),
    TP_FIELDS(
    ctf_integer(int, evaluation, evaluations[2]++)
    ctf_string(text, text)
    ctf_sequence(char, bytes, bytes, uint8_t, count)))
TRACEPOINT_EVENT(given, by_value,
    TP_ARGS(struct label, label, long double, wide, struct pair, pair, float, single, int, a,
            int, b, int, c, int, d, const char *, text), TP_FIELDS(
    ctf_string(paired, pair.text)
    ctf_integer(char, initial, label.text[0])
    ctf_float(double, sum, wide + single + pair.real + a + b + c + d)
    ctf_array_text(char, label, text, 2)))

/* Each order of up to two steps has code of its own. */
#define NUMBERS(x) ctf_integer(int8_t, x##_low, n) ctf_integer(int, x##_n, n)
#define STRING(x) ctf_string(x, x)
#define LIST(x) ctf_sequence(uint8_t, x, x, uint16_t, n % 19)
#define SHAPE(name, ...) TRACEPOINT_EVENT(given, name, \
    TP_ARGS(int, n, const char *, a, const char *, b), \
    TP_FIELDS(ctf_unused(a) ctf_unused(b) __VA_ARGS__))
SHAPE(numbers_string, NUMBERS(a) ctf_integer(int16_t, third, -n) STRING(b))
SHAPE(numbers_list, NUMBERS(a) LIST(b))
SHAPE(string, NUMBERS(a) STRING(b))
SHAPE(string_numbers, STRING(a) NUMBERS(b))
SHAPE(string_string, STRING(a) STRING(b))
SHAPE(string_list, STRING(a) ctf_integer(int, n, n) LIST(b))
SHAPE(list, LIST(a))
SHAPE(list_numbers, LIST(a) ctf_integer(int, n, n))
SHAPE(list_string, LIST(a) STRING(b))
SHAPE(list_list, LIST(a) LIST(b))

/* A later field's expression changes what an earlier field points at. */
TRACEPOINT_EVENT(given, aliased, TP_ARGS(int, n, char *, a, char *, b), TP_FIELDS(
    ctf_string(first, spell(a, n))
    ctf_string(second, spell(b, 1))))
TRACEPOINT_EVENT(given, changed, TP_ARGS(int *, counts), TP_FIELDS(
    ctf_array(int, before, counts, 2)
    ctf_integer(int, after, ++counts[1])))

/* These must be written field by field: the first two always, and the last from n = 3. */
TRACEPOINT_EVENT(given, shared, TP_ARGS(int, n, void *, a, void *, b), TP_FIELDS(
    ctf_integer(int, evaluation, evaluations[1]++)
    ctf_unused(a)
    ctf_unused(b)
    ctf_string(first, spell(scratch, n))
    ctf_string(second, spell(scratch, -n))))
TRACEPOINT_EVENT(given, reused, TP_ARGS(int, n, char *, buffer), TP_FIELDS(
    ctf_string(first, spell(buffer, n))
    ctf_string(second, spell(buffer, -n))))
TRACEPOINT_EVENT(given, fickle, TP_ARGS(int, n, const char *, a, const char *, b), TP_FIELDS(
    ctf_string(first, n < 3 ? a : spell(scratch, n))
    ctf_string(second, n < 3 ? b : spell(scratch, -n))))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
