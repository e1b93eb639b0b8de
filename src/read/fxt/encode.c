#include "read/fxt/encode.h"

static bool holds_nul(struct spur_bytes text)
{
    return text.size && memchr(text.data, 0, text.size);
}

/* Names count too, since they become fields when the class is generic. */
static bool has_binary_text(const struct spur_fxt_record *record)
{
    bool found = holds_nul(record->category) || holds_nul(record->name) ||
                 (record->kind == SPUR_FXT_LOG && holds_nul(record->data));
    for (size_t i = 0; !found && i < record->argument_count; i++) {
        const struct spur_fxt_argument *argument = &record->arguments[i];
        found = holds_nul(argument->name) ||
                (argument->type == SPUR_FXT_ARGUMENT_STRING && holds_nul(argument->as_bytes));
    }
    return found;
}

struct spur_fxt_event spur_fxt_event_of(struct spur_fxt_record *record, uint64_t latest_time)
{
    record->ticks = spur_fxt_ns_of(record->ticks, record->ticks_per_second);
    if (record->kind == SPUR_FXT_DURATION_COMPLETE)
        record->end_ticks =
            spur_fxt_ns_of(record->end_ticks, record->ticks_per_second) - record->ticks;
    bool is_too_late = record->ticks > latest_time;
    return (struct spur_fxt_event){
        record,
        (has_binary_text(record) ? SPUR_FXT_FORM_BINARY : 0) |
            (is_too_late ? SPUR_FXT_FORM_TOO_LATE : 0) |
            (record->kind == SPUR_FXT_INSTANT && record->scope ? SPUR_FXT_FORM_SCOPED : 0),
        is_too_late ? latest_time : record->ticks,
    };
}

struct sink {
    char *out; /* NULL to measure */
    size_t size;
};

static void put_number(struct sink *sink, uint64_t value, size_t size)
{
    if (sink->out)
        spur_fxt_store_word(sink->out + sink->size, value);
    sink->size += size;
}

static void put_bytes(struct sink *sink, enum spur_fxt_cell cell, struct spur_bytes bytes)
{
    if (cell == SPUR_FXT_CELL_BYTES)
        put_number(sink, bytes.size, sizeof(uint32_t));
    if (sink->out)
        memcpy(sink->out + sink->size, bytes.data, bytes.size);
    sink->size += bytes.size;
    if (cell == SPUR_FXT_CELL_TEXT)
        put_number(sink, 0, 1);
}

static uint64_t number_at(const void *member, size_t size)
{
    return size == sizeof(uint64_t)   ? *(const uint64_t *)member
           : size == sizeof(uint32_t) ? *(const uint32_t *)member
           : size == sizeof(uint16_t) ? *(const uint16_t *)member
                                      : *(const uint8_t *)member;
}

static void put_part(struct sink *sink, const struct spur_fxt_event *event, enum spur_fxt_part part)
{
    const void *member = (const char *)event->record + spur_fxt_parts[part].offset;
    enum spur_fxt_cell cell = spur_fxt_part_cell(part, event->flags);
    if (cell >= SPUR_FXT_CELL_TEXT)
        put_bytes(sink, cell, *(const struct spur_bytes *)member);
    else
        put_number(sink, number_at(member, spur_fxt_parts[part].size), spur_fxt_cell_bytes[cell]);
}

static void put_argument(struct sink *sink, const struct spur_fxt_argument *argument,
                         unsigned flags)
{
    if (flags & SPUR_FXT_FORM_GENERIC) {
        put_bytes(sink, spur_fxt_argument_cell(SPUR_FXT_ARGUMENT_STRING, flags), argument->name);
        put_number(sink, argument->type, 1);
    }
    enum spur_fxt_cell cell = spur_fxt_argument_cell(argument->type, flags);
    if (cell >= SPUR_FXT_CELL_TEXT)
        put_bytes(sink, cell, argument->as_bytes);
    else
        put_number(sink, argument->as_unsigned, spur_fxt_cell_bytes[cell]);
}

size_t spur_fxt_encode(const struct spur_fxt_event *event, char *out)
{
    const struct spur_fxt_record *record = event->record;
    struct sink sink = {0};
    sink.out = out;
    put_number(&sink, event->id, sizeof event->id);
    put_number(&sink, event->time, sizeof event->time);
    for (uint32_t parts = spur_fxt_parts_of(record->kind, event->flags); parts; parts &= parts - 1)
        put_part(&sink, event, (enum spur_fxt_part)__builtin_ctz(parts));
    if (event->flags & SPUR_FXT_FORM_GENERIC && spur_fxt_has_arguments(record->kind))
        put_number(&sink, record->argument_count, 1);
    for (size_t i = 0; i < record->argument_count; i++)
        put_argument(&sink, &record->arguments[i], event->flags);
    return sink.size;
}
