/* Part of <spur/trace.h>, and not an interface: the events behind spans, counters and logs. */
#ifndef SPUR_TRACE_BUILTIN_H
#define SPUR_TRACE_BUILTIN_H
#pragma GCC system_header

#include <spur/trace/declare.h>

/* clang-format off */

/* Always inlined, so that a literal name is copied with plain stores. */
#define SPUR__BUILTIN(event, flags, ...) \
    SPUR__DECLARE_EVENT(SPUR__INLINE, spur__builtin_##event, "spur:" #event, SPUR_LEVEL_DEBUG_LINE, flags, \
                        SPUR__LIST(SPUR__EVENT_FIELD, , __VA_ARGS__, ~))

SPUR__BUILTIN(span_begin, 0, (string, name));
SPUR__BUILTIN(span_end, 0, (string, name));
SPUR__BUILTIN(async_begin, 0, (string, name), (u64, id));
SPUR__BUILTIN(async_end, 0, (string, name), (u64, id));
SPUR__BUILTIN(flow_begin, 0, (string, name), (u64, id));
SPUR__BUILTIN(flow_step, 0, (string, name), (u64, id));
SPUR__BUILTIN(flow_end, 0, (string, name), (u64, id));
SPUR__BUILTIN(counter, 0, (string, name), (i64, value));
SPUR__BUILTIN(counter_f64, 0, (string, name), (f64, value));
SPUR__BUILTIN(thread_name, SPUR_TRACEPOINT_STATE, (string, name));

struct spur__span {
    const char *name;
    bool begun;
};

SPUR__INLINE struct spur__span spur__span_begin(bool begun, const char *name)
{
    struct spur__span span = {name, begun};
    if (begun)
        SPUR__EMIT(spur__builtin_span_begin, name);
    return span;
}

SPUR__INLINE void spur__span_end(const struct spur__span *span)
{
    if (span->begun)
        SPUR__EMIT(spur__builtin_span_end, span->name);
}

#define SPUR__SPAN(variable, name) \
    const struct spur__span variable __attribute__((cleanup(spur__span_end), unused)) = \
        SPUR__IS_ON(spur__builtin_span_begin) || SPUR__IS_ON(spur__builtin_span_end) \
            ? spur__span_begin(true, name) : spur__span_begin(false, NULL)

#ifdef SPUR_DISABLE

SPUR__FUNCTION __attribute__((format(printf, 1, 2))) void spur__check_format(const char *format, ...) { (void)format; }
#define SPUR__LOG(stem, level, ...) do { if (0) (void)level, spur__check_format(__VA_ARGS__); } while (0)
#define SPUR__THREAD_NAME(name) SPUR__EMIT(spur__builtin_thread_name, name)

#else

#define SPUR__LEVELS(f) f(EMERG) f(ALERT) f(CRIT) f(ERR) f(WARNING) f(NOTICE) f(INFO) f(DEBUG_SYSTEM) f(DEBUG_PROGRAM) \
    f(DEBUG_PROCESS) f(DEBUG_MODULE) f(DEBUG_UNIT) f(DEBUG_FUNCTION) f(DEBUG_LINE) f(DEBUG)

#define SPUR__LEVEL_LABEL(level) {#level, SPUR_LEVEL_##level, SPUR_LEVEL_##level},
SPUR__DATA struct spur_schema_label spur__enum_spur_level__labels[] = {SPUR__LEVELS(SPUR__LEVEL_LABEL)};
SPUR__DATA struct spur_schema spur__enum_spur_level__schema =
    {"spur_level", NULL, spur__enum_spur_level__labels, SPUR_LEVEL_DEBUG + 1, SPUR_SCHEMA_ENUM, SPUR_SCHEMA_U8, 10};
typedef uint8_t spur__enum_spur_level__t;
typedef struct spur__log_values spur__log__t;
SPUR__DECLARE_FIELDS(spur__log, SPUR__LIST(SPUR__STRUCT_FIELD, , (enum(spur_level), level), (string, file), (u32, line), (string, message), ~))

/* One event class per level, so that --loglevel switches them like any other. */
#define SPUR__LOG_TRACEPOINT(level) SPUR__DECLARE_TRACEPOINT(spur__log_##level, "spur:log", spur__log__fields, 4, SPUR_LEVEL_##level, 0)
SPUR__LEVELS(SPUR__LOG_TRACEPOINT)

#define SPUR__LOG(stem, level, ...) do { if (SPUR__IS_ON(stem)) spur__log(&stem##__tracepoint, __FILE__, __LINE__, __VA_ARGS__); } while (0)

/* One call, so that a C++ temporary lasts through both uses. */
SPUR__INLINE void spur__name_thread(const char *name)
{
    spur__rename_thread(name);
    SPUR__EMIT(spur__builtin_thread_name, name);
}
#define SPUR__THREAD_NAME(name) spur__name_thread(name)

#endif

/* clang-format on */

#endif
