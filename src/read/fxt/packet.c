/* Making a packet by its recipe. Whatever the input has become, it stays within its bounds. */
#include "read/fxt/source.h"

#include "fxt/parse.h"
#include "read/fxt/shape.h"

#include <stdlib.h>

struct making {
    const struct spur_fxt_source *source;
    const struct spur_fxt_recipe *recipe;
    const struct spur_packet_entry *entry;
    struct spur_fxt_workshop *workshop;
    struct spur_fxt_place place;
    char *out, *out_end;
};

void spur_fxt_workshop_release(struct spur_fxt_workshop *workshop)
{
    free(workshop->input);
    free(workshop->shapes);
    spur_pile_release(&workshop->pile);
}

bool spur_fxt_fetch(struct spur_fxt_workshop *workshop, const struct spur_fxt_source *source,
                    const struct spur_packet_entry *entry, bool *is_read, struct spur_error *error)
{
    size_t size = entry->size_bytes;
    if (!SPUR_ARRAY_RESERVE(workshop->input, workshop->input_capacity,
                            size + SPUR_FXT_TEXT_PADDING) ||
        (!workshop->shapes && !(workshop->shapes = calloc(1, sizeof *workshop->shapes))))
        return spur_error_no_memory(error);
    memset(workshop->input + size, 0, SPUR_FXT_TEXT_PADDING);
    bool is_sorted = source->recipes[entry->origin].kind == SPUR_FXT_RECIPE_SORTED;
    *is_read = is_sorted || source->is_copied;
    return !*is_read ||
           spur_store_read(is_sorted ? &source->stores->sorted : &source->stores->copies,
                           workshop->input, size,
                           entry->offset_bytes + (is_sorted ? 0 : source->copy_offset), error);
}

SPUR_INLINE bool belongs(const struct making *making, uint64_t time, uint64_t offset)
{
    return time >= making->entry->begin_cycles &&
           (offset < making->recipe->shared_from || time < making->entry->end_cycles);
}

/* Returns the size of the event that it made, if any, and SIZE_MAX if the input has changed. */
static SPUR_OUTLINE size_t take_any(struct making *making, struct spur_bytes raw, uint64_t offset,
                                    char *out, uint64_t *time)
{
    const struct spur_fxt_source *source = making->source;
    struct spur_fxt_parsed parsed;
    struct spur_fxt_record *record = &parsed.record;
    if (spur_fxt_parse(&making->place, raw, offset, &parsed))
        return 0;
    if (!spur_fxt_is_event(record->kind)) {
        spur_fxt_tables_follow(&source->tables, &making->place, record);
        return 0;
    }
    bool has_time = spur_fxt_has_time(record->kind);
    if (has_time == (making->recipe->kind == SPUR_FXT_RECIPE_UNTIMED))
        return 0;
    struct spur_fxt_event event = spur_fxt_event_of(record, source->latest_time);
    *time = event.time = has_time ? event.time : making->entry->begin_cycles;
    if (!belongs(making, event.time, offset))
        return 0;
    if (!spur_fxt_classes_find(&source->classes, &event) ||
        spur_fxt_encode(&event, NULL) > (size_t)(making->out_end - out))
        return SIZE_MAX;
    spur_fxt_shapes_learn(making->workshop->shapes, &making->place, &event);
    return spur_fxt_encode(&event, out);
}

/* With `piles`, the output is that of the workshop's pile. */
SPUR_INLINE enum spur_fxt_making take_records(struct making *making, bool piles)
{
    struct spur_fxt_shapes *shapes = making->workshop->shapes;
    const bool swaps = making->place.swaps,
               is_timed = making->recipe->kind != SPUR_FXT_RECIPE_UNTIMED;
    const uint64_t latest_time = making->source->latest_time;
    const char *next = making->workshop->input, *end = next + making->entry->size_bytes;
    char *out = making->out, *out_end = making->out_end;
    for (uint64_t offset = making->entry->offset_bytes; next < end;) {
        uint64_t header = spur_load_word(next), time = 0;
        size_t size, made = 0;
        bool is_done = false;
        if (SPUR_LIKELY(!swaps && spur_fxt_may_have_shape(header, end - next, &size))) {
            time = spur_fxt_ns_of(spur_load_word(next + SPUR_FXT_WORD_BYTES),
                                  making->place.term.ticks_per_second);
            is_done =
                !is_timed ||
                (time <= latest_time &&
                 (!belongs(making, time, offset) ||
                  (made = spur_fxt_shapes_apply(
                       shapes, (struct spur_fxt_sighting){&making->place, next, header, offset},
                       time, true, out, out_end - out))));
        }
        if (SPUR_UNLIKELY(!is_done)) {
            uint64_t any_time = 0;
            size = spur_fxt_record_bytes(spur_fxt_word(next, swaps));
            if (!size || size > (size_t)(end - next) ||
                (made = take_any(making, (struct spur_bytes){next, size}, offset, out,
                                 &any_time)) == SIZE_MAX)
                return SPUR_FXT_INPUT_CHANGED;
            time = any_time;
        }
        if (piles && made) {
            if (!spur_pile_reserve(&making->workshop->pile, made))
                return SPUR_FXT_NO_MEMORY;
            spur_pile_add(&making->workshop->pile, time, made);
        }
        out += made;
        next += size;
        offset += size;
    }
    return out == out_end ? SPUR_FXT_MADE : SPUR_FXT_INPUT_CHANGED;
}

static SPUR_OUTLINE enum spur_fxt_making take_in_order(struct making *making)
{
    return take_records(making, false);
}

static SPUR_OUTLINE enum spur_fxt_making take_and_sort(struct making *making)
{
    struct spur_pile *pile = &making->workshop->pile;
    char *out = making->out;
    size_t size = making->out_end - out;
    pile->size = pile->count = 0;
    if (!(making->out = spur_pile_reserve(pile, size)))
        return SPUR_FXT_NO_MEMORY;
    making->out_end = making->out + size;
    enum spur_fxt_making result = take_records(making, true);
    if (!spur_pile_sort(pile))
        return SPUR_FXT_NO_MEMORY;
    for (size_t i = 0; i < pile->count; i++)
        out = mempcpy(out, pile->bytes + pile->items[i].offset, pile->items[i].size);
    return result;
}

/* Untimed events were put aside before their time was known. */
static void take_sorted(const struct making *making)
{
    const char *next = making->workshop->input;
    for (char *out = making->out; out < making->out_end;) {
        uint32_t size;
        memcpy(&size, next, sizeof size);
        memcpy(out, next + sizeof size, size);
        if (!spur_load_word(out + SPUR_FXT_TIME_AT))
            spur_fxt_store_word(out + SPUR_FXT_TIME_AT, making->entry->begin_cycles);
        next += sizeof size + size;
        out += size;
    }
}

enum spur_fxt_making spur_fxt_make_packet(struct spur_fxt_workshop *workshop,
                                          const struct spur_stream *stream,
                                          const struct spur_packet_entry *entry, char *out)
{
    const uint64_t words[SPUR_FXT_PACKET_WORD_COUNT] = {
        [SPUR_FXT_PACKET_MAGIC] = SPUR_PACKET_MAGIC,
        [SPUR_FXT_PACKET_STREAM_ID] = stream->id,
        [SPUR_FXT_PACKET_BEGIN] = entry->begin_cycles,
        [SPUR_FXT_PACKET_END] = entry->end_cycles,
        [SPUR_FXT_PACKET_CONTENT_BITS] = entry->content_bits,
        [SPUR_FXT_PACKET_SIZE_BITS] = entry->content_bits,
        [SPUR_FXT_PACKET_DISCARDED] = entry->discarded,
    };
    for (size_t i = 0; i < SPUR_FXT_PACKET_WORD_COUNT; i++)
        spur_fxt_store_word(out + i * sizeof *words, words[i]);

    const struct spur_fxt_source *source = stream->trace->fxt;
    const struct spur_fxt_recipe *recipe = &source->recipes[entry->origin];
    struct making making = {source,
                            recipe,
                            entry,
                            workshop,
                            recipe->place,
                            out + sizeof words,
                            out + entry->content_bits / 8};
    if (recipe->kind != SPUR_FXT_RECIPE_SORTED)
        return recipe->kind == SPUR_FXT_RECIPE_UNORDERED ? take_and_sort(&making)
                                                         : take_in_order(&making);
    take_sorted(&making);
    return SPUR_FXT_MADE;
}
