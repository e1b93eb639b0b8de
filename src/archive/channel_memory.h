/* What a trace remembers of one channel: its recent history, if it keeps one, and its state. */
#pragma once

#include "archive/catalog.h"
#include "archive/ring.h"

#define SPUR_MOST_STATE_BYTES (UINT64_C(8) << 20)
#define SPUR_LEAST_HISTORY 4096

/* Set the first three members and zero the rest. It must not move in memory. Failure sets errno. */
struct spur_channel_memory {
    uint32_t channel;
    const struct spur_tree *folder; /* NULL, or where it is all kept in files */
    const char *prefix;

    struct spur_ring history;
    struct spur_slice_queue state;
    struct spur_ring state_file; /* all of `state`, and some that it has since forgotten */
    struct spur_slice_head overwritten, unkept, forgotten; /* gaps: two of history, one of state */
};

/* Adds to `*overwritten` the events that it had to give up. */
bool spur_memory_add_history(struct spur_channel_memory *memory, uint64_t capacity,
                             struct spur_slice slice, const struct spur_walk_table *table,
                             uint64_t *overwritten);

/* Beyond the limit, the state of ended processes goes first, and then the oldest. */
bool spur_memory_add_state(struct spur_channel_memory *memory, const struct spur_slice *slice);

/* Its state stays for as long as the history has events from before now. */
void spur_memory_end_process(struct spur_channel_memory *memory, int32_t pid);

/* Drops the state that nothing needs any more. */
void spur_memory_prune(struct spur_channel_memory *memory);

/* The same for a channel that keeps no history. */
void spur_memory_forget_ended(struct spur_channel_memory *memory);

/* Forgets the history, and the state of ended processes. */
bool spur_memory_clear(struct spur_channel_memory *memory);

void spur_memory_release(struct spur_channel_memory *memory);
