#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_BLOCK = 1024,
    LARGEST_BLOCK = 256 * 1024
};

struct spur_arena_block {
    struct spur_arena_block *next;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

static struct spur_arena_block *add_block(struct spur_arena *arena, size_t needed)
{
    /* Blocks grow with the arena, so that a small one stays small. */
    size_t capacity = arena->total_bytes < LARGEST_BLOCK ? arena->total_bytes : LARGEST_BLOCK;
    capacity = needed + SMALLEST_BLOCK + capacity;
    struct spur_arena_block *block = calloc(1, sizeof *block + capacity);
    if (!block)
        return NULL;
    block->capacity = capacity;
    block->next = arena->blocks;
    arena->blocks = block;
    return block;
}

void *spur_arena_alloc(struct spur_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);

    struct spur_arena_block *block = arena->blocks;
    if (!block || block->capacity - block->used < size)
        block = add_block(arena, size);
    if (!block)
        return NULL;
    void *memory = block->bytes + block->used;
    block->used += size;
    arena->total_bytes += size;
    return memory;
}

void *spur_arena_copy(struct spur_arena *arena, const void *bytes, size_t size)
{
    void *copy = spur_arena_alloc(arena, size + 1, 1);
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

char *spur_arena_format(struct spur_arena *arena, const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        return NULL;
    char *copy = spur_arena_copy(arena, text, length);
    free(text);
    return copy;
}

void spur_arena_release(struct spur_arena *arena)
{
    while (arena->blocks) {
        struct spur_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->total_bytes = 0;
}
