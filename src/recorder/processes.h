/* The pools that share one budget: draining them, and sharing out the memory. */
#pragma once

#include "recorder/budget.h"

/* Set the first two members and zero the rest. */
struct spur_processes {
    const struct spur_budget *budget;
    struct spur_drain *drain;
    struct spur_process **items;
    size_t count, capacity;
    uint32_t overdraft;     /* chunks that writers are stuck in, and others get in their place */
    uint32_t most_held;     /* chunks at once, since someone last reset it */
    bool is_wanting;        /* a writer is short of memory */
    bool is_resting;        /* nothing is held, and the first chunk taken rings the bell */
    uint64_t drained_bytes; /* running total */
};

/* Set the outlet and identity, and zero the rest. `*descriptor` is as for spur_pool_create(). */
bool spur_processes_add(struct spur_processes *processes, struct spur_process *process,
                        int *descriptor, struct spur_error *error);

/* Before a process that goes on tracing is removed: its writers then count what comes too late. */
void spur_processes_give_notice(struct spur_process *process);

/* Takes all that it has committed. The caller then frees it, with spur_process_release(). */
void spur_processes_remove(struct spur_processes *processes, struct spur_process *process);
void spur_process_release(struct spur_process *process);

/* Drains finished chunks and shares out the free ones. When memory is short, open ones go too. */
void spur_processes_drain(struct spur_processes *processes);

/* The same, with every event that is committed and every loss. */
void spur_processes_flush(struct spur_processes *processes);

/* Takes back the pages of those that have written nothing since the last call. Drain next. */
void spur_processes_cool_down(struct spur_processes *processes);

/* Sets `is_resting` if it can be, and returns it. */
bool spur_processes_rest(struct spur_processes *processes);

/* The process that must go because more is stuck than the overdraft covers, or NULL. */
struct spur_process *spur_processes_find_hoarder(const struct spur_processes *processes);
