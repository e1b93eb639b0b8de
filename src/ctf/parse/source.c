#include "ctf/parse/source.h"

#include "ctf/metadata.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Columns count characters, as editors do. A line ends with LF, CRLF or CR. */
static struct spur_metadata_note place_of(const struct spur_source *source, size_t position)
{
    struct spur_metadata_note place = {.line = 1, .column = 1};
    const char *text = source->text;
    for (size_t i = 0; i < position && i < source->size; i++) {
        bool is_lone_return = text[i] == '\r' && (i + 1 == source->size || text[i + 1] != '\n');
        if (text[i] == '\n' || is_lone_return) {
            place.line++;
            place.column = 1;
        } else if ((text[i] & 0xC0) != 0x80) {
            place.column++;
        }
    }
    return place;
}

bool spur_source_place_error(struct spur_source *source, size_t position)
{
    struct spur_metadata_note place = place_of(source, position);
    return spur_error_prefix(source->error, "line %zu, column %zu", place.line, place.column);
}

/* Going through spur_error_set() keeps quoted input on one line. */
static void compose(struct spur_error *message, const char *format, va_list values)
{
    char text[512];
    vsnprintf(text, sizeof text, format, values);
    spur_error_set(message, "%s", text);
}

void spur_source_set_error(struct spur_source *source, size_t position, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    compose(source->error, format, values);
    va_end(values);
    spur_source_place_error(source, position);
}

static bool is_noted(const struct spur_source *source, size_t position)
{
    for (size_t i = 0; i < source->trace->note_count; i++)
        if (source->noted_positions[i] == position)
            return position != SPUR_NOWHERE;
    return false;
}

void spur_source_note(struct spur_source *source, size_t position, const char *format, ...)
{
    struct spur_trace_class *trace = source->trace;
    if (trace->has_more_notes || is_noted(source, position))
        return;

    struct spur_error message;
    va_list values;
    va_start(values, format);
    compose(&message, format, values);
    va_end(values);

    struct spur_metadata_note note = {0};
    if (position != SPUR_NOWHERE)
        note = place_of(source, position);
    note.text = spur_arena_copy(&trace->arena, message.message, strlen(message.message));
    if (!trace->notes)
        trace->notes =
            SPUR_ARENA_NEW(&trace->arena, struct spur_metadata_note, SPUR_SOURCE_MAX_NOTES);
    if (!trace->notes || !note.text || trace->note_count == SPUR_SOURCE_MAX_NOTES) {
        trace->has_more_notes = true;
        return;
    }
    source->noted_positions[trace->note_count] = position;
    trace->notes[trace->note_count++] = note;
}

bool spur_source_spend(struct spur_source *source, size_t position, uint64_t fields)
{
    if (fields > source->budget)
        return spur_source_fail(source, position,
                                "the types expand to more than the limit of %d fields plus %d "
                                "for each byte of metadata",
                                SPUR_METADATA_BASE_FIELDS, SPUR_METADATA_FIELDS_PER_BYTE);
    source->budget -= fields;
    return true;
}

void *spur_source_alloc(struct spur_source *source, size_t count, size_t item_size)
{
    void *memory = spur_arena_alloc(&source->trace->arena, count, item_size);
    if (!memory)
        spur_error_no_memory(source->error);
    return memory;
}

void *spur_source_copy(struct spur_source *source, const void *bytes, size_t size)
{
    void *copy = spur_arena_copy(&source->trace->arena, bytes, size);
    if (!copy)
        spur_error_no_memory(source->error);
    return copy;
}
