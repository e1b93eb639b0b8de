/*
 * restore_records TRACE [PARTS | @NS]...: lists the records that a trace's events came from, each
 * after its provider. Without more arguments it reads all; else it reads it in so many parts, or
 * seeks to a time and lists five.
 */
#include "export/fxt_listing.h"
#include "read/fxt_origin.h"

#include <stdlib.h>

static struct spur_error error;
static const struct spur_fxt_origin **origins;

static void need(bool is_done)
{
    if (!is_done) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void list_event(const struct spur_event *event)
{
    const struct spur_fxt_origin *origin =
        origins[spur_event_type_index(spur_event_type_of(event))];
    if (!origin) {
        puts("foreign");
        return;
    }
    struct spur_fxt_record record;
    struct spur_fxt_argument arguments[SPUR_FXT_MAX_ARGUMENTS];
    spur_fxt_origin_restore(origin, event, &record, arguments);
    printf("%u ", record.provider_id);
    spur_fxt_list_record(stdout, &record);
}

static void list(struct spur_cursor *cursor, size_t most)
{
    const struct spur_batch *batch;
    enum spur_read_status status = SPUR_READ_END;
    while (most && (status = spur_cursor_next(cursor, &batch, &error)) == SPUR_READ_BATCH)
        for (size_t i = 0; most && i < batch->event_count; i++, most--)
            list_event(batch->events[i]);
    need(status != SPUR_READ_FAILED);
}

static void list_parts(const struct spur_reader *reader, uint32_t count)
{
    for (uint32_t part = 0; part < count; part++) {
        struct spur_cursor_options options = {sizeof options, .part = part, .part_count = count};
        struct spur_cursor *cursor = spur_cursor_open(reader, &options, &error);
        need(cursor);
        list(cursor, SIZE_MAX);
        spur_cursor_close(cursor);
    }
}

int main(int argc, char **argv)
{
    struct spur_arena arena = {0};
    struct spur_reader *reader = spur_reader_open((const char **)argv + 1, 1, NULL, &error);
    need(reader);
    origins =
        SPUR_ARENA_NEW(&arena, const struct spur_fxt_origin *, spur_reader_type_count(reader));
    struct spur_cursor *cursor = spur_cursor_open(reader, NULL, &error);
    need(origins && cursor);
    for (size_t i = 0; i < spur_reader_type_count(reader); i++)
        need(spur_fxt_origin_of(spur_reader_type(reader, i), &arena, &origins[i]));
    if (argc == 2)
        list(cursor, SIZE_MAX);
    for (int i = 2; i < argc; i++) {
        if (*argv[i] == '@') {
            spur_cursor_seek(cursor, strtoll(argv[i] + 1, NULL, 10));
            list(cursor, 5);
        } else {
            list_parts(reader, (uint32_t)strtoul(argv[i], NULL, 10));
        }
    }
    spur_cursor_close(cursor);
    spur_reader_close(reader);
    spur_arena_release(&arena);
    return 0;
}
