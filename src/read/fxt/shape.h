/*
 * The shortcut from an event record to its CTF event. Most records are laid out like one that came
 * before and have its names, so comparing a few words stands in for parsing and finding the class.
 */
#pragma once

#include "fxt/tables.h"
#include "fxt/words.h"
#include "read/fxt/encode.h"

enum {
    SPUR_FXT_SHAPE_BITS = 12, /* of the number of shapes that are remembered */
    SPUR_FXT_SHAPE_MAX_STEPS = 24,
    SPUR_FXT_SHAPE_CONSTANT_BYTES = SPUR_DATA_PADDING,
};

/* Checks one word of the record, and copies one value. */
struct spur_fxt_step {
    uint64_t mask, expected;
    uint16_t check_at, value_at;
    uint16_t text_room; /* for the text of a string, if it is inline */
    uint8_t shift;
    int8_t size; /* -1 for a string, whose reference is in the word that was checked */
};

struct spur_fxt_shape {
    uint64_t header; /* as spur_fxt_shape_header() gives it */
    const struct spur_fxt_provider *provider;
    uint64_t era, first_offset; /* where its names are known to be right */
    uint16_t id, event_bytes;   /* without the texts of its strings */
    uint8_t step_count, constant_bytes;
    bool has_end; /* then the first step's value is the end of a duration */
    char constants[SPUR_FXT_SHAPE_CONSTANT_BYTES]; /* the fields from the provider on */
    struct spur_fxt_step steps[SPUR_FXT_SHAPE_MAX_STEPS];

    /* The string table's entries that its names are, and the sum of their offsets. */
    uint64_t age;
    uint16_t name_count, names[SPUR_FXT_MAX_ARGUMENTS + 2];
};

/* Zeroed, it knows none. A record's shape is at its hash, or is the neighbour of that. */
struct spur_fxt_shapes {
    struct spur_fxt_shape all[1 << SPUR_FXT_SHAPE_BITS];
};

/* A whole record in memory, with SPUR_FXT_TEXT_PADDING after it. */
struct spur_fxt_sighting {
    const struct spur_fxt_place *place;
    const char *bytes;
    uint64_t header, offset_bytes;
};

/* Remembers the shape of a record that has been parsed, if it is of the usual sort. */
void spur_fxt_shapes_learn(struct spur_fxt_shapes *shapes, const struct spur_fxt_place *place,
                           const struct spur_fxt_event *event);

/* Whether its names are still those of the table. If so it counts as known from here on. */
bool spur_fxt_shape_renew(struct spur_fxt_shape *shape, const struct spur_fxt_place *place,
                          uint64_t offset_bytes);

/* Of the thread, only whether it is inline matters. */
SPUR_INLINE uint64_t spur_fxt_shape_header(uint64_t header)
{
    const uint64_t thread = UINT64_C(0xFF) << 24;
    return header & thread ? header | thread : header;
}

/* Where an event record's inline category is or would be. */
SPUR_INLINE size_t spur_fxt_texts_at(uint64_t header)
{
    return SPUR_FXT_WORD_BYTES * (spur_fxt_bits(header, 24, 31) ? 2 : 4);
}

SPUR_INLINE size_t spur_fxt_shape_hash(struct spur_fxt_sighting record)
{
    const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t header = record.header,
             mix = spur_fxt_shape_header(header) ^ (uintptr_t)record.place->provider << 16;
    if (SPUR_UNLIKELY(header >> 48 > SPUR_FXT_INLINE_TEXT)) {
        size_t first =
            spur_fxt_texts_at(header) + spur_fxt_inline_bytes(spur_fxt_bits(header, 32, 47));
        size_t end = first + spur_fxt_inline_bytes(header >> 48);
        for (; end <= spur_fxt_record_bytes(header) && first < end; first += SPUR_FXT_WORD_BYTES)
            mix = (mix ^ mix >> 32) * golden + spur_load_word(record.bytes + first);
    }
    return (mix ^ mix >> 32) * golden >> (64 - SPUR_FXT_SHAPE_BITS);
}

/* Sets `*size` unless the string is not defined, does not fit its argument, or holds a NUL. */
SPUR_INLINE const char *spur_fxt_step_text(const struct spur_fxt_step *step,
                                           struct spur_fxt_sighting record, uint64_t word,
                                           size_t *size)
{
    uint64_t reference = spur_fxt_bits(word, 32, 47);
    struct spur_bytes text = {record.bytes + step->value_at, reference & ~SPUR_FXT_INLINE_TEXT};
    if (reference && reference < SPUR_FXT_INLINE_TEXT) {
        const struct spur_fxt_entry *entry = spur_fxt_look_up(
            record.place, &record.place->provider->strings, reference, record.offset_bytes);
        if (!entry)
            return NULL;
        text = entry->text;
    } else if (text.size > step->text_room) {
        return NULL;
    }
    *size = text.size;
    return spur_text_size(text.data, text.size) == text.size ? text.data : NULL;
}

/* False if it is not defined. */
SPUR_INLINE bool spur_fxt_shape_thread(struct spur_fxt_sighting record,
                                       struct spur_fxt_thread *thread)
{
    uint64_t reference = spur_fxt_bits(record.header, 24, 31);
    if (!reference) {
        memcpy(thread, record.bytes + 2 * SPUR_FXT_WORD_BYTES, sizeof *thread);
        return true;
    }
    const struct spur_fxt_entry *entry = spur_fxt_look_up(
        record.place, &record.place->provider->threads, reference, record.offset_bytes);
    if (entry)
        *thread = entry->thread;
    return entry;
}

SPUR_INLINE char *spur_fxt_shape_start(const struct spur_fxt_shape *shape, uint64_t time,
                                       struct spur_fxt_thread thread, char *out)
{
    const size_t half = sizeof shape->constants / 2;
    spur_fxt_store_word(out, shape->id);
    spur_fxt_store_word(out + SPUR_FXT_TIME_AT, time);
    out += SPUR_FXT_EVENT_HEADER_BYTES;
    spur_fxt_store_word(out, thread.process_id);
    spur_fxt_store_word(out + sizeof(uint64_t), thread.thread_id);
    out += sizeof thread;
    memcpy(out, shape->constants, half);
    if (SPUR_UNLIKELY(shape->constant_bytes > half))
        memcpy(out + half, shape->constants + half, half);
    return out + shape->constant_bytes;
}

SPUR_INLINE size_t spur_fxt_shape_apply(struct spur_fxt_shape *shape,
                                        struct spur_fxt_sighting record, uint64_t time, bool writes,
                                        char *out, size_t room)
{
    const struct spur_fxt_place *place = record.place;
    struct spur_fxt_thread thread;
    size_t size = shape->event_bytes;
    if (shape->header != spur_fxt_shape_header(record.header) ||
        shape->provider != place->provider ||
        SPUR_UNLIKELY((shape->era != place->era || shape->first_offset > record.offset_bytes) &&
                      !spur_fxt_shape_renew(shape, place, record.offset_bytes)) ||
        SPUR_UNLIKELY(!spur_fxt_shape_thread(record, &thread) || (writes && size > room)))
        return 0;
    if (writes)
        out = spur_fxt_shape_start(shape, time, thread, out);
    char *first_value = out;
    uint64_t differences = 0;
    for (const struct spur_fxt_step *step = shape->steps, *end = step + shape->step_count;
         step < end; step++) {
        uint64_t word = spur_load_word(record.bytes + step->check_at);
        int step_size = step->size;
        differences |= (word ^ step->expected) & step->mask;
        if (SPUR_LIKELY(step_size >= 0)) {
            if (writes) {
                spur_fxt_store_word(out,
                                    spur_load_word(record.bytes + step->value_at) >> step->shift);
                out += step_size;
            }
            continue;
        }
        size_t text_size;
        const char *text = spur_fxt_step_text(step, record, word, &text_size);
        if (SPUR_UNLIKELY(!text || ((size += text_size) > room && writes)))
            return 0;
        for (size_t done = 0; writes && done < text_size; done += SPUR_FXT_TEXT_PADDING)
            memcpy(out + done, text + done, SPUR_FXT_TEXT_PADDING);
        if (writes) {
            out[text_size] = '\0';
            out += text_size + 1;
        }
    }
    if (writes && shape->has_end)
        spur_fxt_store_word(first_value, spur_fxt_ns_of(le64toh(spur_load_word(first_value)),
                                                        place->term.ticks_per_second) -
                                             time);
    return differences ? 0 : size;
}

/*
 * Returns the size of the record's event, or 0 if its shape is not known. With `writes` it also
 * makes the event, if there is room, and scribbles on SPUR_DATA_PADDING bytes after that.
 */
SPUR_INLINE size_t spur_fxt_shapes_apply(struct spur_fxt_shapes *shapes,
                                         struct spur_fxt_sighting record, uint64_t time,
                                         bool writes, char *out, size_t room)
{
    size_t first = spur_fxt_shape_hash(record), index = first, size;
    while (SPUR_UNLIKELY(!(size = spur_fxt_shape_apply(&shapes->all[index], record, time, writes,
                                                       out, room))) &&
           index == first)
        index ^= 1;
    return size;
}

/* Whether it is an event record that has a time and is within the bytes left. */
SPUR_INLINE bool spur_fxt_may_have_shape(uint64_t header, size_t bytes_left, size_t *size)
{
    *size = SPUR_FXT_WORD_BYTES * spur_fxt_bits(header, 4, 15);
    return spur_fxt_bits(header, 0, 3) == SPUR_FXT_TYPE_EVENT && *size > SPUR_FXT_WORD_BYTES &&
           *size <= bytes_left;
}
