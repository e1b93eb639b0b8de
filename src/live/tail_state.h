/* The inside of a tail. Private to it. */
#pragma once

#include "archive/live_mark.h"
#include "archive/packet_format.h"
#include "archive/tree.h"
#include "base/arena.h"
#include "base/map.h"
#include "ctf/index_format.h"
#include "live/tail.h"

#include <sys/queue.h>

#define SPUR_TAIL_BATCH 32 /* index entries that are read at once */

/* It is freed when nothing refers to it. */
struct spur_tail_chunk {
    struct spur_tree folder;
    uint64_t number;
    size_t references, file_count; /* the second: those not yet read to their end */
};

/* What a name in a trace's folder held at the last scan. */
struct spur_tail_name {
    uint64_t scan;
    struct timespec changed;
    uint64_t first_begin_ns;     /* tells the files of one name apart; 0 until there is one */
    struct spur_tail_file *file; /* NULL once it has been read to its end */
};

struct spur_tail_folder {
    struct spur_tail_trace trace; /* first, so that it leads here */
    SLIST_ENTRY(spur_tail_folder) link;
    LIST_ENTRY(spur_tail_folder) active_link; /* while `is_active` */
    bool is_active, is_fresh;
    size_t file_count;
    uint64_t quiet_since_ns, quiet_chunk; /* when one of them was last read to its end */

    uint64_t chunk; /* that the names are of */
    struct spur_map names;
    struct spur_arena name_storage;

    struct spur_map state_givers; /* their first chunks, by stream class and process */
    struct spur_map repetitions;  /* by stream class */
    struct spur_arena state_storage;
};

/* It is freed when nothing refers to it. */
struct spur_tail_file {
    struct spur_tail *tail;
    struct spur_tail_chunk *chunk;
    struct spur_tail_folder *folder;
    size_t references;
    int index, data; /* -1 if they are opened for each use */
    bool is_final;
    uint64_t first_begin_ns;

    uint64_t entries_read, next_offset_bytes;
    struct spur_index_entry entries[SPUR_TAIL_BATCH]; /* in this machine's byte order */
    size_t next, count;
    char name[];
};

struct spur_tail {
    struct spur_tail_options options;
    struct spur_follower *follower;
    const char *path;
    bool is_whole; /* the path is the output folder */
    struct spur_live_mark mark;
    uint64_t opened_ns; /* 0 if what was there is skipped */
    uint64_t horizon_ns;

    struct spur_tail_chunk *chunk, *chunk_before; /* either may be NULL */
    uint64_t chunk_number;
    bool is_scan_due, is_chunk_complete;
    uint64_t scan;

    struct spur_arena arena;
    struct spur_map folders_by_path;
    SLIST_HEAD(, spur_tail_folder) folders;
    LIST_HEAD(, spur_tail_folder) active_folders;

    struct spur_tail_file **files;
    size_t file_count, file_capacity, open_files;
};

/* Finds the new files of the current chunk, and notes which have stopped growing. */
bool spur_tail_scan(struct spur_tail *tail, struct spur_error *error);
void spur_tail_forget_names(struct spur_tail_folder *folder);

/* Whether errno says only that the recording has removed or replaced something. */
bool spur_tail_is_gone(void);

void spur_tail_chunk_drop(struct spur_tail_chunk *chunk);

/* NULL leaves errno set. Its first packet's time is 0 if it has none yet. */
struct spur_tail_file *spur_tail_file_open(struct spur_tail *tail, struct spur_tail_folder *folder,
                                           const char *name);
void spur_tail_file_drop(struct spur_tail_file *file);

/* Reads on once its entries are used up, and maybe finds none. False leaves errno set. */
bool spur_tail_file_fill(struct spur_tail_file *file);
bool spur_tail_file_skip_all(struct spur_tail_file *file);

/* Reads bytes of the packet at that offset. False leaves errno set. */
bool spur_tail_file_read(const struct spur_tail_file *file, uint64_t offset_bytes, void *bytes,
                         size_t size);
