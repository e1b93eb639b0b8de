#include "write/random.h"

static uint64_t state;

void seed_random(uint64_t seed)
{
    state = seed;
}

uint64_t random_word(void)
{
    uint64_t mixed = state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
}

uint64_t below(uint64_t count)
{
    return random_word() % count;
}

bool one_in(uint64_t count)
{
    return below(count) == 0;
}

uint64_t random_bits(unsigned bits)
{
    uint64_t mask = UINT64_MAX >> (64 - bits);
    const uint64_t edges[] = {0, mask, mask / 2, mask / 2 + 1};
    if (one_in(3))
        return edges[below(4)];
    unsigned dropped = one_in(2) ? below(bits) : 0;
    return (random_word() & mask) >> dropped;
}
