/* A cursor's other uses: filling several batches in turn, and reading a single packet. */
#pragma once

#include "read/event.h"

#define SPUR_CURSOR_MAX_REPORTS 256 /* in a batch */

/* A batch and all that it points to. It belongs to the cursor that made it. */
struct spur_batch_store;

/* The cursor frees it on closing. NULL when out of memory. */
struct spur_batch_store *spur_cursor_add_store(struct spur_cursor *cursor, size_t event_capacity);

/*
 * Like spur_cursor_next(), but the batch lasts until its own store is filled again, so other
 * threads can work on earlier batches meanwhile. It comes back after a bounded amount of work, so
 * the batch may be empty.
 */
enum spur_read_status spur_cursor_fill(struct spur_cursor *cursor, struct spur_batch_store *store,
                                       const struct spur_batch **batch, struct spur_error *error);

struct spur_cursor *spur_cursor_open_packet(const struct spur_reader *reader,
                                            const struct spur_stream *stream, size_t packet,
                                            struct spur_error *error);
