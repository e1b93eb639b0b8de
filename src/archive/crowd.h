/*
 * Slices that overlap too many others to get a stream. They are cut where another thread's event
 * comes between, so that the parts follow one another and can share one.
 */
#pragma once

#include "archive/slice.h"

typedef void spur_slice_taker(void *context, const struct spur_slice *slice);

/*
 * Empties the queue, of one stream class, and hands over its events and losses in order of time.
 * Events that are not sound become losses.
 */
void spur_crowd_merge(struct spur_slice_queue *crowd, const struct spur_walk_table *table,
                      spur_slice_taker *take, void *context);
