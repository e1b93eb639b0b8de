/* Measures the cycle counter against CLOCK_MONOTONIC, and keeps the published scale correct. */
#pragma once

#include "wire/clock.h"
#include "wire/layout.h"

struct spur_timebase {
    struct spur_directory *directory; /* NULL when the counter is not to be used */
    struct spur_clock_pair last;
    uint64_t suspended_ns; /* how long the machine had slept, at `last` */
};

/* Takes a millisecond, for a first scale. */
void spur_timebase_start(struct spur_timebase *timebase, struct spur_directory *directory);

/* Follows the kernel's adjustments to the clock, and its loss of trust in the counter. */
void spur_timebase_update(struct spur_timebase *timebase);
