/* Finding the records in chunks of data. */
#include "fxt/reader.h"

#include "fxt/words.h"

#include <inttypes.h>
#include <stdlib.h>

struct spur_fxt_reader *spur_fxt_reader_create(void)
{
    struct spur_fxt_reader *reader = calloc(1, sizeof *reader);
    struct spur_error ignored;
    if (reader && spur_fxt_tables_start(&reader->tables, &reader->place, &ignored)) {
        reader->chunk.data = "";
        return reader;
    }
    spur_fxt_reader_close(reader);
    return NULL;
}

static bool open_input(struct spur_fxt_reader *reader, const char *path, struct spur_error *error)
{
    if (!(reader->path = strdup(path)))
        return spur_error_no_memory(error);
    if (!(reader->input = spur_fxt_input_open(path, error)) ||
        !spur_fxt_input_read(reader->input, &reader->chunk, error))
        return false;
    if (reader->chunk.size >= SPUR_FXT_WORD_BYTES && spur_fxt_is_magic(reader->chunk.data))
        return true;
    const char *damage = spur_fxt_input_damage(reader->input);
    return spur_error_set(error, "%s is not an FXT trace: %s", path,
                          damage ? damage : "it does not start with the magic record");
}

struct spur_fxt_reader *spur_fxt_reader_open(const char *path, struct spur_error *error)
{
    struct spur_fxt_reader *reader = spur_fxt_reader_create();
    if (reader ? open_input(reader, path, error) : spur_error_no_memory(error))
        return reader;
    spur_fxt_reader_close(reader);
    return NULL;
}

void spur_fxt_reader_close(struct spur_fxt_reader *reader)
{
    if (!reader)
        return;
    spur_fxt_input_close(reader->input);
    spur_fxt_tables_release(&reader->tables);
    spur_buffer_release(&reader->part);
    free(reader->path);
    free(reader);
}

void spur_fxt_reader_feed(struct spur_fxt_reader *reader, const void *bytes, size_t size)
{
    if (size)
        reader->chunk = (struct spur_bytes){bytes, size};
}

void spur_fxt_reader_finish(struct spur_fxt_reader *reader)
{
    reader->is_finished = true;
}

struct spur_fxt_skipped spur_fxt_reader_skipped(const struct spur_fxt_reader *reader)
{
    return reader->skipped;
}

static void add_place(const struct spur_fxt_reader *reader, uint64_t offset_bytes,
                      struct spur_error *error)
{
    spur_error_prefix(error, "offset %" PRIu64, offset_bytes);
    if (reader->path)
        spur_error_prefix(error, "%s", reader->path);
}

/* The reader's `problem` says what it is. */
static enum spur_fxt_status report(struct spur_fxt_reader *reader, uint64_t offset_bytes,
                                   struct spur_error *error)
{
    reader->damage_offset = offset_bytes;
    reader->skipped_one_record = false;
    *error = reader->problem;
    add_place(reader, offset_bytes, error);
    return SPUR_FXT_DAMAGE;
}

/* The next `size` bytes in one piece, or NULL if the chunk runs out first. */
static const char *peek(struct spur_fxt_reader *reader, size_t size)
{
    struct spur_buffer *part = &reader->part;
    if (!part->size && reader->chunk.size >= size)
        return reader->chunk.data;
    if (part->size < size) {
        size_t more =
            size - part->size < reader->chunk.size ? size - part->size : reader->chunk.size;
        spur_buffer_append(part, reader->chunk.data, more);
        reader->chunk.data += more;
        reader->chunk.size -= more;
    }
    return part->size >= size ? part->bytes : NULL;
}

/* Passes what was peeked at last. */
static void pass(struct spur_fxt_reader *reader, size_t size)
{
    if (reader->part.size) {
        reader->part.size = 0;
        reader->offset_bytes += size;
    } else {
        spur_fxt_reader_pass(reader, size);
    }
}

/*
 * Almost any word can pass for a header, so only two exact ones are trusted. A known provider's
 * section is, unless this writer reuses table entries: the replacements might have been lost.
 */
static bool is_landmark(const struct spur_fxt_reader *reader, uint64_t word)
{
    const uint64_t section = 0x20010, id_mask = (uint64_t)UINT32_MAX << 20;
    uint32_t id = (uint32_t)spur_fxt_bits(word, 20, 51);
    return word == SPUR_FXT_MAGIC_WORD ||
           ((word & ~id_mask) == section && id && !reader->tables.has_replacements &&
            spur_fxt_tables_provider(&reader->tables, id));
}

static enum spur_fxt_status report_lost_stretch(struct spur_fxt_reader *reader,
                                                struct spur_error *error)
{
    reader->is_lost = false;
    spur_error_set(&reader->problem, "a record has a size of 0; skipped %" PRIu64 " bytes",
                   reader->offset_bytes - reader->damage_offset);
    return report(reader, reader->damage_offset, error);
}

static enum spur_fxt_status find_landmark(struct spur_fxt_reader *reader, struct spur_error *error)
{
    for (const char *bytes; (bytes = peek(reader, SPUR_FXT_WORD_BYTES));
         pass(reader, SPUR_FXT_WORD_BYTES))
        if (is_landmark(reader, spur_fxt_word(bytes, reader->place.swaps)))
            return report_lost_stretch(reader, error);
    return SPUR_FXT_NEEDS_DATA;
}

static enum spur_fxt_status take_record(struct spur_fxt_reader *reader, struct spur_bytes raw,
                                        struct spur_error *error)
{
    struct spur_fxt_record *record = &reader->parsed.record;
    const char *problem =
        spur_fxt_parse(&reader->place, raw, reader->offset_bytes, &reader->parsed);
    pass(reader, raw.size);
    if (problem) {
        spur_error_set(&reader->problem, "%s; skipped the record", problem);
        report(reader, record->offset_bytes, error);
        reader->skipped_one_record = true;
        return SPUR_FXT_DAMAGE;
    }
    reader->skipped.unknown_records += record->kind == SPUR_FXT_UNKNOWN;
    reader->skipped.unknown_arguments += reader->parsed.unknown_argument_count;
    if (record->kind < SPUR_FXT_MAGIC)
        return SPUR_FXT_RECORD;
    if (!spur_fxt_tables_define(&reader->tables, record, error)) {
        add_place(reader, record->offset_bytes, error);
        return SPUR_FXT_FAILED;
    }
    spur_fxt_tables_follow(&reader->tables, &reader->place, record);
    record->provider_id = reader->place.provider->id;
    record->ticks_per_second = reader->place.term.ticks_per_second;
    return SPUR_FXT_RECORD;
}

static enum spur_fxt_status read_chunk(struct spur_fxt_reader *reader, struct spur_error *error)
{
    if (reader->is_lost)
        return find_landmark(reader, error);
    size_t skipped =
        reader->bytes_to_skip < reader->chunk.size ? reader->bytes_to_skip : reader->chunk.size;
    spur_fxt_reader_pass(reader, skipped);
    reader->bytes_to_skip -= skipped;

    const char *bytes = peek(reader, SPUR_FXT_WORD_BYTES);
    if (!bytes)
        return SPUR_FXT_NEEDS_DATA;
    uint64_t offset = reader->offset_bytes;
    if (!offset)
        reader->place.swaps = spur_fxt_word(bytes, true) == SPUR_FXT_MAGIC_WORD;
    uint64_t size = spur_fxt_record_bytes(spur_fxt_word(bytes, reader->place.swaps));
    if (!size) {
        reader->is_lost = true;
        reader->damage_offset = offset;
        return find_landmark(reader, error);
    }
    if (size > SPUR_FXT_MAX_RECORD_BYTES) {
        pass(reader, SPUR_FXT_WORD_BYTES);
        reader->bytes_to_skip = size - SPUR_FXT_WORD_BYTES;
        spur_error_set(&reader->problem,
                       "a record of %" PRIu64 " bytes is past the limit of %" PRIu64
                       " MiB; skipped the record",
                       size, SPUR_FXT_MAX_RECORD_BYTES >> 20);
        return report(reader, offset, error);
    }
    bytes = peek(reader, size);
    return bytes ? take_record(reader, (struct spur_bytes){bytes, size}, error)
                 : SPUR_FXT_NEEDS_DATA;
}

static enum spur_fxt_status end(struct spur_fxt_reader *reader, struct spur_error *error)
{
    uint64_t offset = reader->offset_bytes;
    size_t left = reader->part.size;
    pass(reader, left);
    if (reader->is_lost)
        return report_lost_stretch(reader, error);
    const char *damage = reader->input ? spur_fxt_input_damage(reader->input) : NULL;
    if (reader->has_ended || (!damage && !left))
        return SPUR_FXT_END;
    reader->has_ended = true;
    spur_error_set(&reader->problem, "%s", damage ? damage : "the data ends inside a record");
    return report(reader, offset, error);
}

static bool refill(struct spur_fxt_reader *reader, struct spur_error *error)
{
    if (!spur_fxt_input_read(reader->input, &reader->chunk, error))
        return false;
    reader->is_finished = !reader->chunk.size;
    return !reader->watch || reader->watch(reader->watch_context, reader->chunk, error);
}

enum spur_fxt_status spur_fxt_reader_next(struct spur_fxt_reader *reader,
                                          const struct spur_fxt_record **record,
                                          struct spur_error *error)
{
    enum spur_fxt_status status;
    while ((status = read_chunk(reader, error)) == SPUR_FXT_NEEDS_DATA) {
        if (reader->part.failed) {
            spur_error_no_memory(error);
            return SPUR_FXT_FAILED;
        }
        if (reader->is_finished)
            return end(reader, error);
        if (!reader->input)
            break;
        if (!refill(reader, error))
            return SPUR_FXT_FAILED;
    }
    if (status == SPUR_FXT_RECORD)
        *record = &reader->parsed.record;
    return status;
}
