/*
 * Reading numbers at any bit. A position is an address times 8 plus the bit within that byte.
 * Reads take whole words, so every buffer of trace data ends with SPUR_DATA_PADDING spare bytes.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SPUR_DATA_PADDING 64

#define SPUR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SPUR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SPUR_INLINE static inline __attribute__((always_inline))
#define SPUR_OUTLINE __attribute__((noinline))

SPUR_INLINE uint64_t spur_position_of(const void *bytes)
{
    return (uint64_t)(uintptr_t)bytes << 3;
}

SPUR_INLINE const char *spur_bytes_at(uint64_t position)
{
    return (const char *)(uintptr_t)(position >> 3);
}

/* The low `bits` bits, for 1 to 64. */
SPUR_INLINE uint64_t spur_mask_of(uint64_t bits)
{
    return UINT64_MAX >> (64 - bits);
}

SPUR_INLINE uint64_t spur_align(uint64_t bits, uint64_t align_mask)
{
    return (bits + align_mask) & ~align_mask;
}

SPUR_INLINE uint64_t spur_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* These two read a number that lies within eight bytes. */

SPUR_INLINE uint64_t spur_load_little(uint64_t position, uint64_t mask)
{
    return le64toh(spur_load_word(spur_bytes_at(position))) >> (position & 7) & mask;
}

SPUR_INLINE uint64_t spur_load_big(uint64_t position, uint64_t bits)
{
    return be64toh(spur_load_word(spur_bytes_at(position))) << (position & 7) >> (64 - bits);
}

SPUR_INLINE bool spur_fits_in_word(uint64_t bits, uint64_t alignment)
{
    return bits <= 57 || alignment >= 8;
}

/* The bytes before the first NUL among `size`. Traced text is mostly too short to pay for a call.
 */
SPUR_INLINE size_t spur_text_size(const char *text, size_t size)
{
    const uint64_t ones = UINT64_MAX / 255;
    size_t done = 0;
    for (; done < 32; done += 8) {
        uint64_t word = le64toh(spur_load_word(text + done));
        uint64_t zeros = (word - ones) & ~word & ones << 7;
        if (zeros) {
            done += (size_t)__builtin_ctzll(zeros) / 8;
            return done < size ? done : size;
        }
    }
    return size <= done ? size : done + strnlen(text + done, size - done);
}
