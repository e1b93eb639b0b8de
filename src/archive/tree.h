/*
 * All that the archive does to names in the file system. Each call works with the owner's ids
 * alone, and follows no link below the folder. Where no error is passed, failure sets errno.
 */
#pragma once

#include "archive/archive.h"

struct spur_access {
    const struct spur_owner *owner; /* NULL: this process */
    /* Others get no permissions, and only root's and the owner's links lead to a folder. */
    bool is_private;
};

struct spur_tree {
    struct spur_access access;
    char *path;
    int descriptor;
    bool was_created; /* it did not exist, even empty */
};

#define SPUR_NO_TREE ((struct spur_tree){.descriptor = -1})

/* A path below a folder. The names that go into one are limited, so that it fits. */
struct spur_path {
    char text[512];
};
#define SPUR_LONGEST_NAME 200

struct spur_path spur_path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The start of `text`, with '_' for whatever should not be in the name of a file. */
struct spur_path spur_path_name(const char *text);

/* Local time, as in "20250131-235959" and in "20250131T235959+0100". */
struct spur_path spur_path_date(time_t time);
struct spur_path spur_path_zoned_date(time_t time);

/* Makes the folder and its parents, unless they exist. Close it even after a failure. */
bool spur_tree_open(struct spur_tree *folder, struct spur_access access, const char *path,
                    struct spur_error *error);

/* The same for a new folder in `parent`, named as by spur_tree_make_new(). */
bool spur_tree_open_new(struct spur_tree *folder, const struct spur_tree *parent,
                        struct spur_path name, struct spur_error *error);

/* For the caller to free. NULL when out of memory. */
char *spur_tree_full_path(const struct spur_tree *folder, const char *path);

/* With `undo`, removes it if it was created and is empty. */
void spur_tree_close(struct spur_tree *folder, bool undo);

/* Whether its file system has room for some more files and packets. */
bool spur_tree_has_space(const struct spur_tree *folder);

/* Fails unless it is empty. */
bool spur_tree_check_empty(const struct spur_tree *folder, struct spur_error *error);

/* "cannot VERB 'FOLDER/PATH'", and the text of errno. Returns false. */
bool spur_tree_error(const struct spur_tree *folder, const char *verb, const char *path,
                     struct spur_error *error);

/* Makes parents too. Fails with EEXIST if it is there. */
bool spur_tree_make(const struct spur_tree *folder, const char *path);

/* The same, but adds "-2", "-3" and so on to `path` until it is new. */
bool spur_tree_make_new(const struct spur_tree *folder, struct spur_path *path);

/* Like openat(), and never waits. With O_CREAT it makes missing parents. */
int spur_tree_open_file(const struct spur_tree *folder, const char *path, int flags);

bool spur_tree_move(const struct spur_tree *folder, const char *from, const char *to);
bool spur_tree_link(const struct spur_tree *folder, const char *from, const char *to);

/* A file, or a folder with all that is in it. What is not there counts as removed. */
bool spur_tree_remove(const struct spur_tree *folder, const char *path);
bool spur_tree_remove_empty(const struct spur_tree *folder, const char *path);

/* Removes all that is in it. */
void spur_tree_empty(const struct spur_tree *folder);
