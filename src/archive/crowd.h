/*
 * Pieces that overlap too many others to get a stream. They are cut where another thread's event
 * comes between, so that the parts follow one another and can share one.
 */
#pragma once

#include "archive/piece.h"
#include "model/trace_class.h"

typedef void spur_piece_taker(void *context, const struct spur_piece *piece);

/* Empties the queue, and hands over its events and losses in order of time. */
void spur_crowd_merge(struct spur_piece_queue *crowd, const struct spur_trace_class *trace_class,
                      spur_piece_taker *take, void *context);
