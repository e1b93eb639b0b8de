/* Every way of writing a number, against printf. */
#include "support/unit.h"

#include "base/digits.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 200000

#define ASSERT_SAME(call, format, value)                        \
    do {                                                        \
        char out[SPUR_DIGITS_ROOM], expected[SPUR_DIGITS_ROOM]; \
        *(call) = '\0';                                         \
        snprintf(expected, sizeof expected, format, value);     \
        assert_string_equal(out, expected);                     \
    } while (0)

static uint64_t random_bits(void)
{
    static uint64_t state = 1;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void check_integer(uint64_t value)
{
    ASSERT_SAME(spur_digits_unsigned(out, value), "%" PRIu64, value);
    ASSERT_SAME(spur_digits_signed(out, (int64_t)value), "%" PRId64, (int64_t)value);
    ASSERT_SAME(spur_digits_padded(out, value, 12), "%012" PRIu64, value);
    ASSERT_SAME(spur_digits_nine(out, value % 1000000000), "%09" PRIu64, value % 1000000000);
    ASSERT_SAME(spur_digits_hex(out, value), "%" PRIX64, value);
    ASSERT_SAME(spur_digits_octal(out, value), "%" PRIo64, value);
}

static void integers(void **state)
{
    (void)state;
    for (uint64_t ten = 1, i = 0; i < 64; i++, ten *= 10)
        for (uint64_t near = -2; near != 3; near++) {
            check_integer(ten + near);
            check_integer((UINT64_C(1) << i) + near);
        }
    for (int i = 0; i < ROUNDS; i++)
        check_integer(random_bits() >> i % 64);
    ASSERT_SAME(spur_digits_binary(out, 0x105, 8), "%s", "00000101");
}

static void check_real(double value)
{
    ASSERT_SAME(spur_digits_general(out, value), "%g", value);
}

static void check_around(double value)
{
    check_real(nextafter(value, 0));
    check_real(value);
    check_real(-nextafter(value, INFINITY));
}

static double parse(uint64_t digits, int exponent)
{
    char text[64];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
    return strtod(text, NULL);
}

static void reals_at_the_edges(void **state)
{
    (void)state;
    const double edges[] = {0, INFINITY, NAN, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0.5, 100000.5};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        check_around(edges[i]);
    for (int exponent = -330; exponent < 310; exponent++) {
        check_around(parse(1, exponent));
        check_around(parse(9999995, exponent));
    }
    for (int exponent = -1074; exponent < 1024; exponent++)
        check_around(ldexp(1, exponent));
}

static void reals_halfway_between_two_texts(void **state)
{
    (void)state;
    for (int i = 0; i < ROUNDS; i++)
        check_around(parse(10 * (100000 + random_bits() % 900000) + 5, i % 70 - 40));
}

static void reals_at_random(void **state)
{
    (void)state;
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t bits = random_bits();
        double value;
        memcpy(&value, &bits, sizeof value);
        check_real(value);
        check_real((double)(bits >> 40) / (1 << i % 16));
        check_real(i * 0.37);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(reals_at_the_edges),
        cmocka_unit_test(reals_halfway_between_two_texts),
        cmocka_unit_test(reals_at_random),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
