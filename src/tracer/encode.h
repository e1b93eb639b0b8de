/*
 * Stores an event's fields by walking its schema. The result is the same bytes as those of the
 * code that the macros generate, but it can span chunks. Async-signal-safe.
 */
#pragma once

#include "wire/layout.h"

#include <spur/trace/runtime.h>

/* Where bytes go. With no `at`, they are only counted. */
struct spur_sink {
    unsigned char *at, *chunk_end;
    uint64_t room; /* in this chunk and those linked after it */
    const struct spur_pool_view *pool;
    uint32_t chunk_index;
};

/* Each of these returns false when the room runs out. */
bool spur_sink_put(struct spur_sink *sink, const void *bytes, size_t size);
bool spur_encode_event(struct spur_sink *sink, const struct spur_tracepoint *tracepoint,
                       const void *values);
