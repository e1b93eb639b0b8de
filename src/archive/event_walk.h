/* Steps over the events that the tracer stored, and trusts none of their bytes. */
#pragma once

#include "model/trace_class.h"

struct spur_event_walk {
    const struct spur_stream_class *stream_class;
    const unsigned char *next, *end;
    uint64_t ns; /* of the event last stepped over */
};

/* The time of the next event. False at the end, or when its header is unsound. */
bool spur_event_walk_peek(const struct spur_event_walk *walk, uint64_t *ns);

/* False, with the walk unchanged, when the next event is not whole and sound. */
bool spur_event_walk_step(struct spur_event_walk *walk);
