#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct spur_map_entry {
    UT_hash_handle hh;
    const void *value;
    unsigned char key[];
};

static struct spur_map_entry *find(const struct spur_map *map, const void *key, size_t key_size)
{
    struct spur_map_entry *entry;
    HASH_FIND(hh, map->entries, key, key_size, entry);
    return entry;
}

void *spur_map_get(const struct spur_map *map, const void *key, size_t key_size)
{
    const struct spur_map_entry *entry = find(map, key, key_size);
    return entry ? (void *)entry->value : NULL;
}

bool spur_map_put(struct spur_map *map, const void *key, size_t key_size, const void *value)
{
    struct spur_map_entry *entry = find(map, key, key_size);
    if (!entry) {
        entry = calloc(1, sizeof *entry + key_size);
        if (!entry)
            return false;
        memcpy(entry->key, key, key_size);
        HASH_ADD_KEYPTR(hh, map->entries, entry->key, key_size, entry);
        if (!entry->hh.tbl) {
            free(entry);
            return false;
        }
    }
    entry->value = value;
    return true;
}

void spur_map_release(struct spur_map *map)
{
    struct spur_map_entry *entry = map->entries;
    HASH_CLEAR(hh, map->entries);
    while (entry) {
        struct spur_map_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}
