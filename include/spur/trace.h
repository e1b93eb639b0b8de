/*
 * Typed tracepoints for C11 and C++17. Link with `pkg-config --libs spur-trace`, and run the
 * program under `spur record` or beside a daemon. Define SPUR_DISABLE to compile everything out;
 * the program then needs no library.
 *
 * Any thread may emit at any time, also in a signal handler (SPUR_LOG aside) and after fork().
 * Values are copied before the call returns, and errno is kept. Arguments are not evaluated
 * while their event is off.
 *
 * Field type                  Arguments of SPUR_EMIT      Member in SPUR_STRUCT
 *   u8..u64, i8..i64            the value                   an integer of that size
 *   hex(T), oct(T), bin(T)      the same integer, shown in that base
 *   f32, f64, bool, pointer     the value                   that type
 *   string                      const char *, or NULL       char * or char[N]
 *   text, blob                  pointer, bytes              pointer or array, and a count
 *   enum(NAME)                  the value                   an integer or enum, as wide or wider
 *   struct(NAME), variant(NAME) pointer                     the struct, or a pointer to it
 *   array(T, N)                 pointer                     array or pointer
 *   sequence(T)                 pointer, count              array or pointer, and a count
 *   filter_only(T)              as T; --filter sees it, and the trace does not store it
 *
 * Names with a double underscore are private.
 */
#ifndef SPUR_TRACE_H
#define SPUR_TRACE_H
#pragma GCC system_header

#include <spur/trace/builtin.h>
#include <spur/trace/dynamic.h> /* events defined at run time */

/* Declarations stand at file or namespace scope, in a header if you like, with up to 128 items. */

/* SPUR_EVENT(shop, request, (u64, id), (string, path)); declares the event "shop:request". */
#define SPUR_EVENT(provider, ...) SPUR__EVENT(spur__emit_##provider, #provider, 0, ##__VA_ARGS__, ~)

/* SPUR_EVENT_LEVEL(shop, refund, WARNING, (u64, id)); names a level of enum spur_level. */
#define SPUR_EVENT_LEVEL(provider, event, ...) \
    SPUR__EVENT_LEVEL(spur__emit_##provider##__##event, #provider ":" #event, ##__VA_ARGS__, ~)

/*
 * An event that others need to make sense, such as an object's name. It is never overwritten, and
 * is on even with no recorder, because the program keeps it for recordings that start later.
 */
#define SPUR_STATE_EVENT(provider, ...) \
    SPUR__EVENT(spur__emit_##provider, #provider, SPUR_TRACEPOINT_STATE, ##__VA_ARGS__, ~)

/* SPUR_ENUM(status, u16, (OK, 200), (CLIENT_ERROR, 400, 499)); a range includes both ends. */
#define SPUR_ENUM(name, integer_type, ...)                                               \
    SPUR__DECLARE_ENUM(spur__enum_##name, #name, (SPUR__ROW(SPUR__TYPE_##integer_type)), \
                       SPUR__LIST(SPUR__LABEL, , ##__VA_ARGS__, ~))

/*
 * Describes members of an existing C type. A third item names the member that holds a count:
 *   SPUR_STRUCT(route, struct route, (u32, id), (sequence(u16), hops, hop_count));
 */
#define SPUR_STRUCT(name, c_type, ...)                       \
    SPUR__DECLARE_STRUCT(spur__struct_##name, #name, c_type, \
                         SPUR__LIST(SPUR__STRUCT_FIELD, , ##__VA_ARGS__, ~))

/*
 * Describes a tagged union: its tag, then for each option the tag's value, a type and a member.
 *   SPUR_VARIANT(cell, struct cell, (u32, kind), (NUMBER, f64, as.number), (WORD, string,
 * as.word));
 */
#define SPUR_VARIANT(name, c_type, tag, ...)                        \
    SPUR__DECLARE_VARIANT(spur__variant_##name, #name, c_type,      \
                          SPUR__LIST(SPUR__STRUCT_FIELD, , tag, ~), \
                          SPUR__LIST(SPUR__OPTION, , ##__VA_ARGS__, ~))

/* SPUR_EMIT(shop, request, id, path); takes the fields' arguments in order. */
#define SPUR_EMIT(provider, ...) \
    SPUR__EMIT(SPUR__STEM(spur__emit_##provider, ##__VA_ARGS__, ~), SPUR__AFTER_EVENT(__VA_ARGS__))

/* True while the event is on, for arguments that take statements to prepare. */
#define SPUR_ENABLED(provider, event) SPUR__ENABLED(spur__emit_##provider##__##event)

/* A span from here to the end of the enclosing scope. `name` must last that long. */
#define SPUR_SPAN(name) SPUR__SPAN(SPUR__PASTE(spur__span_, __COUNTER__), name)

/* A span that does not follow a scope. It still nests, and ends on the thread that began it. */
#define SPUR_SPAN_BEGIN(name) SPUR__EMIT(spur__builtin_span_begin, name)
#define SPUR_SPAN_END(name) SPUR__EMIT(spur__builtin_span_end, name)

/* A span that may overlap others and end on another thread. Name and id pair the two ends. */
#define SPUR_ASYNC_BEGIN(name, id) SPUR__EMIT(spur__builtin_async_begin, name, id)
#define SPUR_ASYNC_END(name, id) SPUR__EMIT(spur__builtin_async_end, name, id)

/* An arrow through the spans that enclose these calls, on any threads. */
#define SPUR_FLOW_BEGIN(name, id) SPUR__EMIT(spur__builtin_flow_begin, name, id)
#define SPUR_FLOW_STEP(name, id) SPUR__EMIT(spur__builtin_flow_step, name, id)
#define SPUR_FLOW_END(name, id) SPUR__EMIT(spur__builtin_flow_end, name, id)

/* The present value of a counter, as an int64_t or as a double. */
#define SPUR_COUNTER(name, value) SPUR__EMIT(spur__builtin_counter, name, value)
#define SPUR_COUNTER_F64(name, value) SPUR__EMIT(spur__builtin_counter_f64, name, value)

/* SPUR_LOG(WARNING, "%d left", n). It calls vsnprintf(), so keep it out of signal handlers. */
#define SPUR_LOG(level, ...) SPUR__LOG(spur__log_##level, SPUR_LEVEL_##level, __VA_ARGS__)

/*
 * Names the calling thread: in full in the trace, and in 15 bytes for the kernel, as
 * pthread_setname_np() does. It evaluates `name` and acts with or without a recorder.
 */
#define SPUR_THREAD_NAME(name) SPUR__THREAD_NAME(name)

#endif
