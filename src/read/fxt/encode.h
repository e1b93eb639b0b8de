/* Any record as the bytes of a CTF event. */
#pragma once

#include "ctf/bits.h"
#include "read/fxt/form.h"

#define SPUR_FXT_NS_PER_SECOND UINT64_C(1000000000)

/* An event starts with its class's id and its time. */
#define SPUR_FXT_TIME_AT sizeof(uint16_t)
#define SPUR_FXT_EVENT_HEADER_BYTES (SPUR_FXT_TIME_AT + sizeof(uint64_t))

struct spur_fxt_event {
    const struct spur_fxt_record *record; /* its ticks are nanoseconds, and its end a duration */
    unsigned flags;                       /* enum spur_fxt_form_flag */
    uint64_t time;
    uint16_t id;
};

/* Exact, and rounded down. UINT64_MAX if it is more. */
SPUR_INLINE uint64_t spur_fxt_ns_of(uint64_t ticks, uint64_t ticks_per_second)
{
    if (SPUR_LIKELY(ticks_per_second == SPUR_FXT_NS_PER_SECOND))
        return ticks;
    unsigned __int128 ns = (unsigned __int128)ticks * SPUR_FXT_NS_PER_SECOND / ticks_per_second;
    return ns < UINT64_MAX ? (uint64_t)ns : UINT64_MAX;
}

/* Writes a whole word, whatever the size of the number. */
SPUR_INLINE void spur_fxt_store_word(char *out, uint64_t value)
{
    memcpy(out, &(uint64_t){htole64(value)}, sizeof value);
}

/* Converts the record's times. All but the class is then known. */
struct spur_fxt_event spur_fxt_event_of(struct spur_fxt_record *record, uint64_t latest_time);

/* Returns its size. `out` may be NULL; otherwise a word after the event is scribbled on. */
size_t spur_fxt_encode(const struct spur_fxt_event *event, char *out);
