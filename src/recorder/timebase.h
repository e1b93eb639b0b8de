/* Measures the cycle counter against CLOCK_MONOTONIC, and keeps its scale correct. */
#pragma once

#include "wire/clock.h"

struct spur_timebase {
    bool is_used;
    uint64_t scale; /* as a beacon has it */
    struct spur_clock_pair last;
    uint64_t suspended_ns; /* how long the machine had slept, at `last` */
};

/* Takes a millisecond, for a first scale. */
void spur_timebase_start(struct spur_timebase *timebase);

/* Follows the kernel's adjustments to the clock, and its loss of trust in the counter. */
void spur_timebase_update(struct spur_timebase *timebase);
