/*
 * Following a recording through its files. While an archive is open, its output folder holds a
 * hidden mark, from before its first trace until a clean close. One mark speaks for all its traces.
 *
 * What is written between two rotations or clears is a chunk. A follower reads the mark, then in
 * the folder of its chunk looks for traces (folders with a `metadata` file), and for each reads the
 * new entries of the files in `index`, and last the metadata. It can count on this:
 *
 * - A packet is whole and final once it has an index entry. Bytes beyond those are not to be read.
 *   The index of the file NAME is index/.NAME.idx while that file may grow, and once that name is
 *   gone, index/NAME.idx. Look in that order. It may end in the middle of an entry.
 * - Every event up to `complete_until_ns` is in such a packet, in this chunk or an earlier one.
 *   Only a thread that was held up in the middle of an event, or retained state, can come later
 *   with an earlier time. Time never steps back within a stream.
 * - Open `metadata` by name each time, as it may be replaced. It always ends on a whole
 *   declaration, and its old text stays in front unless `regenerations` has changed.
 * - A stream is known by the class and instance ids in its packets. It may go on in another file
 *   (CHANNEL_S_N, when files have a size limit) or in the next chunk. Old files may be removed, and
 *   their names used again, also by another stream. CHANNEL_removed is not for followers.
 * - Once `chunk` has moved on, earlier chunks are complete. A trace has the same path in each, and
 *   the same UUID, and the later metadata begins with the earlier. Each chunk repeats the state.
 * - If the writer has died, packets past the index are whole too, and can be read from their heads.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define SPUR_LIVE_MARK_NAME ".spur-live"

enum spur_writer_state {
    SPUR_WRITER_ALIVE,
    SPUR_WRITER_FINISHED, /* all is written */
    SPUR_WRITER_DIED,
};

struct spur_live_mark {
    uint64_t complete_until_ns; /* CLOCK_MONOTONIC, which is also the traces' raw clock */
    uint64_t chunk;             /* the one being written, from 0 */
    uint64_t new_files;         /* changes when there are new traces or stream files to look for */
    uint64_t regenerations;
    uint16_t is_flat;   /* the output folder is the one trace */
    uint16_t is_moving; /* `chunk` is being rotated or cleared just now */
    uint32_t state;     /* enum spur_writer_state */
};

/* ---- The follower's side. One thread at a time for each follower. ---- */

struct spur_follower;

/*
 * Looks for a mark in the folder `path`, or in the output folder that it is a current part of.
 * While the follower is open the writer knows of it, and flushes often. Without a mark, which means
 * that nobody is recording there, this succeeds and sets `*follower` to NULL.
 */
bool spur_follower_open(const char *path, struct spur_follower **follower,
                        struct spur_error *error);
void spur_follower_close(struct spur_follower *follower);

/* Two system calls. It still works after the mark has been removed. */
bool spur_follower_read(struct spur_follower *follower, struct spur_live_mark *mark,
                        struct spur_error *error);

/*
 * Opens the folder that has a chunk's traces in or under it, wherever it is by now. The descriptor
 * stays right through a rotation, and the caller closes it. On failure -1, and errno is ENOENT if
 * the chunk was cleared or taken away, or EAGAIN while it is being moved.
 */
int spur_follower_open_chunk(struct spur_follower *follower, uint64_t chunk);

/* The part of a chunk's folder that `path` named, such as "uid/0/64-bit", or "." for all of it. */
const char *spur_follower_part(const struct spur_follower *follower);

/* ---- The writer's side, which is the archive's. ---- */

/* The writer counts as alive until it closes the descriptor. */
void spur_live_mark_hold(int file);
bool spur_live_mark_has_writer(int file);
bool spur_live_mark_is_followed(int file);

void spur_live_mark_write(int file, const struct spur_live_mark *mark);

/* Says to which path in the output folder a chunk was rotated. */
void spur_live_mark_write_place(int file, uint64_t chunk, const char *path);
