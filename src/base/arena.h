/* Many small allocations with one lifetime. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include <stddef.h>

struct spur_arena {
    struct spur_arena_block *blocks;
    size_t total_bytes; /* handed out so far, for callers that enforce a limit */
};

/* Zeroed memory for `count` items, aligned for any type. NULL when out of memory. */
void *spur_arena_alloc(struct spur_arena *arena, size_t count, size_t item_size);

/* A copy of `size` bytes with a NUL after them, so it also copies text. */
void *spur_arena_copy(struct spur_arena *arena, const void *bytes, size_t size);

char *spur_arena_format(struct spur_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Frees everything and leaves the arena empty. */
void spur_arena_release(struct spur_arena *arena);

#define SPUR_ARENA_NEW(arena, type, count) ((type *)spur_arena_alloc(arena, count, sizeof(type)))
