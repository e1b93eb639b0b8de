/* A hash map from bytes to a pointer. A zeroed map is empty. Not thread-safe for writers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct spur_map {
    struct spur_map_entry *entries;
};

/* NULL when the key is absent. */
void *spur_map_get(const struct spur_map *map, const void *key, size_t key_size);

/* Copies the key and replaces any earlier value. False when out of memory. */
bool spur_map_put(struct spur_map *map, const void *key, size_t key_size, const void *value);

/* Frees the keys, not the values, and leaves the map empty. */
void spur_map_release(struct spur_map *map);
