/* Seeded choices for the property tests. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void seed_random(uint64_t seed);
uint64_t random_word(void);
uint64_t below(uint64_t count);
bool one_in(uint64_t count);

/* Of up to that many bits, and often at an edge. */
uint64_t random_bits(unsigned bits);
