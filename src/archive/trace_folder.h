/* A new trace's folder, and its metadata file. */
#pragma once

#include "ctf/generate.h"

#include <sys/uio.h>

struct spur_trace_folder {
    char *path;
    int descriptor, metadata;
    bool was_created; /* it did not exist, even empty */
    uint64_t metadata_size;
    struct spur_class_walk walk;
};

/*
 * Makes the folder and its parents, or takes it if it is empty; never one that holds anything.
 * A NULL `path` picks a new name. Close it even after a failure.
 */
bool spur_trace_folder_create(struct spur_trace_folder *folder, const char *path,
                              struct spur_error *error);

/* Appends the classes that the file lacks: all of them, or on failure none. */
bool spur_trace_folder_update_metadata(struct spur_trace_folder *folder,
                                       const struct spur_trace_class *trace_class, int ctf_version,
                                       struct spur_error *error);

/* Undoes spur_trace_folder_create(), before any stream is written. */
void spur_trace_folder_remove(struct spur_trace_folder *folder);
void spur_trace_folder_close(struct spur_trace_folder *folder);

/*
 * Writes a head and more parts at the end of a file of `*size` bytes, and adds to that. On failure
 * the file is cut back, and errno says why.
 */
bool spur_append_whole(int file, uint64_t *size, struct iovec head, const struct iovec *parts,
                       size_t part_count);
