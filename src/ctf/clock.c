#include "ctf/clock.h"

enum {
    NS_PER_SECOND = 1000000000
};

static uint64_t cycles_to_ns(uint64_t cycles, uint64_t frequency)
{
    if (frequency == NS_PER_SECOND)
        return cycles;
    double ns = 1e9 * (double)cycles / (double)frequency;
    return ns < 0x1p64 ? (uint64_t)ns : UINT64_MAX;
}

bool spur_clock_init(struct spur_clock *clock, const struct spur_clock_class *clock_class,
                     int64_t extra_offset_ns)
{
    if (!clock_class) {
        *clock = (struct spur_clock){.direct_below = 1, .frequency = NS_PER_SECOND};
        return true;
    }
    int64_t offset;
    if (__builtin_mul_overflow(clock_class->offset_seconds, NS_PER_SECOND, &offset) ||
        __builtin_add_overflow(
            offset, cycles_to_ns(clock_class->offset_cycles, clock_class->frequency), &offset) ||
        __builtin_add_overflow(offset, extra_offset_ns, &offset) || offset >= SPUR_TIME_MAX)
        return false;
    *clock = (struct spur_clock){.offset_ns = offset, .frequency = clock_class->frequency};
    if (clock->frequency == NS_PER_SECOND)
        clock->direct_below = (uint64_t)SPUR_TIME_MAX - (uint64_t)offset;
    return true;
}

int64_t spur_clock_scale(const struct spur_clock *clock, uint64_t cycles)
{
    int64_t ns;
    if (__builtin_add_overflow(clock->offset_ns, cycles_to_ns(cycles, clock->frequency), &ns) ||
        ns > SPUR_TIME_MAX)
        return SPUR_TIME_MAX;
    return ns;
}
