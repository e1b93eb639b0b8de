/*
 * The recorder's side of one process's pool: which chunks are free, which the process holds, and
 * which it may not use. It keeps its own lists, so a process that scribbles cannot mislead it.
 */
#pragma once

#include "base/error.h"
#include "wire/layout.h"

struct spur_held_chunk {
    uint32_t index;
    uint32_t asked_ms; /* when the recorder first wanted it back, or 0 */
    bool is_revoked;
    bool is_gone; /* drained; the entry is yet to be removed */
};

struct spur_chunk_state {
    bool is_free;
    bool is_warm; /* it has pages */
};

struct spur_pool {
    struct spur_pool_view view;
    uint32_t tag;
    bool is_corrupt;
    bool is_file;
    int64_t huge_page_loss_ns; /* against small pages, since the pool was last quiet */

    uint32_t *free; /* a copy of the shared stack, bottom first */
    uint32_t free_count;
    struct spur_held_chunk *held; /* in the order that they were taken */
    uint32_t held_count;
    uint32_t *withdrawn; /* granted once, and taken back */
    uint32_t withdrawn_count, never_granted;
    struct spur_chunk_state *states; /* one per chunk */
    uint32_t granted;                /* free and held: what counts against the cap */
};

/*
 * Grants nothing yet. `*descriptor` is a file of the pool's size, or -1 to have memory made; the
 * caller closes it either way. The pool must not move.
 */
bool spur_pool_create(struct spur_pool *pool, const struct spur_pool_geometry *geometry,
                      int *descriptor, struct spur_error *error);

/* Frees the memory even if some process still maps it. */
void spur_pool_destroy(struct spur_pool *pool);

/* Moves the chunks that writers have taken from `free` to `held`. */
void spur_pool_sync(struct spur_pool *pool);

/* Frees drained chunks, on top, where they are used again while still in the cache. */
void spur_pool_recycle(struct spur_pool *pool, const uint32_t *indexes, uint32_t count);

/* These two work at the bottom of the stack, and return how many chunks they moved. */
uint32_t spur_pool_grant(struct spur_pool *pool, uint32_t count);
uint32_t spur_pool_withdraw(struct spur_pool *pool, uint32_t count);

/* Gives the pages of its free chunks back to the system. */
void spur_pool_cool_down(struct spur_pool *pool);

/* How many free chunks a writer is asking for; 0 if none is. */
uint32_t spur_pool_wanted(const struct spur_pool *pool);

/* Clears a request that is met, and says when writers should ring next: soon, or with their next
 * chunk. */
void spur_pool_rearm(struct spur_pool *pool, bool at_once);

/* Tells its writers to leave it. */
void spur_pool_dismiss(struct spur_pool *pool);

uint32_t spur_pool_lanes_used(const struct spur_pool *pool);

/* What it takes besides its chunks, in both processes. */
uint64_t spur_pool_overhead_bytes(const struct spur_pool *pool);
