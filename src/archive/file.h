/*
 * A file that the archive has made. All of them together hold a bounded number of descriptors: the
 * one longest unused is closed, and opened again when it is needed. Failure sets errno.
 */
#pragma once

#include "archive/tree.h"

#include <sys/queue.h>

/* Linux looks for SIGKILL between the pages of a write, so one that stays in a page is atomic. */
#define SPUR_WRITE_UNIT 4096

/* A zeroed file is none. It must not be moved in memory. */
struct spur_file {
    const struct spur_tree *folder;
    char *path;
    bool is_open;
    int descriptor;
    dev_t device;
    ino_t inode;
    TAILQ_ENTRY(spur_file) use;
};

/* Never takes over a file that exists. */
bool spur_file_create(struct spur_file *file, const struct spur_tree *folder, const char *path);

/* Gives `path` these contents in one step, whether or not it exists. On failure it is as it was. */
bool spur_file_replace(struct spur_file *file, const struct spur_tree *folder, const char *path,
                       const void *bytes, size_t size);

/* Good until the next call for another file. -1 if the name has come to mean something else. */
int spur_file_descriptor(struct spur_file *file);

/* Whether it has been removed, or was closed and is no longer under its name. */
bool spur_file_is_gone(struct spur_file *file);

/* Uses up `parts`. */
bool spur_file_write_parts(struct spur_file *file, uint64_t offset, struct iovec *parts, int count);
bool spur_file_write(struct spur_file *file, uint64_t offset, const void *bytes, size_t size);
bool spur_file_resize(struct spur_file *file, uint64_t size);

/* Writes at `*size`, which is the file's, and adds to that. On failure the file is cut back. */
bool spur_file_append(struct spur_file *file, uint64_t *size, const void *bytes, size_t count);

/* Gives up its descriptor for now. */
void spur_file_rest(struct spur_file *file);

/* Both leave it zeroed. */
void spur_file_close(struct spur_file *file);
void spur_file_remove(struct spur_file *file);
