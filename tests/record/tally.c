/*
 * Checks the ticks of programs/common.h in a trace too long for a script. Prints the losses, then
 * per source: its number, ticks, first, last and gaps. Fails on a wrong or misordered tick.
 */
#include <spur/read.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SOURCES = 1 << 17
};

static struct source {
    uint64_t count, first, last, gaps;
} sources[MAX_SOURCES];

struct tick_fields {
    const struct spur_field *source, *number, *check;
};

static bool count_tick(const struct spur_event *event, const struct tick_fields *fields)
{
    uint64_t index = spur_event_get(event, fields->source).as_unsigned;
    uint64_t number = spur_event_get(event, fields->number).as_unsigned;
    struct source *source = &sources[index % MAX_SOURCES];
    if (spur_event_get(event, fields->check).as_unsigned !=
            (uint32_t)(number * 2654435761U + index) ||
        (source->count && number <= source->last)) {
        fprintf(stderr, "bad tick %" PRIu64 " of source %" PRIu64 "\n", number, index);
        return false;
    }
    source->gaps += source->count && number != source->last + 1;
    source->first = source->count++ ? source->first : number;
    source->last = number;
    return true;
}

static bool count_batch(const struct spur_batch *batch, const struct tick_fields *fields,
                        uint64_t *lost)
{
    for (size_t i = 0; i < batch->report_count; i++) {
        if (batch->reports[i]->kind != SPUR_REPORT_LOST_EVENTS) {
            fprintf(stderr, "%s\n", batch->reports[i]->message);
            return false;
        }
        *lost += batch->reports[i]->count;
    }
    for (size_t i = 0; i < batch->event_count; i++)
        if (spur_event_get(batch->events[i], fields->source).field &&
            !count_tick(batch->events[i], fields))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    struct spur_error error;
    struct spur_reader *reader = spur_reader_open((const char **)argv + 1, argc - 1, NULL, &error);
    struct spur_cursor *cursor = reader ? spur_cursor_open(reader, NULL, &error) : NULL;
    if (!cursor) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct tick_fields fields = {0};
    for (size_t i = 0; i < spur_reader_type_count(reader); i++) {
        const struct spur_event_type *type = spur_reader_type(reader, i);
        if (strcmp(spur_event_type_name(type), "test:tick") == 0)
            fields = (struct tick_fields){spur_event_type_find(type, "source"),
                                          spur_event_type_find(type, "number"),
                                          spur_event_type_find(type, "check")};
    }

    uint64_t lost = 0;
    const struct spur_batch *batch;
    enum spur_read_status status;
    do
        status = spur_cursor_next(cursor, &batch, &error);
    while (status == SPUR_READ_BATCH && count_batch(batch, &fields, &lost));

    printf("%" PRIu64 "\n", lost);
    for (size_t i = 0; i < MAX_SOURCES; i++)
        if (sources[i].count)
            printf("%zu %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", i, sources[i].count,
                   sources[i].first, sources[i].last, sources[i].gaps);
    spur_cursor_close(cursor);
    spur_reader_close(reader);
    return status != SPUR_READ_END;
}
