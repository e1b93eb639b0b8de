#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool spur_array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = *capacity * 2 > needed ? *capacity * 2 : needed;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, grown, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}

void spur_buffer_append(struct spur_buffer *buffer, const void *bytes, size_t size)
{
    if (!SPUR_ARRAY_RESERVE(buffer->bytes, buffer->capacity, buffer->size + size + 1)) {
        buffer->failed = true;
        return;
    }
    if (size)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
}

void spur_buffer_append_text(struct spur_buffer *buffer, const char *text)
{
    spur_buffer_append(buffer, text, strlen(text));
}

void spur_buffer_format(struct spur_buffer *buffer, const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    spur_buffer_append(buffer, text, length);
    free(text);
}

void spur_buffer_release(struct spur_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct spur_buffer){0};
}
