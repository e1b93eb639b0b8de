#include "convert/names.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

char *spur_name_identifier(struct spur_arena *arena, const char *prefix, const char *text)
{
    char *name = spur_arena_format(arena, "%s%s", prefix, text);
    for (char *c = name; c && *c; c++)
        if (!isascii(*c) || !isalnum((unsigned char)*c))
            *c = '_';
    return name;
}

const char *spur_name_unique(struct spur_arena *arena, struct spur_map *taken, const char *name)
{
    /* Each name remembers its last number, so that many alike do not take quadratic time. */
    const char *unique = name;
    while (unique && spur_map_get(taken, unique, strlen(unique))) {
        uintptr_t number = (uintptr_t)spur_map_get(taken, name, strlen(name)) + 1;
        unique = spur_map_put(taken, name, strlen(name), (void *)number)
                     ? spur_arena_format(arena, "%s_%zu", name, (size_t)number)
                     : NULL;
    }
    return unique && spur_map_put(taken, unique, strlen(unique), (void *)1) ? unique : NULL;
}
