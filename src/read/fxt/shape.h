/*
 * The shortcut from an event record to its CTF event. Most records are laid out like one that came
 * before and have its names, so comparing a few words stands in for parsing, for finding the class,
 * and for decoding the result.
 */
#pragma once

#include "fxt/tables.h"
#include "fxt/words.h"
#include "read/fxt/encode.h"

enum {
    SPUR_FXT_SHAPE_BITS = 12, /* of the number of shapes that are remembered */
    SPUR_FXT_SHAPE_MAX_STEPS = 48,
    SPUR_FXT_SHAPE_MAX_SLOTS = 3 + 2 * SPUR_FXT_MAX_ARGUMENTS,
    SPUR_FXT_SHAPE_SHORT_START = 64,

    /* In place of a step's size. */
    SPUR_FXT_STEP_TEXT = -1,
    SPUR_FXT_STEP_BOOL = -2,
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
    uint16_t id, event_bytes; /* without the texts of its strings */
    uint8_t step_count, start_bytes, category_bytes, category_end;
    bool has_end;   /* then the first step's value is the end of a duration */
    bool is_simple; /* it has no end, no inline thread, and a short start */
    char start[2 * SPUR_FXT_SHAPE_SHORT_START]; /* the event up to its steps, but for the time */
    struct spur_fxt_step steps[SPUR_FXT_SHAPE_MAX_STEPS];

    /* The string table's entries that its names are, and the sum of their offsets. */
    const struct spur_fxt_provider *provider;
    uint64_t age;
    uint16_t name_count, names[SPUR_FXT_MAX_ARGUMENTS + 2];
};

/* Zeroed, it knows none. A record's shape is at its hash, or is the neighbour of that. */
struct spur_fxt_shapes {
    uint64_t stamp; /* a shape with another is compared with the tables before it is used */
    struct spur_fxt_shape all[1 << SPUR_FXT_SHAPE_BITS];
};

/* A whole record in memory, with SPUR_FXT_TEXT_PADDING after it. */
struct spur_fxt_sighting {
    const struct spur_fxt_place *place;
    const char *bytes;
    uint64_t header, offset_bytes;
};

/* Where an event is to be made. SPUR_DATA_PADDING bytes after it are scribbled on. */
struct spur_fxt_site {
    char *bytes;
    size_t room;
    uint64_t *slots; /* filled as the decoder would */
    uint64_t time;
};

/* The size is 0 if the record's shape is not known, or there is no room. */
struct spur_fxt_match {
    size_t size;
    uint16_t id;
};

/* Remembers the shape of a record that has been parsed, if it is of the usual sort. */
void spur_fxt_shapes_learn(struct spur_fxt_shapes *shapes, const struct spur_fxt_place *place,
                           const struct spur_fxt_event *event);

/* For when the next record may mean something else by its references than the last did. */
static inline void spur_fxt_shapes_doubt(struct spur_fxt_shapes *shapes)
{
    shapes->stamp++;
}

/* What spur_fxt_shapes_match() does when its first try fails. `site` may be NULL. */
struct spur_fxt_match spur_fxt_shapes_retry(struct spur_fxt_shapes *shapes,
                                            const struct spur_fxt_sighting *record,
                                            const struct spur_fxt_site *site);

/* Whether it is an event record that has a time and is within the bytes left. */
SPUR_INLINE bool spur_fxt_may_have_shape(uint64_t header, size_t bytes_left, size_t *size)
{
    *size = SPUR_FXT_WORD_BYTES * spur_fxt_bits(header, 4, 15);
    return spur_fxt_bits(header, 0, 3) == SPUR_FXT_TYPE_EVENT && *size > SPUR_FXT_WORD_BYTES &&
           *size <= bytes_left;
}

/* Where an event record's inline category is or would be. */
SPUR_INLINE size_t spur_fxt_texts_at(uint64_t header)
{
    return SPUR_FXT_WORD_BYTES * (header & SPUR_FXT_THREAD_MASK ? 2 : 4);
}

SPUR_INLINE size_t spur_fxt_shape_hash(struct spur_fxt_sighting record)
{
    const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15), header = record.header;
    uint64_t mix = (header | SPUR_FXT_THREAD_MASK) + (uintptr_t)record.place->provider;
    if (SPUR_UNLIKELY(header >> 48 & SPUR_FXT_INLINE_TEXT)) {
        size_t at =
            spur_fxt_texts_at(header) + spur_fxt_inline_bytes(spur_fxt_bits(header, 32, 47));
        size_t end = at + spur_fxt_inline_bytes(header >> 48);
        for (; end <= spur_fxt_record_bytes(header) && at < end; at += SPUR_FXT_WORD_BYTES)
            mix = __builtin_bswap64(mix * golden) + spur_load_word(record.bytes + at);
    }
    return mix * golden >> (64 - SPUR_FXT_SHAPE_BITS);
}

/* False if the string is not defined, does not fit its argument, or holds a NUL. */
SPUR_INLINE bool spur_fxt_step_text(const struct spur_fxt_step *step,
                                    struct spur_fxt_sighting record, struct spur_bytes *text)
{
    uint64_t reference = spur_fxt_bits(spur_load_word(record.bytes + step->check_at), 32, 47);
    *text = (struct spur_bytes){record.bytes + step->value_at, reference & ~SPUR_FXT_INLINE_TEXT};
    if (reference && reference < SPUR_FXT_INLINE_TEXT) {
        const struct spur_fxt_entry *entry = spur_fxt_look_up(
            record.place, &record.place->provider->strings, reference, record.offset_bytes);
        if (!entry)
            return false;
        *text = entry->text;
    } else if (text->size > step->text_room) {
        return false;
    }
    return spur_text_size(text->data, text->size) == text->size;
}

SPUR_INLINE void spur_fxt_shape_start(const struct spur_fxt_shape *shape, struct spur_fxt_site site)
{
    memcpy(site.bytes, shape->start, SPUR_FXT_SHAPE_SHORT_START);
    spur_fxt_store_word(site.bytes + SPUR_FXT_TIME_AT, site.time);
    site.slots[0] = spur_position_of(site.bytes + SPUR_FXT_EVENT_HEADER_BYTES);
    site.slots[1] = shape->category_bytes;
    site.slots[2] = spur_position_of(site.bytes + shape->category_end);
}

SPUR_INLINE void spur_fxt_shape_complete(const struct spur_fxt_shape *shape,
                                         struct spur_fxt_sighting record, struct spur_fxt_site site)
{
    char *end = site.bytes + shape->start_bytes;
    if (shape->start_bytes > SPUR_FXT_SHAPE_SHORT_START)
        memcpy(site.bytes + SPUR_FXT_SHAPE_SHORT_START, shape->start + SPUR_FXT_SHAPE_SHORT_START,
               shape->start_bytes - SPUR_FXT_SHAPE_SHORT_START);
    if (!(record.header & SPUR_FXT_THREAD_MASK))
        memcpy(site.bytes + SPUR_FXT_EVENT_HEADER_BYTES, record.bytes + 2 * SPUR_FXT_WORD_BYTES,
               sizeof(struct spur_fxt_thread));
    if (shape->has_end)
        spur_fxt_store_word(
            end,
            spur_fxt_ns_of(spur_load_word(end), record.place->term.ticks_per_second) - site.time);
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

/* The shape's header and stamp are right. Returns the event's size, or 0. */
SPUR_INLINE size_t spur_fxt_shape_apply(const struct spur_fxt_shape *shape,
                                        struct spur_fxt_sighting record, bool writes,
                                        struct spur_fxt_site site)
{
    size_t size = shape->event_bytes;
    if (writes && SPUR_UNLIKELY(size > site.room))
        return 0;
    if (writes)
        spur_fxt_shape_start(shape, site);
    char *out = writes ? site.bytes + shape->start_bytes : NULL;
    uint64_t *slot = writes ? site.slots + 3 : NULL;
    for (const struct spur_fxt_step *step = shape->steps, *end = step + shape->step_count;
         step < end; step++) {
        ptrdiff_t step_size = step->size;
        struct spur_bytes text;
        if (SPUR_UNLIKELY(
                memcmp(record.bytes + step->check_at, &step->expected, sizeof step->expected) != 0))
            return 0;
        if (SPUR_LIKELY(step_size >= 0)) {
            if (writes) {
                memcpy(out, record.bytes + step->value_at, sizeof(uint64_t));
                out += step_size;
            }
        } else if (step_size == SPUR_FXT_STEP_BOOL) {
            if (writes)
                *out++ = (char)(record.bytes[step->value_at] & 1);
        } else if (!spur_fxt_step_text(step, record, &text) ||
                   ((size += text.size) > site.room && writes)) {
            return 0;
        } else if (writes) {
            out = spur_fxt_copy_text(out, text);
            *slot++ = text.size;
            *slot++ = spur_position_of(out);
        }
    }
    if (writes && !shape->is_simple)
        spur_fxt_shape_complete(shape, record, site);
    return size;
}

/* Measures the record's event, and with `writes` makes it. */
SPUR_INLINE struct spur_fxt_match spur_fxt_shapes_match(struct spur_fxt_shapes *shapes,
                                                        struct spur_fxt_sighting record,
                                                        bool writes, struct spur_fxt_site site)
{
    const struct spur_fxt_shape *shape = &shapes->all[spur_fxt_shape_hash(record)];
    size_t size;
    if (SPUR_LIKELY(shape->header == record.header && shape->stamp == shapes->stamp &&
                    (size = spur_fxt_shape_apply(shape, record, writes, site))))
        return (struct spur_fxt_match){size, shape->id};
    /* Copies, so that the originals can stay in registers. */
    const struct spur_fxt_sighting record_again = record;
    const struct spur_fxt_site site_again = site;
    return spur_fxt_shapes_retry(shapes, &record_again, writes ? &site_again : NULL);
}
