/* The recorder's side of the directory: chooses events, and sets their switches and filters. */
#pragma once

#include "recorder/options.h"
#include "recorder/registry.h"

/* How far events got through the choice, to explain an empty trace. */
struct spur_choice_tally {
    uint32_t offered, named, at_level, on;
    struct spur_buffer sample_names; /* of the first few offered */
    bool *pattern_matched;           /* per -e pattern */
    bool *operand_found;             /* per filter operand, in any event at its level */
};

struct spur_switchboard {
    const struct spur_recording_options *options;
    struct spur_store *store;
    struct spur_directory *directory;
    uint32_t size, used;
    int descriptor;
    uint32_t program_offset;
    uint32_t *switches; /* offsets */
    size_t switch_count, switch_capacity;
    struct spur_choice_tally tally;
};

/* Close it even after a failure. */
bool spur_switchboard_open(struct spur_switchboard *board,
                           const struct spur_recording_options *options, struct spur_store *store,
                           struct spur_error *error);
void spur_switchboard_close(struct spur_switchboard *board);

/* Records the event if the options choose it. Returns its switch's offset, or 0 if it has none. */
uint32_t spur_switchboard_add(struct spur_switchboard *board, struct spur_registry *registry,
                              const struct spur_registered_type *event);

void spur_switchboard_turn_all_off(struct spur_switchboard *board);
