/* Taking chunks from the pool, and waiting for them. Async-signal-safe. */
#pragma once

#include "tracer/writer.h"

/*
 * Ends the held writer's chunk and starts another, which spans `extent` linked chunks from index
 * `*first`. False when that many are not free.
 */
bool spur_chunk_start(const struct spur_hold *hold, uint32_t extent, uint32_t *first);

/* One event's wait. Zeroed before its first spur_chunks_await(). */
struct spur_wait {
    uint64_t began_ns;
    uint64_t since_ns; /* when the recorder was last seen to free chunks */
    uint32_t refills;
};

/*
 * Waits a moment for `extent` free chunks, with the writer let go. False means that the policy
 * is not to wait, or not any longer, and the event is lost.
 */
bool spur_chunks_await(const struct spur_hold *hold, uint32_t extent, struct spur_wait *wait);
