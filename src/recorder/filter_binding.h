/* Resolves a filter's field names against one event, so that the tracer looks up no name. */
#pragma once

#include "filter/filter.h"
#include "recorder/types.h"

static_assert(SPUR_MAX_FILTER_HOPS == SPUR_FILTER_MAX_STEPS + 1, "one per step, and the last");

/* Returns the number of hops, or 0 if the event has no such number or text. */
size_t spur_bind_operand(const struct spur_filter_operand *operand,
                         const struct spur_registered_type *event,
                         struct spur_filter_hop hops[SPUR_MAX_FILTER_HOPS]);
