/* One traced process, and turning the chunks that it has finished into pieces. */
#pragma once

#include "archive/archive.h"
#include "base/buffer.h"
#include "recorder/pool.h"
#include "wire/messages.h"

/* What has been drained from a lane. */
struct spur_lane_progress {
    uint32_t next_sequence;
    uint64_t lost, end_ns;
};

struct spur_process {
    struct spur_pool pool;
    pid_t pid; /* as the recorder sees it */
    struct spur_attach_request identity;
    uint64_t attached_ns;
    struct spur_lane_progress *lanes;
    size_t lane_count, lane_capacity;
};

/* Working memory, shared by all processes. */
struct spur_drain {
    size_t piece_limit; /* bytes; a single large event may exceed it */
    struct spur_finished_chunk *chunks;
    struct spur_chunk_run *runs;
    struct iovec *parts;
    uint32_t *indexes;
};

/* For pools of that many chunks. Release it even after a failure. */
bool spur_drain_reserve(struct spur_drain *drain, size_t chunk_count);

/* Returns the bytes drained. With `is_last`, open chunks and the losses after them go too. */
uint64_t spur_process_drain(struct spur_process *process, struct spur_drain *drain,
                            struct spur_store *store, bool is_last);

/*
 * Takes away every open chunk, and returns whether there was one. The caller must then force a
 * memory barrier on the process before it drains again.
 */
bool spur_process_revoke(struct spur_process *process);

void spur_drain_release(struct spur_drain *drain);
