/* Makes traces from what a recording left under its `shm_path`. */
#pragma once

#include "archive/archive.h"

struct spur_recovery {
    uint64_t trace_count, event_count, lost_count;
    bool found_damage; /* the voice has said where; all that could be read is in the traces */
};

/* `output` must be new or empty. Trusts no byte under `shm_path`, and changes none. */
bool spur_recover(const char *shm_path, const char *output, struct spur_voice voice,
                  struct spur_recovery *recovery, struct spur_error *error);
