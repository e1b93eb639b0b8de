/* Copying traced text, which is mostly too short to pay for a call. */
#pragma once

#include "ctf/bits.h"

/* Touches no byte outside the two ranges. `from` may be NULL when the size is 0. */
SPUR_INLINE void spur_copy_bytes(char *to, const char *from, size_t size)
{
    if (size >= 16) {
        if (size > 32) {
            memcpy(to, from, size);
            return;
        }
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

/* Likewise reads no byte outside the text. */
SPUR_INLINE bool spur_has_nul(const char *text, size_t size)
{
    const uint64_t ones = UINT64_MAX / 255;
    if (size > 16)
        return memchr(text, 0, size);
    if (size < 4)
        return size && !(text[0] && text[size / 2] && text[size - 1]);
    uint64_t head, tail;
    if (size >= 8) {
        head = spur_load_word(text);
        tail = spur_load_word(text + size - 8);
    } else {
        uint32_t halves[2];
        memcpy(&halves[0], text, 4);
        memcpy(&halves[1], text + size - 4, 4);
        head = tail = (uint64_t)halves[0] << 32 | halves[1];
    }
    return (((head - ones) & ~head) | ((tail - ones) & ~tail)) & ones << 7;
}
