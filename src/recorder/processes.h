/* All the processes of a recording: their arrival, their share of the memory, and their end. */
#pragma once

#include "recorder/budget.h"
#include "recorder/options.h"

/* Set the first three members, zero the rest, and reserve `drain`. */
struct spur_processes {
    const struct spur_budget *budget;
    struct spur_store *store;
    spur_say *say;
    struct spur_drain drain;
    struct spur_process **items;
    size_t count, capacity;
    uint64_t joined_count, oversized_count;
    uint64_t progress_ns; /* when a chunk was last drained, or nobody was short of one */
    uint32_t overdraft;
};

/* The caller sends `*descriptor` to the process, and closes it. */
bool spur_processes_add(struct spur_processes *processes, pid_t pid,
                        const struct spur_attach_request *identity, int *descriptor,
                        struct spur_error *error);

/*
 * Drains finished chunks and shares out the free ones. With `take_open`, or when memory is short,
 * open chunks go too. Returns true if some writer is still short of memory.
 */
bool spur_processes_drain(struct spur_processes *processes, bool take_open);

/* Takes all that is committed from the processes that have ended, or from all of them. */
void spur_processes_retire(struct spur_processes *processes, bool all);

void spur_processes_release(struct spur_processes *processes);
