/*
 * An event with strings or lists is recorded from the filter's stack too (see numbers.h), while
 * each of them is an argument of the tracepoint, and no two are the same one. Those outlast the
 * call; anything else may be a temporary, or a buffer that the next field's expression fills anew.
 * Values are copied after all expressions have run, so none may change an earlier field's value.
 */
#pragma once

#include "lttng/arguments.h"

enum spur_step_kind {
    SPUR_STEP_NUMBERS,
    SPUR_STEP_STRING,
    SPUR_STEP_LIST,
    SPUR_STEP_TEXT,
};

#define SPUR_BLOCK_SIZE 16

/* What a step may store with no check of the room. */
#define SPUR_STEP_SLACK (2 * sizeof(uint64_t) + SPUR_BLOCK_SIZE)

/*
 * The "filter" for such steps. At a pointer that is not the expected argument, it hands this event
 * and all later ones back to the data's plain filter.
 */
__attribute__((visibility("hidden"))) spur_probe_filter *
spur_filter_with_pointers(const struct spur_probe_step *steps);
