/* Part of <spur/trace.h>: plain functions that define and emit events, for other languages. */
#ifndef SPUR_TRACE_DYNAMIC_H
#define SPUR_TRACE_DYNAMIC_H
#pragma GCC system_header

#include <spur/trace/runtime.h>

#ifndef SPUR_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Defines the event `name` ("provider:event"). `flags` is 0 or SPUR_TRACEPOINT_STATE. The name,
 * the fields and all they point to are borrowed until spur_tracepoint_destroy(). Returns NULL
 * only when out of memory: an unsound definition stays off, and the recorder says why.
 * Thread-safe, but not for signal handlers.
 */
SPUR__API struct spur_tracepoint *spur_tracepoint_define(const char *name, enum spur_level level,
                                                         unsigned flags,
                                                         const struct spur_schema_field *fields,
                                                         uint32_t field_count);

/* No other thread may be using it. This and the next two accept NULL. */
SPUR__API void spur_tracepoint_destroy(struct spur_tracepoint *tracepoint);

/* These two are safe in any thread and in signal handlers. Field offsets count from `values`. */
SPUR__API bool spur_tracepoint_is_enabled(const struct spur_tracepoint *tracepoint);
SPUR__API void spur_tracepoint_emit(const struct spur_tracepoint *tracepoint, const void *values);

#ifdef __cplusplus
}
#endif

#else

SPUR__INLINE struct spur_tracepoint *spur_tracepoint_define(const char *name, enum spur_level level,
                                                            unsigned flags,
                                                            const struct spur_schema_field *fields,
                                                            uint32_t field_count)
{
    static struct spur_tracepoint off;
    return &off;
}

SPUR__INLINE void spur_tracepoint_destroy(struct spur_tracepoint *tracepoint)
{
}

SPUR__INLINE bool spur_tracepoint_is_enabled(const struct spur_tracepoint *tracepoint)
{
    return false;
}

SPUR__INLINE void spur_tracepoint_emit(const struct spur_tracepoint *tracepoint, const void *values)
{
}

#endif

#endif
