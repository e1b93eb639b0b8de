#include "export/records/exact_float.h"

#include "base/digits.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 wide;

/* The value is digits / 10^places. */
struct decimal {
    uint64_t digits;
    int places;
};

static wide five_to(int power)
{
    wide result = 1;
    for (uint64_t square = 5; power; power >>= 1, square *= square)
        if (power & 1)
            result *= square;
    return result;
}

/* For values from 1e-5 to below 1e15, where 128 bits hold every step exactly. */
static struct decimal find_digits(double value)
{
    const uint64_t implied = UINT64_C(1) << 52;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t fraction = (bits & (implied - 1)) | implied;
    int exponent = (int)(bits >> 52) - 1023;

    /* 1233 / 4096 is log10(2): this many places give 15 digits, or else 16. */
    int places = 14 - ((exponent * 1233 + (8 << 12)) / 4096 - 8);
    wide ulp = five_to(places);
    if (fraction * ulp >> (52 - exponent - places) >= 1000000000000000) {
        places--;
        ulp /= 5;
    }
    for (int count = 15;; count++, places++, ulp *= 5) {
        /* value * 10^places is scaled / 2^shift, and the next double is `ulp` further on. */
        int shift = 52 - exponent - places;
        wide scaled = fraction * ulp, half = (wide)1 << (shift - 1);
        wide rounded = (scaled + half - 1 + (scaled >> shift & 1)) >> shift,
             back = rounded << shift;
        /* Below a power of two, doubles are twice as close together. */
        wide miss =
            back > scaled ? 2 * (back - scaled) : (fraction == implied ? 4 : 2) * (scaled - back);
        if (miss < ulp || count == 17)
            return (struct decimal){(uint64_t)rounded, places};
    }
}

static char *write_decimal(char *out, struct decimal decimal)
{
    char digits[2 * SPUR_DIGITS_ROOM], *first = digits + 32;
    memset(digits, '0', 32);
    char *end = spur_digits_unsigned(first, decimal.digits), *point = end - decimal.places;
    if (first >= point)
        first = point - 1;
    *end = '0';
    while (end > point && end[-1] == '0')
        end--;
    memcpy(out, first, 16);
    out += point - first;
    *out++ = '.';
    memcpy(out, point, 24);
    return out + (end > point ? end - point : 1);
}

static char *write_with_printf(char *out, double value)
{
    int length = 0;
    for (int precision = 14; precision <= 16; precision++) {
        length = snprintf(out, SPUR_DIGITS_ROOM - 1, "%.*e", precision, value);
        if (strtod(out, NULL) == value)
            break;
    }
    char *mark = strchr(out, 'e'), *end = mark;
    while (end[-1] == '0')
        end--;
    end -= end[-1] == '.';
    size_t tail = out + length - mark;
    return (char *)memmove(end, mark, tail) + tail;
}

char *spur_exact_float(char *out, double value)
{
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (value == 0)
        return mempcpy(out, "0.0", 3);
    return value >= 1e-5 && value < 1e15 ? write_decimal(out, find_digits(value))
                                         : write_with_printf(out, value);
}
