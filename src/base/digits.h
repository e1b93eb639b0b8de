/*
 * Numbers as text, without printf. Each function writes at `out` and returns the end of the text.
 * It adds no NUL, and may scribble on all of SPUR_DIGITS_ROOM bytes from `out`.
 */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define SPUR_DIGITS_ROOM 72

/* The eight digits of a number below 10^8, one to a byte, the first in the lowest. */
static inline uint64_t spur_digits_spread(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

static inline void spur_digits_store(char *out, uint64_t spread)
{
    spread = htole64(spread | 0x3030303030303030);
    memcpy(out, &spread, sizeof spread);
}

/* "%09u" of a number below 10^9. */
static inline char *spur_digits_nine(char *out, uint32_t value)
{
    *out = (char)('0' + value / 100000000);
    spur_digits_store(out + 1, spur_digits_spread(value % 100000000));
    return out + 9;
}

char *spur_digits_long(char *out, uint64_t value);

static inline char *spur_digits_unsigned(char *out, uint64_t value)
{
    if (value >= 100000000)
        return spur_digits_long(out, value);
    uint64_t spread = spur_digits_spread((uint32_t)value);
    unsigned zeros = (unsigned)__builtin_ctzll(spread | UINT64_C(1) << 56) / 8;
    spur_digits_store(out, spread >> 8 * zeros);
    return out + 8 - zeros;
}

static inline char *spur_digits_signed(char *out, int64_t value)
{
    *out = '-';
    return spur_digits_unsigned(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* With zeros in front, up to `width` digits, which is at most 20. */
char *spur_digits_padded(char *out, uint64_t value, unsigned width);

/* "%lX" and "%lo". */
char *spur_digits_hex(char *out, uint64_t value);
char *spur_digits_octal(char *out, uint64_t value);

/* Exactly the low `bits` bits. */
char *spur_digits_binary(char *out, uint64_t value, unsigned bits);

/* The same text as "%g" in the C locale. */
char *spur_digits_general(char *out, double value);
