/* What the user is told when a recording ends. */
#pragma once

#include "recorder/options.h"

struct spur_summary {
    const struct spur_recording_options *options;
    const char *path;
    struct spur_totals totals;
    const struct spur_registered_type *const *events; /* all that programs offered */
    size_t event_count;
    struct spur_mishaps mishaps;
    uint64_t largest_event_bytes;
};

void spur_summary_say(const struct spur_summary *summary);
