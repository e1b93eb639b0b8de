/* Dealing events and reports out to the pieces of a target. An output that is not split has one. */
#pragma once

#include "base/arena.h"
#include "convert/job.h"

#include <inttypes.h>

/* For printf, given a folder, a number from 1 and an ending. */
#define SPUR_PIECE_PATH "%s/%05" PRIu64 "%s"

/* Zero it and set the first four. */
struct spur_pieces {
    const struct spur_convert_job *job;
    struct spur_target *target;
    const char *path, *ending; /* of the output, and of the names of pieces in it */

    uint64_t count;
    bool has_passed_events;
    int64_t begin_ns, latest_ns; /* of the open piece */

    /* A piece begins with an event, so earlier reports wait for one. */
    struct spur_report *waiting;
    size_t waiting_count, waiting_capacity;
    struct spur_arena messages;
};

bool spur_pieces_pass(struct spur_pieces *pieces, const struct spur_event *const *events,
                      size_t count, struct spur_error *error);

/* The first event does this by itself. */
bool spur_pieces_start(struct spur_pieces *pieces, int64_t first_ns, struct spur_error *error);

bool spur_pieces_write(struct spur_pieces *pieces, const struct spur_event *const *events,
                       size_t count, struct spur_error *error);
bool spur_pieces_report(struct spur_pieces *pieces, const struct spur_report *report,
                        struct spur_error *error);
bool spur_pieces_finish(struct spur_pieces *pieces, struct spur_error *error);
void spur_pieces_release(struct spur_pieces *pieces);
