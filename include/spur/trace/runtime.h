/*
 * Part of <spur/trace.h>, and not an interface: what the macros call. Programs carry this code
 * inside them, so the library keeps these symbols and layouts for good.
 */
#ifndef SPUR_TRACE_RUNTIME_H
#define SPUR_TRACE_RUNTIME_H
#pragma GCC system_header

#include <spur/trace/gate.h>
#include <spur/trace/schema.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if __has_attribute(noplt)
#define SPUR__API __attribute__((visibility("default"), nothrow, noplt))
#else
#define SPUR__API __attribute__((visibility("default"), nothrow))
#endif
#define SPUR__INLINE static inline __attribute__((always_inline, unused, no_instrument_function))

/* Aligned, so that the linker lays a module's tracepoints out as an array. */
struct __attribute__((aligned(32))) spur_tracepoint {
    const uint32_t *enable; /* not zero while the event is on; recorders write it */
    const char *name;
    const struct spur_schema_field *fields;
    uint32_t field_count;
    uint8_t level, flags;
};

/* The tracepoints of one executable or shared object. */
struct spur__module {
    struct spur_tracepoint *first, *end;
    uint32_t *gates;
    uintptr_t users; /* source files that have loaded it */
};

/* Where an event's fields go. */
struct spur__room {
    unsigned char *at, *end;
};

SPUR__API void spur__module_load(struct spur__module *module);
SPUR__API void spur__module_unload(struct spur__module *module);

/* Starts an event. Both pointers are NULL when it must go through spur__emit() instead. */
SPUR__API struct spur__room spur__begin(const struct spur_tracepoint *tracepoint);
SPUR__API void spur__commit(unsigned char *at, unsigned char *end);

/* Gives up the event begun in the room that ends at `end`, if any, and emits it from its schema. */
SPUR__API void spur__emit(const struct spur_tracepoint *tracepoint, const void *values,
                          unsigned char *end);

/* Copies at most `limit` bytes and a NUL. Returns the next position, or NULL if it does not fit. */
SPUR__API unsigned char *spur__copy_string(unsigned char *at, const unsigned char *end,
                                           const char *text, size_t limit);

SPUR__API __attribute__((format(printf, 4, 5))) void
spur__log(const struct spur_tracepoint *tracepoint, const char *file, uint32_t line,
          const char *format, ...);

/* Sets the kernel's name for the thread, which packets carry from then on. */
SPUR__API void spur__rename_thread(const char *name);

struct spur__log_values {
    const char *file, *message;
    uint32_t line;
    uint8_t level;
};

#ifdef __cplusplus
}
#endif

/* Each of these returns false when the value needs spur__emit(): no room, or a NULL pointer. */

SPUR__INLINE bool spur__put_bytes(struct spur__room *room, const void *bytes, size_t size)
{
    if (__builtin_expect(size > (size_t)(room->end - room->at), 0))
        return false;
    __builtin_memcpy(room->at, bytes, size);
    room->at += size;
    return true;
}

SPUR__INLINE bool spur__put_numbers(struct spur__room *room, const void *numbers, size_t count,
                                    size_t size)
{
    return !count || (count <= UINT32_MAX / 8 && spur__put_bytes(room, numbers, count * size));
}

SPUR__INLINE bool spur__put_string(struct spur__room *room, const char *text, size_t limit)
{
    if (limit == SIZE_MAX && text && __builtin_constant_p(__builtin_strlen(text)))
        return spur__put_bytes(room, text, __builtin_strlen(text) + 1);
    room->at = spur__copy_string(room->at, room->end, text, limit);
    return room->at != NULL;
}

#endif
