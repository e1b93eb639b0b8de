/* The words that FXT records are made of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SPUR_FXT_MAGIC_WORD UINT64_C(0x0016547846040010)
#define SPUR_FXT_WORD_BYTES ((size_t)8)
#define SPUR_FXT_INLINE_TEXT 0x8000u /* in a string reference, whose rest is then the size */

enum spur_fxt_record_type {
    SPUR_FXT_TYPE_METADATA,
    SPUR_FXT_TYPE_INITIALIZATION,
    SPUR_FXT_TYPE_STRING,
    SPUR_FXT_TYPE_THREAD,
    SPUR_FXT_TYPE_EVENT,
    SPUR_FXT_TYPE_BLOB,
    SPUR_FXT_TYPE_USERSPACE_OBJECT,
    SPUR_FXT_TYPE_KERNEL_OBJECT,
    SPUR_FXT_TYPE_SCHEDULING,
    SPUR_FXT_TYPE_LOG,
    SPUR_FXT_TYPE_LARGE = 15,
};

/* Both ends are included, as in the format's description. */
static inline uint64_t spur_fxt_bits(uint64_t word, unsigned first, unsigned last)
{
    return word >> first & UINT64_MAX >> (63 - (last - first));
}

/* `swaps` is for a file of the other byte order than this machine's. */
static inline uint64_t spur_fxt_word(const char *bytes, bool swaps)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return swaps ? __builtin_bswap64(word) : word;
}

static inline bool spur_fxt_is_magic(const char *bytes)
{
    return spur_fxt_word(bytes, false) == SPUR_FXT_MAGIC_WORD ||
           spur_fxt_word(bytes, true) == SPUR_FXT_MAGIC_WORD;
}

static inline uint64_t spur_fxt_record_bytes(uint64_t header)
{
    bool is_large = spur_fxt_bits(header, 0, 3) == SPUR_FXT_TYPE_LARGE;
    return SPUR_FXT_WORD_BYTES * spur_fxt_bits(header, 4, is_large ? 35 : 15);
}

static inline uint64_t spur_fxt_padded(uint64_t size)
{
    return (size + SPUR_FXT_WORD_BYTES - 1) & ~(uint64_t)(SPUR_FXT_WORD_BYTES - 1);
}

/* How much of a record the text of a string reference takes. */
static inline uint64_t spur_fxt_inline_bytes(uint64_t reference)
{
    return reference & SPUR_FXT_INLINE_TEXT ? spur_fxt_padded(reference - SPUR_FXT_INLINE_TEXT) : 0;
}
