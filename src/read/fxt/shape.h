/*
 * The shortcut from an event record to its CTF event. Most records are laid out like one that came
 * before and have its names, so comparing a few words stands in for parsing, for finding the class,
 * and for decoding the result. The loops that use it call nothing, which keeps them in registers.
 */
#pragma once

#include "fxt/tables.h"
#include "fxt/words.h"
#include "read/fxt/encode.h"

enum {
    SPUR_FXT_SHAPE_BITS = 12, /* of the number of shapes that are remembered */
    SPUR_FXT_SHAPE_MAX_STEPS = 60,
    SPUR_FXT_SHAPE_MAX_SLOTS = 3 + 2 * SPUR_FXT_MAX_ARGUMENTS,
    SPUR_FXT_SHAPE_SHORT_START = 48,

    /* In place of a step's size. */
    SPUR_FXT_STEP_END = -1,
    SPUR_FXT_STEP_TEXT = -2,
    SPUR_FXT_STEP_BOOL = -3,
};

#define SPUR_FXT_THREAD_MASK (UINT64_C(0xFF) << 24)

/* Checks half a word of the record, and copies one value. */
struct spur_fxt_step {
    uint32_t expected;
    uint16_t check_at, value_at;
    int16_t size;
    uint16_t text_room; /* for the text of a string, if it is inline */
};

struct spur_fxt_shape {
    uint64_t header; /* with the thread that it had last */
    uint64_t stamp;
    const struct spur_event_type *type; /* NULL while the classes are not complete */
    uint16_t event_bytes;               /* without the texts of its strings */
    uint8_t start_bytes, category_bytes, category_end;
    bool has_end;   /* then the first step's value is the end of a duration */
    bool is_simple; /* it has no end, no inline thread, and a short start */
    char start[3 * SPUR_FXT_SHAPE_SHORT_START]; /* the event up to its steps, but for the time */
    struct spur_fxt_step steps[SPUR_FXT_SHAPE_MAX_STEPS + 1];

    /* The string table's entries that its names are, and the sum of their offsets. */
    const struct spur_fxt_provider *provider;
    uint64_t age;
    uint16_t name_count, names[SPUR_FXT_MAX_ARGUMENTS + 2];
};

/* A record's shape is at its hash or the neighbour. */
struct spur_fxt_shapes {
    uint64_t stamp; /* a shape with another has to be renewed */
    struct spur_fxt_shape all[1 << SPUR_FXT_SHAPE_BITS];
};

/* Records in memory, with SPUR_FXT_TEXT_PADDING after them. */
struct spur_fxt_stretch {
    struct spur_fxt_place place;
    const char *end;
    uint64_t end_offset;
};

/* Where an event is to be made. SPUR_DATA_PADDING bytes after it are scribbled on. */
struct spur_fxt_site {
    char *bytes, *end;
    uint64_t *slots; /* filled as the decoder would */
    uint64_t time, ticks_per_second;
};

struct spur_fxt_match {
    const struct spur_fxt_shape *shape; /* NULL if it is not known, or there is no room */
    size_t event_bytes;
    uint64_t *slots_end;
};

/* A table that knows none. NULL when out of memory, which the second accepts. */
struct spur_fxt_shapes *spur_fxt_shapes_create(void);
void spur_fxt_shapes_destroy(struct spur_fxt_shapes *shapes);

/* Remembers the shape of a record that has been parsed, if it is of the usual sort. */
void spur_fxt_shapes_learn(struct spur_fxt_shapes *shapes, const struct spur_fxt_place *place,
                           const struct spur_fxt_event *event, const struct spur_event_type *type);

/* For when the next record may mean something else by its references than the last did. */
static inline void spur_fxt_shapes_doubt(struct spur_fxt_shapes *shapes)
{
    shapes->stamp++;
}

/* Compares the doubted shapes that the record may have with the tables. True if any was right. */
bool spur_fxt_shapes_renew(struct spur_fxt_shapes *shapes, const struct spur_fxt_stretch *stretch,
                           const char *record);

SPUR_INLINE uint64_t spur_fxt_offset_of(const struct spur_fxt_stretch *stretch, const char *record)
{
    return stretch->end_offset - (stretch->end - record);
}

/* What the header says, if the record is not a large one. */
SPUR_INLINE size_t spur_fxt_claimed_bytes(const char *record)
{
    return SPUR_FXT_WORD_BYTES * spur_fxt_bits(spur_load_word(record), 4, 15);
}

/* The size of an event record that has a time and is whole; otherwise 0. */
SPUR_INLINE size_t spur_fxt_event_record_bytes(const struct spur_fxt_stretch *stretch,
                                               const char *record)
{
    size_t size = spur_fxt_claimed_bytes(record);
    bool is_event = spur_fxt_bits(spur_load_word(record), 0, 3) == SPUR_FXT_TYPE_EVENT;
    return is_event && size > SPUR_FXT_WORD_BYTES && size <= (size_t)(stretch->end - record) ? size
                                                                                             : 0;
}

SPUR_INLINE uint64_t spur_fxt_event_record_time(const char *record, uint64_t ticks_per_second)
{
    return spur_fxt_ns_of(spur_load_word(record + SPUR_FXT_WORD_BYTES), ticks_per_second);
}

/* Where an event record's inline category is or would be. */
SPUR_INLINE size_t spur_fxt_texts_at(uint64_t header)
{
    return SPUR_FXT_WORD_BYTES * (header & SPUR_FXT_THREAD_MASK ? 2 : 4);
}

SPUR_INLINE size_t spur_fxt_shape_hash(const struct spur_fxt_stretch *stretch, const char *record)
{
    const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15), header = spur_load_word(record);
    uint64_t mix = (header | SPUR_FXT_THREAD_MASK) + (uintptr_t)stretch->place.provider;
    if (SPUR_UNLIKELY(header >> 48 & SPUR_FXT_INLINE_TEXT)) {
        size_t at =
            spur_fxt_texts_at(header) + spur_fxt_inline_bytes(spur_fxt_bits(header, 32, 47));
        size_t end = at + spur_fxt_inline_bytes(header >> 48);
        for (; end <= (size_t)(stretch->end - record) && at < end; at += SPUR_FXT_WORD_BYTES)
            mix = __builtin_bswap64(mix * golden) + spur_load_word(record + at);
    }
    return mix * golden >> (64 - SPUR_FXT_SHAPE_BITS);
}

/* Gives the shape the record's thread, if their headers differ in no more than its index. */
SPUR_INLINE bool spur_fxt_shape_adapt(struct spur_fxt_shape *shape,
                                      const struct spur_fxt_stretch *stretch, const char *record)
{
    uint64_t header = spur_load_word(record);
    if ((shape->header ^ header) & ~SPUR_FXT_THREAD_MASK || !(shape->header & SPUR_FXT_THREAD_MASK))
        return false;
    const struct spur_fxt_entry *entry =
        spur_fxt_look_up(&stretch->place, &stretch->place.provider->threads,
                         spur_fxt_bits(header, 24, 31), spur_fxt_offset_of(stretch, record));
    if (!entry)
        return false;
    memcpy(shape->start + SPUR_FXT_EVENT_HEADER_BYTES, &entry->thread, sizeof entry->thread);
    shape->header = header;
    return true;
}

SPUR_INLINE bool spur_fxt_step_holds(const struct spur_fxt_step *step, const char *record)
{
    return SPUR_LIKELY(memcmp(record + step->check_at, &step->expected, sizeof step->expected) ==
                       0);
}

/* False if the string is not defined, does not fit its argument, or holds a NUL. */
SPUR_INLINE bool spur_fxt_step_text(const struct spur_fxt_step *step,
                                    const struct spur_fxt_stretch *stretch, const char *record,
                                    struct spur_bytes *text)
{
    uint64_t reference = spur_fxt_bits(spur_load_word(record + step->check_at), 32, 47);
    *text = (struct spur_bytes){record + step->value_at, reference & ~SPUR_FXT_INLINE_TEXT};
    if (reference && reference < SPUR_FXT_INLINE_TEXT) {
        const struct spur_fxt_entry *entry =
            spur_fxt_look_up(&stretch->place, &stretch->place.provider->strings, reference,
                             spur_fxt_offset_of(stretch, record));
        if (!entry)
            return false;
        *text = entry->text;
    } else if (text->size > step->text_room) {
        return false;
    }
    return spur_text_size(text->data, text->size) == text->size;
}

SPUR_INLINE struct spur_fxt_match spur_fxt_shape_measure(const struct spur_fxt_shape *shape,
                                                         const struct spur_fxt_stretch *stretch,
                                                         const char *record)
{
    size_t size = shape->event_bytes;
    for (const struct spur_fxt_step *step = shape->steps;; step++) {
        for (; step->size >= 0; step++)
            if (!spur_fxt_step_holds(step, record))
                return (struct spur_fxt_match){0};
        if (step->size == SPUR_FXT_STEP_END)
            return (struct spur_fxt_match){shape, size};
        struct spur_bytes text = {0};
        if (!spur_fxt_step_holds(step, record) ||
            (step->size == SPUR_FXT_STEP_TEXT && !spur_fxt_step_text(step, stretch, record, &text)))
            return (struct spur_fxt_match){0};
        size += text.size;
    }
}

SPUR_INLINE void spur_fxt_shape_start(const struct spur_fxt_shape *shape, struct spur_fxt_site site)
{
    memcpy(site.bytes, shape->start, SPUR_FXT_SHAPE_SHORT_START);
    spur_fxt_store_word(site.bytes + SPUR_FXT_TIME_AT, site.time);
    site.slots[0] = spur_position_of(site.bytes + SPUR_FXT_EVENT_HEADER_BYTES);
    site.slots[1] = shape->category_bytes;
    site.slots[2] = spur_position_of(site.bytes + shape->category_end);
}

SPUR_INLINE void spur_fxt_shape_complete(const struct spur_fxt_shape *shape, const char *record,
                                         struct spur_fxt_site site)
{
    char *end = site.bytes + shape->start_bytes;
    /* In pieces that overlap, so as to leave the values after it alone. */
    for (size_t at = shape->start_bytes; at > SPUR_FXT_SHAPE_SHORT_START; at -= 16)
        memcpy(site.bytes + at - 16, shape->start + at - 16, 16);
    if (!(shape->header & SPUR_FXT_THREAD_MASK))
        memcpy(site.bytes + SPUR_FXT_EVENT_HEADER_BYTES, record + 2 * SPUR_FXT_WORD_BYTES,
               sizeof(struct spur_fxt_thread));
    if (shape->has_end)
        spur_fxt_store_word(end,
                            spur_fxt_ns_of(spur_load_word(end), site.ticks_per_second) - site.time);
}

SPUR_INLINE char *spur_fxt_copy_text(char *out, struct spur_bytes text)
{
    size_t done = 0;
    do
        memcpy(out + done, text.data + done, SPUR_FXT_TEXT_PADDING);
    while ((done += SPUR_FXT_TEXT_PADDING) < text.size);
    out[text.size] = '\0';
    return out + text.size + 1;
}

SPUR_INLINE struct spur_fxt_match spur_fxt_shape_make(const struct spur_fxt_shape *shape,
                                                      const struct spur_fxt_stretch *stretch,
                                                      const char *record, struct spur_fxt_site site)
{
    ptrdiff_t spare = site.end - site.bytes - shape->event_bytes;
    if (SPUR_UNLIKELY(spare < 0))
        return (struct spur_fxt_match){0};
    spur_fxt_shape_start(shape, site);
    char *out = site.bytes + shape->start_bytes;
    uint64_t *slot = site.slots + 3;
    for (const struct spur_fxt_step *step = shape->steps;; step++) {
        ptrdiff_t size;
        for (; (size = step->size) >= 0; step++, out += size) {
            if (!spur_fxt_step_holds(step, record))
                return (struct spur_fxt_match){0};
            memcpy(out, record + step->value_at, sizeof(uint64_t));
        }
        if (size == SPUR_FXT_STEP_END)
            break;
        struct spur_bytes text;
        if (!spur_fxt_step_holds(step, record))
            return (struct spur_fxt_match){0};
        if (size == SPUR_FXT_STEP_BOOL) {
            *out++ = (char)(record[step->value_at] & 1);
            continue;
        }
        if (!spur_fxt_step_text(step, stretch, record, &text) ||
            (spare -= (ptrdiff_t)text.size) < 0)
            return (struct spur_fxt_match){0};
        out = spur_fxt_copy_text(out, text);
        *slot++ = text.size;
        *slot++ = spur_position_of(out);
    }
    if (SPUR_UNLIKELY(!shape->is_simple))
        spur_fxt_shape_complete(shape, record, site);
    return (struct spur_fxt_match){shape, out - site.bytes, slot};
}

/* Measures the event, and makes it if there is a site. The bytes that the record claims are there.
 */
SPUR_INLINE struct spur_fxt_match spur_fxt_shapes_match(struct spur_fxt_shapes *shapes,
                                                        const struct spur_fxt_stretch *stretch,
                                                        const char *record,
                                                        const struct spur_fxt_site *site)
{
    const size_t count = SPUR_COUNT_OF(shapes->all);
    for (size_t index = spur_fxt_shape_hash(stretch, record);; index = (index ^ 1) + count) {
        struct spur_fxt_shape *shape = &shapes->all[index % count];
        struct spur_fxt_match match = {0};
        if (SPUR_LIKELY(shape->stamp == shapes->stamp) &&
            (SPUR_LIKELY(shape->header == spur_load_word(record)) ||
             spur_fxt_shape_adapt(shape, stretch, record)))
            match = site ? spur_fxt_shape_make(shape, stretch, record, *site)
                         : spur_fxt_shape_measure(shape, stretch, record);
        if (SPUR_LIKELY(match.shape) || index >= count)
            return match;
    }
}
