/* What the user is told when a recording ends. */
#pragma once

#include "archive/archive.h"
#include "recorder/switchboard.h"

struct spur_summary {
    const struct spur_recording_options *options;
    const char *path;
    struct spur_totals totals;
    const struct spur_choice_tally *tally;
    const struct spur_mishaps *mishaps;
    uint64_t joined_count, turned_away_count; /* processes */
    uint64_t oversized_count;                 /* among the dropped events */
    uint64_t largest_event_bytes;
};

void spur_summary_say(const struct spur_summary *summary);
