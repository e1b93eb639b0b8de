/* Writing a value as JSON, by itself or inside a CSV cell. */
#pragma once

#include "base/digits.h"
#include "export/records/exact_float.h"
#include "export/records/shape.h"

#include <math.h>

/* `bits` is what spur_field_read() gives. */
void spur_json_write_value(struct spur_output *output, enum spur_quoting quoting,
                           const struct spur_shape *shape, uint64_t bits);

/* Two lower-case hexadecimal digits for each byte. */
void spur_write_hex(struct spur_output *output, struct spur_bytes bytes);

/* Moves to what a variant or optional holds, through any number of them. False if that is nothing.
 */
bool spur_shape_follow_choices(const struct spur_shape **shape, uint64_t *bits);

SPUR_INLINE double spur_double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The words that JavaScript's and Python's parsers of numbers take. */
static inline const char *spur_name_of_non_finite(double value)
{
    return isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
}

/* Writes a number or boolean. Returns NULL for any other kind, and for a float that is not finite.
 */
SPUR_INLINE char *spur_write_number(char *out, enum spur_kind kind, uint64_t bits)
{
    if (kind == SPUR_KIND_UNSIGNED || kind == SPUR_KIND_BITS)
        return spur_digits_unsigned(out, bits);
    if (kind == SPUR_KIND_SIGNED)
        return spur_digits_signed(out, (int64_t)bits);
    if (kind == SPUR_KIND_FLOAT && isfinite(spur_double_of(bits)))
        return spur_exact_float(out, spur_double_of(bits));
    return kind == SPUR_KIND_BOOL ? stpcpy(out, bits ? "true" : "false") : NULL;
}
