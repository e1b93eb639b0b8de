/* Runs a filter on an event that is encoded already, and trusts none of its bytes. */
#pragma once

#include "filter/filter.h"
#include "recorder/types.h"

struct spur_stored_event {
    const struct spur_registered_type *type;
    const unsigned char *payload;
    size_t size;
    const struct spur_context_values *contexts;
};

/* An event also passes if the filter reads a field that is never stored. */
bool spur_stored_event_passes(const struct spur_stored_event *event,
                              const struct spur_filter *filter);
