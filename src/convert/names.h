/* Making up names for fields, files and folders. Each returns NULL when out of memory. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

/* The prefix, and the text with underscores in place of what an identifier cannot hold. */
char *spur_name_identifier(struct spur_arena *arena, const char *prefix, const char *text);

/* The name, with a number after it if it is among `taken`, to which it is added. Passes NULL on. */
const char *spur_name_unique(struct spur_arena *arena, struct spur_map *taken, const char *name);
