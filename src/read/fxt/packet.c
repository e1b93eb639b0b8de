/* Making a packet by its recipe. Whatever the input has become, it stays within its bounds. */
#include "read/fxt/source.h"

#include "fxt/parse.h"
#include "read/fxt/shape.h"

#include <stdlib.h>

#define SMALLEST_EVENT_BYTES (SPUR_SMALLEST_EVENT_WORDS * sizeof(uint64_t))

struct making {
    const struct spur_fxt_source *source;
    const struct spur_fxt_recipe *recipe;
    const struct spur_packet_entry *entry;
    struct spur_fxt_workshop *workshop;
    struct spur_packet *packet;
    const struct spur_plan *plan;
    struct spur_fxt_place place;
    char *out, *out_end;

    struct spur_pile *events;
    size_t full_size; /* of that pile: from here on it may have no room for another event */
};

void spur_fxt_workshop_release(struct spur_fxt_workshop *workshop)
{
    free(workshop->input);
    free(workshop->shapes);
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

static SPUR_OUTLINE bool grow(struct making *making)
{
    struct spur_pile *events = making->events;
    size_t largest = sizeof(struct spur_event) +
                     (making->plan->event_slot_count + SPUR_FXT_SHAPE_MAX_SLOTS) * sizeof(uint64_t);
    /* An event's frame is about twice the size of a short event. */
    size_t left = making->out_end - making->out, wanted = left < (1 << 20) ? 2 * left : 1 << 20;
    if (!spur_pile_reserve(events, wanted + largest) ||
        !SPUR_ARRAY_RESERVE(events->items, events->item_capacity,
                            events->capacity / SMALLEST_EVENT_BYTES))
        return false;
    making->full_size = events->capacity - largest;
    return true;
}

/* Where the next event goes; NULL when out of memory. */
SPUR_INLINE struct spur_event *next_event(struct making *making)
{
    if (SPUR_UNLIKELY(making->events->size >= making->full_size) && !grow(making))
        return NULL;
    return (struct spur_event *)(making->events->bytes + making->events->size);
}

/* Its slots are filled in. */
SPUR_INLINE void add_event(struct making *making, struct spur_event *event, uint16_t id,
                           uint64_t time, size_t size)
{
    const struct spur_stream_plan *stream = making->plan->streams;
    const struct spur_event_type *type = &stream->types[id];
    *event =
        (struct spur_event){type, making->packet, stream->clock.offset_ns + (int64_t)time, time};
    spur_pile_add(making->events, time, sizeof *event + type->slot_count * sizeof(uint64_t));
    making->out += size;
}

/* Takes the event whose bytes are next in the output. */
static enum spur_fxt_making decode_event(struct making *making)
{
    struct spur_event *event = next_event(making);
    if (!event)
        return SPUR_FXT_NO_MEMORY;
    uint16_t id = (uint16_t)le64toh(spur_load_word(making->out));
    uint64_t time = le64toh(spur_load_word(making->out + SPUR_FXT_TIME_AT));
    struct spur_decoder decoder = {
        spur_position_of(making->out), 8 * (making->out_end - making->out),
        .frames[SPUR_FRAME_EVENT] = event->slots, &making->packet->storage};
    uint64_t end = spur_decode(&decoder, making->plan->streams->types[id].program, SPUR_FRAME_EVENT,
                               8 * SPUR_FXT_EVENT_HEADER_BYTES);
    if (end == SPUR_DECODE_FAILED)
        return SPUR_FXT_NO_MEMORY;
    /* An untimed event has 0, and a packet with one that is really at 0 begins there. */
    add_event(making, event, id, time ? time : making->entry->begin_cycles, end / 8);
    return SPUR_FXT_MADE;
}

SPUR_INLINE bool belongs(const struct making *making, uint64_t time, uint64_t offset)
{
    return time >= making->entry->begin_cycles &&
           (SPUR_LIKELY(offset < making->recipe->shared_from) || time < making->entry->end_cycles);
}

static enum spur_fxt_making take_any(struct making *making, struct spur_bytes raw, uint64_t offset)
{
    const struct spur_fxt_source *source = making->source;
    struct spur_fxt_parsed parsed;
    struct spur_fxt_record *record = &parsed.record;
    if (spur_fxt_parse(&making->place, raw, offset, &parsed))
        return SPUR_FXT_MADE;
    if (!spur_fxt_is_event(record->kind)) {
        spur_fxt_tables_follow(&source->tables, &making->place, record);
        spur_fxt_shapes_doubt(making->workshop->shapes);
        return SPUR_FXT_MADE;
    }
    bool has_time = spur_fxt_has_time(record->kind);
    struct spur_fxt_event event = spur_fxt_event_of(record, source->latest_time);
    if (making->recipe->kind == SPUR_FXT_RECIPE_UNTIMED
            ? has_time
            : !has_time || !belongs(making, event.time, offset))
        return SPUR_FXT_MADE;
    if (!spur_fxt_classes_find(&source->classes, &event) ||
        spur_fxt_encode(&event, NULL) > (size_t)(making->out_end - making->out))
        return SPUR_FXT_INPUT_CHANGED;
    spur_fxt_shapes_learn(making->workshop->shapes, &making->place, &event);
    spur_fxt_encode(&event, making->out);
    return decode_event(making);
}

/* Takes records for as long as their shapes are known, and returns where it stopped. */
static SPUR_OUTLINE const char *take_usual(struct making *restrict making, const char *next,
                                           const char *end, uint64_t offset)
{
    struct spur_fxt_shapes *shapes = making->workshop->shapes;
    const uint64_t latest_time = making->source->latest_time;
    size_t size;
    for (uint64_t header; spur_fxt_may_have_shape(header = spur_load_word(next), end - next, &size);
         next += size, offset += size) {
        uint64_t time = spur_fxt_ns_of(spur_load_word(next + SPUR_FXT_WORD_BYTES),
                                       making->place.term.ticks_per_second);
        struct spur_event *event = next_event(making);
        if (SPUR_UNLIKELY(time > latest_time || !event))
            break;
        if (SPUR_UNLIKELY(!belongs(making, time, offset)))
            continue;
        struct spur_fxt_match match = spur_fxt_shapes_match(
            shapes, (struct spur_fxt_sighting){&making->place, next, header, offset}, true,
            (struct spur_fxt_site){making->out, making->out_end - making->out, event->slots, time});
        if (SPUR_UNLIKELY(!match.size))
            break;
        add_event(making, event, match.id, time, match.size);
    }
    return next;
}

static enum spur_fxt_making take_records(struct making *making)
{
    const char *input = making->workshop->input, *end = input + making->entry->size_bytes;
    const uint64_t start = making->entry->offset_bytes;
    const bool swaps = making->place.swaps,
               is_timed = making->recipe->kind != SPUR_FXT_RECIPE_UNTIMED;
    enum spur_fxt_making result = SPUR_FXT_MADE;
    spur_fxt_shapes_doubt(making->workshop->shapes);
    for (const char *next = input; result == SPUR_FXT_MADE;) {
        if (is_timed && !swaps)
            next = take_usual(making, next, end, start + (next - input));
        if (next == end)
            return making->out == making->out_end ? SPUR_FXT_MADE : SPUR_FXT_INPUT_CHANGED;
        uint64_t header = spur_fxt_word(next, swaps), size = spur_fxt_record_bytes(header);
        if (!size || size > (size_t)(end - next))
            return SPUR_FXT_INPUT_CHANGED;
        if (is_timed || spur_fxt_bits(header, 0, 3) != SPUR_FXT_TYPE_EVENT)
            result = take_any(making, (struct spur_bytes){next, size}, start + (next - input));
        next += size;
    }
    return result;
}

static enum spur_fxt_making take_sorted(struct making *making)
{
    enum spur_fxt_making result = SPUR_FXT_MADE;
    memcpy(making->out, making->workshop->input, making->entry->size_bytes);
    while (result == SPUR_FXT_MADE && making->out < making->out_end)
        result = decode_event(making);
    return result;
}

static char *write_start(const struct spur_stream *stream, const struct spur_packet_entry *entry,
                         char *out)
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
    return out + sizeof words;
}

enum spur_fxt_making spur_fxt_make_packet(struct spur_fxt_workshop *workshop,
                                          struct spur_packet *packet,
                                          const struct spur_packet_entry *entry, char *out,
                                          struct spur_pile *events)
{
    const struct spur_trace *trace = packet->stream->trace;
    const struct spur_fxt_recipe *recipe = &trace->fxt->recipes[entry->origin];
    struct making making = {trace->fxt,
                            recipe,
                            entry,
                            workshop,
                            packet,
                            trace->plan,
                            recipe->place,
                            write_start(packet->stream, entry, out),
                            out + entry->content_bits / 8,
                            events};
    enum spur_fxt_making result =
        recipe->kind == SPUR_FXT_RECIPE_SORTED ? take_sorted(&making) : take_records(&making);
    return recipe->kind != SPUR_FXT_RECIPE_UNORDERED || spur_pile_sort(events) ? result
                                                                               : SPUR_FXT_NO_MEMORY;
}
