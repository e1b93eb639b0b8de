/* A short text of a trace, for the unit tests to compare. */
#pragma once

#include "write/scratch.h"

#include <inttypes.h>
#include <spur/read.h>

static inline void list_report(FILE *out, const struct spur_report *report)
{
    if (report->kind > SPUR_REPORT_LOST_PACKETS)
        fprintf(out, "<%s> ", report->message);
    else
        fprintf(out, "<%" PRIu64 " %s> ", report->count,
                report->kind == SPUR_REPORT_LOST_EVENTS ? "events" : "packets");
}

/* Each event is "NAME@CYCLES", and "=N" if it has a field `n`. The text lasts until the next call.
 */
static inline const char *listing_of(const char *path)
{
    static char text[1 << 16];
    FILE *out = fmemopen(text, sizeof text, "w");
    struct spur_reader *reader = spur_reader_open(&path, 1, NULL, &error);
    assert_done(reader);
    struct spur_cursor *cursor = spur_cursor_open(reader, NULL, &error);
    const struct spur_batch *batch;
    text[0] = '\0';
    while (spur_cursor_next(cursor, &batch, &error) == SPUR_READ_BATCH) {
        for (size_t i = 0, reported = 0; i <= batch->event_count; i++) {
            while (reported < batch->report_count && batch->reports[reported]->event_index == i)
                list_report(out, batch->reports[reported++]);
            if (i == batch->event_count)
                break;
            const struct spur_event_type *type = spur_event_type_of(batch->events[i]);
            struct spur_value n = spur_event_get(batch->events[i], spur_event_type_find(type, "n"));
            fprintf(out, "%s@%" PRIu64, spur_event_type_name(type),
                    spur_event_cycles(batch->events[i]));
            fprintf(out, n.field ? "=%" PRIu64 " " : " ", n.as_unsigned);
        }
    }
    spur_cursor_close(cursor);
    spur_reader_close(reader);
    fclose(out);
    return text;
}
