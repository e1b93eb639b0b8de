/* A piece is a packet that has no stream yet: events of one thread, in order. */
#pragma once

#include "wire/layout.h"

#include <stdbool.h>
#include <sys/uio.h>

/* How far a lane of a pool file is drained once the piece is taken. Recovery goes on from there. */
struct spur_piece_origin {
    struct spur_pool_file *file; /* NULL if the pool is no file, and the rest is then unused */
    uint32_t lane, next_sequence;
    uint64_t lost; /* the lane's running total, as far as pieces have counted it */
};

struct spur_piece {
    uint32_t channel;
    bool is_state;
    int32_t pid, tid;
    char thread_name[SPUR_THREAD_NAME_SIZE];
    uint64_t begin_ns, end_ns; /* they cover its losses too */
    uint64_t event_count, lost_count;
    const struct iovec *parts; /* borrowed */
    size_t part_count, size;
    struct spur_piece_origin origin;
};

static inline uint32_t spur_class_id_of(uint32_t channel, bool is_state)
{
    return 2 * channel + is_state;
}
