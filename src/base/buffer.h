/* Growing storage: a byte buffer, and arrays of any type. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A zeroed buffer is empty. A failed append sets `failed` for good, so check once at the end. */
struct spur_buffer {
    char *bytes; /* NUL-terminated after any append */
    size_t size, capacity;
    bool failed;
};

void spur_buffer_append(struct spur_buffer *buffer, const void *bytes, size_t size);
void spur_buffer_append_text(struct spur_buffer *buffer, const char *text);
void spur_buffer_format(struct spur_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void spur_buffer_release(struct spur_buffer *buffer);

/*
 * Makes room for `needed` items in the malloc'ed array that `*items` points to. On failure the
 * array is left as it was.
 */
bool spur_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

#define SPUR_ARRAY_RESERVE(items, capacity, needed) \
    spur_array_reserve((void *)&(items), &(capacity), needed, sizeof *(items))

#define SPUR_COUNT_OF(array) (sizeof(array) / sizeof *(array))
