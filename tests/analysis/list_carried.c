/*
 * Usage: list_carried TRACE COPY_BYTES. Prints the patterns of what matters, the times of the
 * events that a piece after the trace's end would need, and how many did not fit.
 */
#include "analysis/carry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static size_t copy_bytes, copy_count;

static void *copy_time(void *context, const struct spur_event *event, size_t *size)
{
    int64_t *time_ns = malloc(sizeof *time_ns);
    (void)context;
    if (time_ns)
        *time_ns = spur_event_time_ns(event);
    *size = copy_bytes;
    copy_count++;
    return time_ns;
}

static void release_time(void *context, void *copy)
{
    (void)context;
    copy_count--;
    free(copy);
}

static bool see_all(const struct spur_reader *reader, struct spur_carry *carry,
                    struct spur_error *error)
{
    struct spur_cursor_options options = {sizeof options};
    options.pattern_count = spur_carry_patterns(carry, &options.patterns);
    for (size_t i = 0; i < options.pattern_count; i++)
        printf("%s ", options.patterns[i]);
    struct spur_cursor *cursor = spur_cursor_open(reader, &options, error);
    const struct spur_batch *batch;
    bool is_seen = cursor;
    while (is_seen && spur_cursor_next(cursor, &batch, error) == SPUR_READ_BATCH)
        for (size_t i = 0; i < batch->event_count; i++)
            is_seen &= spur_carry_see(carry, batch->events[i]);
    spur_cursor_close(cursor);
    return is_seen;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    copy_bytes = strtoull(argv[2], NULL, 10);
    struct spur_error error = {""};
    struct spur_reader *reader = spur_reader_open((const char *const *)argv + 1, 1, NULL, &error);
    struct spur_carry *carry =
        reader ? spur_carry_create(reader, (struct spur_span_rules){0},
                                   (struct spur_copier){NULL, copy_time, release_time}, &error)
               : NULL;
    bool is_done = carry && see_all(reader, carry, &error);
    if (is_done) {
        printf("\n");
        for (const struct spur_kept *kept = spur_carry_first(carry); kept; kept = kept->next)
            printf("%" PRId64 " ", *(const int64_t *)kept->copy);
        printf("\n%" PRIu64 "\n", spur_carry_left_out(carry));
    }
    fputs(error.message, stderr);
    spur_carry_destroy(carry);
    spur_reader_close(reader);
    return !is_done || copy_count;
}
