#include "write/field_rules.h"

#include "ctf/bits.h"
#include "ctf/metadata.h"

#define KIND(name) (1u << SPUR_KIND_##name)

enum {
    INTEGERS = KIND(UNSIGNED) | KIND(SIGNED),
    NUMBERS = INTEGERS | KIND(FLOAT) | KIND(BOOL) | KIND(BITS),
    SIZED = KIND(STRING) | KIND(BLOB) | KIND(ARRAY),
    CHOICES = KIND(OPTIONAL) | KIND(VARIANT),
    COMPOUNDS = CHOICES | KIND(STRUCT) | KIND(ARRAY),
    WIDE = SPUR_CTF_UTF16 | SPUR_CTF_UTF32,
};

static bool is_among(const struct spur_ctf_field *given, unsigned kinds)
{
    return kinds >> given->kind & 1;
}

static unsigned flags_allowed(const struct spur_ctf_field *given)
{
    if (given->kind == SPUR_KIND_STRING && given->flags & WIDE)
        return SPUR_CTF_BIG_ENDIAN |
               (given->flags & SPUR_CTF_UTF16 ? SPUR_CTF_UTF16 : SPUR_CTF_UTF32);
    if (is_among(given, INTEGERS) && given->flags & SPUR_CTF_LEB128)
        return SPUR_CTF_LEB128;
    return is_among(given, NUMBERS) ? SPUR_CTF_BIG_ENDIAN | SPUR_CTF_REVERSED_BITS : 0;
}

static const char *find_misplaced(const struct spur_ctf_field *given)
{
    unsigned fixed = given->flags & SPUR_CTF_LEB128 ? 0 : NUMBERS;
    if (given->flags & ~flags_allowed(given))
        return "its `flags` do not go with its kind, or with each other";
    if (given->bits && !is_among(given, fixed))
        return "`bits` is only for a number of fixed length";
    if (given->alignment && !is_among(given, fixed | KIND(STRUCT) | KIND(ARRAY)))
        return "`alignment` is only for a number of fixed length, a structure or an array";
    if (given->base && !is_among(given, INTEGERS))
        return "`base` is only for an integer";
    if (given->length && (!is_among(given, SIZED) || given->depends_on))
        return "`length` is only for a string, blob or array that has no `depends_on`";
    if (given->depends_on && !is_among(given, SIZED | CHOICES))
        return "`depends_on` is only for a string, blob, array, optional or variant";
    if (given->label_count && !is_among(given, INTEGERS | KIND(BITS) | CHOICES))
        return "`labels` are only for an integer, bits, an optional or a variant";
    if (given->child_count && !is_among(given, COMPOUNDS))
        return "`children` are only for a structure, array, optional or variant";
    if (given->media_type && given->kind != SPUR_KIND_BLOB)
        return "`media_type` is only for a blob";
    return NULL;
}

static const char *find_wrong(const struct spur_ctf_field *given)
{
    uint32_t bits = given->bits, base = given->base;
    if (bits > 64)
        return "a number has at most 64 bits";
    if (given->kind == SPUR_KIND_FLOAT && bits && bits != 16 && bits != 32 && bits != 64)
        return "a float has 16, 32 or 64 bits";
    if (given->alignment & (given->alignment - 1) || given->alignment > SPUR_METADATA_MAX_ALIGNMENT)
        return "`alignment` must be a power of two, up to 2^30";
    if (base && base != 2 && base != 8 && base != 10 && base != 16)
        return "`base` must be 2, 8, 10 or 16";
    if (given->length > SPUR_METADATA_MAX_LENGTH)
        return "`length` is above the limit of 2^40";
    if (given->flags & WIDE && given->length % (given->flags & SPUR_CTF_UTF16 ? 2 : 4))
        return "`length` is in bytes, and must be whole code units";
    if (given->label_count && !given->labels)
        return "it has a `label_count`, and no `labels`";
    if (given->child_count && !given->children)
        return "it has a `child_count`, and no `children`";
    if (is_among(given, KIND(ARRAY) | KIND(OPTIONAL)) && given->child_count != 1)
        return "an array or optional has exactly one child";
    if (given->kind == SPUR_KIND_VARIANT && !given->child_count)
        return "a variant needs at least one option";
    if (is_among(given, CHOICES) && !given->depends_on)
        return "an optional or variant needs `depends_on`";
    return NULL;
}

static void describe_number(const struct spur_ctf_field *given, struct spur_field_class *field)
{
    field->base = given->base ? given->base : 10;
    if (given->flags & SPUR_CTF_LEB128) {
        field->extent = SPUR_EXTENT_TERMINATED;
        field->alignment = 8;
        return;
    }
    field->length = given->bits ? given->bits : given->kind == SPUR_KIND_BOOL ? 8 : 64;
    if (!given->alignment && field->length % 8 == 0)
        field->alignment = 8;
    field->big_endian = given->flags & SPUR_CTF_BIG_ENDIAN;
    field->bits_reversed = given->flags & SPUR_CTF_REVERSED_BITS;
    if (given->kind == SPUR_KIND_BITS && given->label_count)
        field->kind = SPUR_FIELD_BIT_MAP;
}

static void describe_string(const struct spur_ctf_field *given, struct spur_field_class *field)
{
    bool big_endian = given->flags & SPUR_CTF_BIG_ENDIAN;
    if (given->flags & SPUR_CTF_UTF16)
        field->encoding = big_endian ? SPUR_ENCODING_UTF16BE : SPUR_ENCODING_UTF16LE;
    if (given->flags & SPUR_CTF_UTF32)
        field->encoding = big_endian ? SPUR_ENCODING_UTF32BE : SPUR_ENCODING_UTF32LE;
    if (!given->length && !given->depends_on)
        field->extent = SPUR_EXTENT_TERMINATED;
}

const char *spur_field_describe(const struct spur_ctf_field *given, struct spur_field_class *field)
{
    static const enum spur_field_kind kinds[] = {
        [SPUR_KIND_UNSIGNED] = SPUR_FIELD_UNSIGNED, [SPUR_KIND_SIGNED] = SPUR_FIELD_SIGNED,
        [SPUR_KIND_FLOAT] = SPUR_FIELD_FLOAT,       [SPUR_KIND_BOOL] = SPUR_FIELD_BOOL,
        [SPUR_KIND_BITS] = SPUR_FIELD_BIT_ARRAY,    [SPUR_KIND_STRING] = SPUR_FIELD_STRING,
        [SPUR_KIND_BLOB] = SPUR_FIELD_BLOB,         [SPUR_KIND_STRUCT] = SPUR_FIELD_STRUCT,
        [SPUR_KIND_ARRAY] = SPUR_FIELD_ARRAY,       [SPUR_KIND_OPTIONAL] = SPUR_FIELD_OPTIONAL,
        [SPUR_KIND_VARIANT] = SPUR_FIELD_VARIANT,
    };
    if ((unsigned)given->kind > SPUR_KIND_VARIANT)
        return "its `kind` is not known";
    const char *problem = find_misplaced(given);
    if (problem || (problem = find_wrong(given)))
        return problem;

    *field = (struct spur_field_class){.kind = kinds[given->kind],
                                       .length = given->length,
                                       .alignment = given->alignment ? given->alignment : 1};
    if (is_among(given, SIZED) && given->depends_on)
        field->extent = SPUR_EXTENT_DYNAMIC;
    if (is_among(given, KIND(STRING) | KIND(BLOB)))
        field->alignment = 8;
    if (is_among(given, NUMBERS))
        describe_number(given, field);
    if (given->kind == SPUR_KIND_STRING)
        describe_string(given, field);
    return NULL;
}

const char *spur_field_beyond_tsdl(const struct spur_ctf_field *given)
{
    if (given->flags & SPUR_CTF_LEB128)
        return "a variable-length integer";
    if (given->flags & SPUR_CTF_REVERSED_BITS)
        return "reversed bits";
    if (given->flags & WIDE)
        return "UTF-16 or UTF-32 text";
    if (given->kind == SPUR_KIND_BITS && given->label_count)
        return "flags";
    if (given->kind == SPUR_KIND_FLOAT && given->bits == 16)
        return "a float of 16 bits";
    if (given->kind == SPUR_KIND_OPTIONAL)
        return "an optional field";
    if (given->kind == SPUR_KIND_VARIANT && given->label_count)
        return "a variant with labels of its own";
    return given->media_type ? "a media type" : NULL;
}

bool spur_label_fits(const struct spur_ctf_label *label, const struct spur_field_class *number)
{
    uint64_t bits = number->extent == SPUR_EXTENT_STATIC ? number->length : 64;
    uint64_t bias = number->kind == SPUR_FIELD_SIGNED ? UINT64_C(1) << (bits - 1) : 0;
    uint64_t most = number->kind == SPUR_FIELD_BIT_MAP ? bits - 1 : spur_mask_of(bits);
    return label->low + bias <= label->high + bias && label->high + bias <= most;
}
