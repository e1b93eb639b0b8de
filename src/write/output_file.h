/* Files that grow by whole pieces, so that a full disk leaves them readable. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Creates a file that does not exist yet, for appending. -1 leaves errno set. */
int spur_create_appendable(int folder, const char *name);

/* Appends, or cuts the file back to `whole_bytes` and returns false with errno set. */
bool spur_append_whole(int file, const void *bytes, size_t size, uint64_t whole_bytes);
