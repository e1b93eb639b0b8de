/* Any file that opens gives exactly its records as events, in time order, and they print. */
#include "claims.h"

#include "base/file.h"
#include "export/text.h"
#include "read/fxt/encode.h"
#include "read/fxt_origin.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of the record's line in the listing. Their sum does not depend on the order. */
static uint64_t hash_of(const struct spur_fxt_record *record)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    spur_fxt_list_record(out, record);
    fclose(out);
    uint64_t hash = record->provider_id;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001B3;
    free(text);
    return hash;
}

static uint64_t sum_records(const char *path)
{
    struct spur_error error;
    struct spur_fxt_reader *reader = spur_fxt_reader_open(path, &error);
    const struct spur_fxt_record *found;
    uint64_t sum = 0;
    for (enum spur_fxt_status status;
         (status = spur_fxt_reader_next(reader, &found, &error)) > SPUR_FXT_END;) {
        if (status != SPUR_FXT_RECORD || !spur_fxt_is_event(found->kind))
            continue;
        struct spur_fxt_record record = *found;
        record.ticks = spur_fxt_ns_of(record.ticks, record.ticks_per_second);
        if (record.kind == SPUR_FXT_DURATION_COMPLETE)
            record.end_ticks = spur_fxt_ns_of(record.end_ticks, record.ticks_per_second);
        sum += hash_of(&record);
    }
    spur_fxt_reader_close(reader);
    return sum;
}

static uint64_t hash_of_event(const struct spur_event *event)
{
    struct spur_arena arena = {0};
    const struct spur_fxt_origin *origin;
    require(spur_fxt_origin_of(spur_event_type_of(event), &arena, &origin) && origin,
            "it has an origin");
    struct spur_fxt_record record;
    struct spur_fxt_argument arguments[SPUR_FXT_MAX_ARGUMENTS];
    spur_fxt_origin_restore(origin, event, &record, arguments);
    uint64_t hash = hash_of(&record);
    spur_arena_release(&arena);
    return hash;
}

static uint64_t sum_events(struct spur_cursor *cursor)
{
    struct spur_error error;
    const struct spur_batch *batch;
    uint64_t sum = 0;
    int64_t time_ns = INT64_MIN;
    while (spur_cursor_next(cursor, &batch, &error) == SPUR_READ_BATCH)
        for (size_t i = 0; i < batch->event_count; i++) {
            require(spur_event_time_ns(batch->events[i]) >= time_ns, "time does not step back");
            time_ns = spur_event_time_ns(batch->events[i]);
            sum += hash_of_event(batch->events[i]);
        }
    return sum;
}

static void ignore(void *context, const struct spur_report *report)
{
    (void)context;
    (void)report;
}

static void print(const struct spur_reader *reader, struct spur_cursor *cursor)
{
    struct spur_error error;
    struct spur_formatter formatter;
    const struct spur_text_options options = {.in_utc = true};
    require(spur_text_create(&formatter, reader, &options, &error), "its classes can be printed");
    struct spur_output_job job = {cursor, &formatter, open("/dev/null", O_WRONLY | O_CLOEXEC), 1,
                                  ignore};
    require(spur_output_run(&job, &error) != SPUR_OUTPUT_FAILED, "its events can be printed");
    close(job.descriptor);
    spur_text_destroy(&formatter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > MAX_INPUT_BYTES)
        return -1;
    int file = memfd_create("trace", MFD_CLOEXEC);
    require(spur_write_all(file, data, size), "the file is written");
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct spur_error error;
    struct spur_reader *reader = spur_reader_open((const char *[]){path}, 1, NULL, &error);
    if (reader) {
        struct spur_cursor *cursor = spur_cursor_open(reader, NULL, &error);
        require(sum_events(cursor) == sum_records(path), "the events are the records");
        spur_cursor_seek(cursor, INT64_MIN);
        print(reader, cursor);
        spur_cursor_close(cursor);
    }
    spur_reader_close(reader);
    close(file);
    return 0;
}
