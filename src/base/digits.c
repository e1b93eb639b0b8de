#include "base/digits.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

char *spur_digits_long(char *out, uint64_t value)
{
    out = spur_digits_unsigned(out, value / 100000000);
    spur_digits_store(out, spur_digits_spread((uint32_t)(value % 100000000)));
    return out + 8;
}

char *spur_digits_padded(char *out, uint64_t value, unsigned width)
{
    char digits[SPUR_DIGITS_ROOM];
    size_t size = spur_digits_unsigned(digits, value) - digits;
    size_t zeros = width > size ? width - size : 0;
    memset(out, '0', 20);
    memcpy(out + zeros, digits, 20);
    return out + zeros + size;
}

static void store_eight_hex(char *out, uint32_t value)
{
    uint64_t spread = value;
    spread = (spread | spread << 16) & 0x0000FFFF0000FFFF;
    spread = (spread | spread << 8) & 0x00FF00FF00FF00FF;
    spread = (spread | spread << 4) & 0x0F0F0F0F0F0F0F0F;
    uint64_t letters = (spread + 0x0606060606060606) >> 4 & 0x0101010101010101;
    spread = htobe64(spread + 0x3030303030303030 + letters * ('A' - '0' - 10));
    memcpy(out, &spread, sizeof spread);
}

char *spur_digits_hex(char *out, uint64_t value)
{
    unsigned zeros = (unsigned)__builtin_clzll(value | 1) / 4;
    value <<= 4 * zeros;
    store_eight_hex(out, (uint32_t)(value >> 32));
    store_eight_hex(out + 8, (uint32_t)value);
    return out + 16 - zeros;
}

char *spur_digits_octal(char *out, uint64_t value)
{
    for (int shift = (63 - __builtin_clzll(value | 1)) / 3 * 3; shift >= 0; shift -= 3)
        *out++ = (char)('0' + (value >> shift & 7));
    return out;
}

char *spur_digits_binary(char *out, uint64_t value, unsigned bits)
{
    while (bits--)
        *out++ = (char)('0' + (value >> bits & 1));
    return out;
}

/* The powers of ten that a double holds exactly. */
enum {
    LARGEST_EXACT = 22
};
static const double tens[LARGEST_EXACT + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Each step is off by at most half a unit in the last place, and there are at most 16. */
static double times_ten_to(double value, int power)
{
    for (; power > LARGEST_EXACT; power -= LARGEST_EXACT)
        value *= tens[LARGEST_EXACT];
    for (; power < -LARGEST_EXACT; power += LARGEST_EXACT)
        value /= tens[LARGEST_EXACT];
    return power >= 0 ? value * tens[power] : value / tens[-power];
}

/* Rounds value * 10^power, which lies very near `below` + 1/2. False if that takes more bits. */
static bool break_tie(uint64_t bits, int power, uint32_t *below)
{
    if (power > LARGEST_EXACT || power < -LARGEST_EXACT)
        return false;
    /* Compares 2 * fraction * 2^exponent * 5^power * 2^power with 2 * below + 1, in integers. */
    const uint64_t implied = UINT64_C(1) << 52;
    unsigned __int128 value = (bits & (implied - 1)) | implied, half = 2 * *below + 1;
    for (int i = 0; i < power; i++)
        value *= 5;
    for (int i = 0; i > power; i--)
        half *= 5;
    int shift = (int)(bits >> 52) - 1075 + power + 1;
    if (shift >= 0)
        value <<= shift;
    else
        half <<= -shift;
    *below += value > half || (value == half && *below & 1);
    return true;
}

/* Finds six digits, and the exponent of the first, for a positive normal number. */
static bool round_to_six(double value, uint32_t *digits, int *exponent)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    /* 78913 / 2^18 is log10(2), so this is the exponent or one less. The bias keeps it positive. */
    *exponent = (((int)(bits >> 52) - 1023) * 78913 + (400 << 18)) / (1 << 18) - 400;
    double scaled = times_ten_to(value, 5 - *exponent);
    if (scaled >= 1e6)
        scaled = times_ten_to(value, 5 - ++*exponent);
    *digits = (uint32_t)scaled;
    double excess = scaled - *digits - 0.5;
    if (fabs(excess) > 1e-8)
        *digits += excess > 0;
    else if (!break_tie(bits, 5 - *exponent, digits))
        return false;
    if (*digits == 1000000) {
        *digits = 100000;
        ++*exponent;
    }
    return true;
}

/* Writes `count` digits with a point after the first `whole`, if any come after it. */
static char *store_with_point(char *out, uint64_t spread, int count, int whole)
{
    spur_digits_store(out, spread);
    out[whole] = '.';
    spur_digits_store(out + whole + 1, spread >> 8 * whole);
    return out + (count > whole ? count + 1 : whole);
}

static char *store_six(char *out, uint32_t digits, int exponent)
{
    uint64_t spread = spur_digits_spread(digits) >> 16;
    int count = 8 - __builtin_clzll(spread) / 8;
    if (exponent >= 0 && exponent < 6)
        return store_with_point(out, spread, count, exponent + 1);
    if (exponent < 0 && exponent >= -4) {
        spur_digits_store(out, 0);
        out[1] = '.';
        spur_digits_store(out + 1 - exponent, spread);
        return out + 1 - exponent + count;
    }
    out = store_with_point(out, spread, count, 1);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    unsigned size = exponent < 0 ? -exponent : exponent;
    *out = '0';
    return spur_digits_unsigned(out + (size < 10), size);
}

char *spur_digits_general(char *out, double value)
{
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (value == 0) {
        *out = '0';
        return out + 1;
    }
    if (!isfinite(value))
        return mempcpy(out, isnan(value) ? "nan" : "inf", 3);
    uint32_t digits;
    int exponent;
    if (isnormal(value) && round_to_six(value, &digits, &exponent))
        return store_six(out, digits, exponent);
    return out + snprintf(out, SPUR_DIGITS_ROOM - 1, "%g", value);
}
