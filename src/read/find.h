/* Finding the folders and files that hold traces. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* A folder that has a metadata file, or an FXT file. */
struct spur_found_folder {
    const char *path;     /* absolute */
    const char *metadata; /* that file's path; NULL for FXT */
    const char *relative; /* to the path given; NULL when it is that path */
    size_t path_index;    /* of the path given */
};

struct spur_found_folders {
    struct spur_found_folder *items; /* the caller frees it, even after a failure */
    size_t count, capacity;
};

/* Lists the traces in and below the paths, each once. It fails if a path leads to none. */
bool spur_find_folders(struct spur_found_folders *found, const char *const *paths,
                       size_t path_count, struct spur_arena *arena, struct spur_error *error);

/* Appends the text of each one's metadata, sound or not, with a newline after it. */
bool spur_find_metadata_text(const char *const *paths, size_t path_count, struct spur_buffer *text,
                             struct spur_error *error);

/* Calls `visit` with each name in a folder that is not hidden, in byte order. */
bool spur_each_name(const char *folder, bool (*visit)(void *context, const char *name),
                    void *context, struct spur_error *error);
