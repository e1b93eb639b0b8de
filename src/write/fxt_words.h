/* The words of arguments and events, for both the general way to write them and the quick one. */
#pragma once

#include "write/fxt_state.h"

/* Fifteen values of less than this fit in any record. A power of two. */
#define SPUR_FXT_SMALL_VALUE_BYTES 2048

SPUR_INLINE bool spur_fxt_overflows(const struct spur_fxt_argument *argument)
{
    if (argument->type == SPUR_FXT_ARGUMENT_INT32)
        return argument->as_signed != (int32_t)argument->as_signed;
    return argument->type == SPUR_FXT_ARGUMENT_UINT32 && argument->as_unsigned > UINT32_MAX;
}

SPUR_INLINE uint64_t spur_fxt_argument_header(uint64_t type, uint64_t words, uint64_t name,
                                              uint64_t detail)
{
    return type | words << 4 | name << 16 | detail << 32;
}

/* With its value inline. NULL if it is not valid, or its bytes are not fewer than `too_many`. */
SPUR_INLINE uint64_t *spur_fxt_put_argument(uint64_t *at, const struct spur_fxt_argument *argument,
                                            uint64_t name, size_t too_many)
{
    const unsigned whole_words = 1u << SPUR_FXT_ARGUMENT_INT64 | 1u << SPUR_FXT_ARGUMENT_UINT64 |
                                 1u << SPUR_FXT_ARGUMENT_DOUBLE | 1u << SPUR_FXT_ARGUMENT_POINTER |
                                 1u << SPUR_FXT_ARGUMENT_KOID;
    uint64_t type = argument->type, value = argument->as_unsigned;
    if (SPUR_UNLIKELY(type > SPUR_FXT_ARGUMENT_BLOB))
        return NULL;
    if (whole_words >> type & 1)
        return spur_fxt_put_word(spur_fxt_put_word(at, spur_fxt_argument_header(type, 2, name, 0)),
                                 value);

    if (type == SPUR_FXT_ARGUMENT_STRING || type == SPUR_FXT_ARGUMENT_BLOB) {
        uint64_t size = argument->as_bytes.size;
        if (SPUR_UNLIKELY(size >= too_many))
            return NULL;
        value = type == SPUR_FXT_ARGUMENT_STRING && size ? SPUR_FXT_INLINE_TEXT | size : size;
        at = spur_fxt_put_word(at, spur_fxt_argument_header(type, 1 + (size + 7) / 8, name, value));
        return spur_fxt_put_bytes(at, (struct spur_bytes){argument->as_bytes.data, size});
    }
    if (SPUR_UNLIKELY(spur_fxt_overflows(argument)))
        return NULL;
    if (type == SPUR_FXT_ARGUMENT_BOOL || type == SPUR_FXT_ARGUMENT_NULL)
        value = type == SPUR_FXT_ARGUMENT_BOOL && value;
    return spur_fxt_put_word(at, spur_fxt_argument_header(type, 1, name, value));
}

/* `at` is after the arguments, and `references` has the thread, category and name in place. */
SPUR_INLINE void spur_fxt_end_event(struct spur_fxt_writer *writer, uint64_t *at,
                                    const struct spur_fxt_record *record, uint64_t references)
{
    uint64_t kind = record->kind, count = record->argument_count;
    if (kind != SPUR_FXT_DURATION_BEGIN && kind != SPUR_FXT_DURATION_END)
        at = spur_fxt_put_word(at, kind == SPUR_FXT_INSTANT ? record->scope : record->id);
    spur_fxt_end(writer, at, SPUR_FXT_TYPE_EVENT | kind << 16 | count << 20 | references);
}
