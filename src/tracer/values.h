/* Finding a field's values in the program's memory, from its schema. Async-signal-safe. */
#pragma once

#include "wire/messages.h"

struct spur_values {
    const unsigned char *first; /* NULL stands for zeros */
    uint64_t count;
    size_t stride;
};

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t spur_load_unsigned(const unsigned char *at, size_t size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } value;
    if (!at)
        return 0;
    switch (size) {
    case 1:
        return *at;
    case 2:
        memcpy(&value, at, 2);
        return value.u16;
    case 4:
        memcpy(&value, at, 4);
        return value.u32;
    default:
        memcpy(&value, at, 8);
        return value.u64;
    }
}

static inline const void *spur_load_pointer(const unsigned char *at)
{
    return (const void *)(uintptr_t)spur_load_unsigned(at, sizeof(void *));
}

/* The kind of number that the trace stores for the field. */
static inline unsigned spur_stored_kind(const struct spur_schema_field *field)
{
    return field->kind == SPUR_SCHEMA_ENUM ? field->schema->integer_kind : field->kind;
}

static inline size_t spur_field_stride(const struct spur_schema_field *field)
{
    if (field->kind == SPUR_SCHEMA_POINTER || field->kind == SPUR_SCHEMA_STRING)
        return sizeof(void *);
    return field->size ? field->size : spur_kind_size(spur_stored_kind(field));
}

/* One number, which lies in its owner as the trace stores it. */
static inline bool spur_is_plain_number(const struct spur_schema_field *field)
{
    return field->kind <= SPUR_SCHEMA_BOOL && field->shape == SPUR_SCHEMA_ONE &&
           !(field->flags & SPUR_SCHEMA_INDIRECT);
}

/* An integer, enum, bool or pointer, cut to its stored width and then extended by its sign. */
static inline int64_t spur_load_integer(const struct spur_schema_field *field,
                                        const unsigned char *at)
{
    unsigned kind = spur_stored_kind(field), spare_bits = 64 - 8 * spur_kind_size(kind);
    uint64_t shifted = spur_load_unsigned(at, spur_field_stride(field)) << (spare_bits & 63);
    return spur_kind_is_signed(kind) ? (int64_t)shifted >> (spare_bits & 63)
                                     : (int64_t)(shifted >> (spare_bits & 63));
}

static inline struct spur_values spur_field_values(const struct spur_schema_field *field,
                                                   const unsigned char *owner)
{
    struct spur_values values = {owner ? owner + field->offset : NULL, 1, spur_field_stride(field)};
    if (field->flags & SPUR_SCHEMA_INDIRECT)
        values.first = spur_load_pointer(values.first);
    if (field->shape == SPUR_SCHEMA_ARRAY)
        values.count = field->count;
    else if (field->shape == SPUR_SCHEMA_SEQUENCE)
        values.count = owner && values.first
                           ? spur_load_unsigned(owner + field->count_offset, field->count_size)
                           : 0;
    return values;
}

static inline const unsigned char *spur_value_at(const struct spur_values *values, uint64_t index)
{
    return values->first ? values->first + index * values->stride : NULL;
}

#define SPUR_NULL_STRING "(null)"

/* A STRING or CHARS value, without its NUL. */
static inline const char *spur_load_text(const struct spur_schema_field *field,
                                         const unsigned char *at, size_t *size)
{
    const char *text = field->kind == SPUR_SCHEMA_CHARS ? (const char *)at : spur_load_pointer(at);
    if (!text)
        text = field->kind == SPUR_SCHEMA_CHARS ? "" : SPUR_NULL_STRING;
    *size = at && field->kind == SPUR_SCHEMA_CHARS ? strnlen(text, field->size) : strlen(text);
    return text;
}

static inline int64_t spur_variant_tag(const struct spur_schema *variant,
                                       const unsigned char *owner)
{
    return spur_load_integer(&variant->fields[0],
                             spur_field_values(&variant->fields[0], owner).first);
}

/* NULL when the tag selects none. */
static inline const struct spur_schema_field *spur_variant_option(const struct spur_schema *variant,
                                                                  int64_t tag)
{
    for (uint32_t i = 1; i < variant->count; i++)
        if (variant->fields[i].selector == tag)
            return &variant->fields[i];
    return NULL;
}
