/* From a clock's cycles to nanoseconds, with the same digits as Babeltrace. */
#pragma once

#include "ctf/bits.h"
#include "model/trace_class.h"

/* The latest time. What is above it stays free for "never". */
#define SPUR_TIME_MAX (INT64_MAX - 2)

struct spur_clock {
    int64_t offset_ns;
    uint64_t direct_below; /* fewer cycles than this are nanoseconds already, and in range */
    uint64_t frequency;
};

/* `clock_class` is NULL for a stream without time. False when the offset is out of range. */
bool spur_clock_init(struct spur_clock *clock, const struct spur_clock_class *clock_class,
                     int64_t extra_offset_ns);

int64_t spur_clock_scale(const struct spur_clock *clock, uint64_t cycles);

/* A time out of range gives SPUR_TIME_MAX. */
SPUR_INLINE int64_t spur_clock_ns(const struct spur_clock *clock, uint64_t cycles)
{
    if (SPUR_LIKELY(cycles < clock->direct_below))
        return (int64_t)((uint64_t)clock->offset_ns + cycles);
    return spur_clock_scale(clock, cycles);
}

/* The clock after a timestamp that holds only the bits of `mask`, and may have wrapped once. */
SPUR_INLINE uint64_t spur_clock_advance(uint64_t cycles, uint64_t timestamp, uint64_t mask)
{
    return cycles + ((timestamp - cycles) & mask);
}
