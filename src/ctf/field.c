#include "ctf/field.h"

static uint64_t load_any(uint64_t position, unsigned bits, bool big_endian)
{
    if ((position & 7) + bits <= 64)
        return big_endian ? spur_load_big(position, bits)
                          : spur_load_little(position, spur_mask_of(bits));
    if (big_endian)
        return spur_load_big(position, bits - 32) << 32 | spur_load_big(position + bits - 32, 32);
    return spur_load_little(position + 32, spur_mask_of(bits - 32)) << 32 |
           spur_load_little(position, UINT32_MAX);
}

static uint64_t reverse_bits(uint64_t value, unsigned bits)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++, value >>= 1)
        reversed = reversed << 1 | (value & 1);
    return reversed;
}

static uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint64_t widen_half(uint64_t half)
{
    uint64_t sign = half >> 15 << 63, exponent = half >> 10 & 31, fraction = half & 1023;
    if (exponent == 0)
        return sign | bits_of((double)fraction * 0x1p-24);
    return sign | (exponent == 31 ? 2047 : exponent - 15 + 1023) << 52 | fraction << 42;
}

static uint64_t widen_single(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return bits_of(number);
}

uint64_t spur_field_number(const struct spur_field *field, uint64_t position)
{
    const struct spur_field_class *number = field->field_class;
    uint64_t value = load_any(position, number->length, number->big_endian);
    if (number->bits_reversed)
        value = reverse_bits(value, number->length);
    if (field->kind == SPUR_KIND_BOOL)
        return value != 0;
    if (field->kind == SPUR_KIND_FLOAT && number->length < 64)
        return number->length == 32 ? widen_single((uint32_t)value) : widen_half(value);
    return spur_field_extend(field, value);
}

bool spur_field_is_chosen(const struct spur_field *field, const struct spur_field *outer,
                          const uint64_t *frame)
{
    const struct spur_field *parent = field->parent;
    if (field == outer)
        return true;
    if (!parent || parent->kind == SPUR_KIND_ARRAY)
        return !outer;
    /* Outermost first: options share slots, so an inner choice means nothing until then. */
    return spur_field_is_chosen(parent, outer, frame) &&
           (parent->kind == SPUR_KIND_STRUCT ||
            spur_field_choice(parent, frame) == (uint64_t)(field - parent->children));
}

bool spur_field_label_applies(const struct spur_field *field, size_t label, uint64_t value)
{
    const struct spur_range_set *set = &field->field_class->mappings[label].values;
    if (field->kind != SPUR_KIND_BITS)
        return spur_range_set_contains(set, value, field->kind == SPUR_KIND_SIGNED);
    for (const struct spur_range *bits = set->ranges; bits < set->ranges + set->count; bits++)
        if (bits->low < 64 &&
            (value & spur_mask_of(bits->high < 63 ? bits->high + 1 : 64)) >> bits->low)
            return true;
    return false;
}

const struct spur_field *spur_field_member(const struct spur_field *field, const char *name,
                                           size_t name_size)
{
    while (field->kind == SPUR_KIND_OPTIONAL)
        field = field->children;
    if (field->kind != SPUR_KIND_STRUCT && field->kind != SPUR_KIND_VARIANT)
        return NULL;
    for (uint32_t i = 0; i < field->shown_count; i++) {
        const char *candidate = field->children[i].name;
        if (strncmp(candidate, name, name_size) == 0 && !candidate[name_size])
            return &field->children[i];
    }
    return NULL;
}
