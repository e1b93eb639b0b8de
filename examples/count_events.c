/* Counts the events in the traces named on the command line. */
#include <spur/read.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct spur_error error;
    struct spur_reader *reader = spur_reader_open((const char **)argv + 1, argc - 1, NULL, &error);
    struct spur_cursor *cursor = reader ? spur_cursor_open(reader, NULL, &error) : NULL;
    enum spur_read_status status = SPUR_READ_FAILED;
    const struct spur_batch *batch;
    size_t count = 0;
    while (cursor && (status = spur_cursor_next(cursor, &batch, &error)) == SPUR_READ_BATCH)
        count += batch->event_count;
    spur_cursor_close(cursor);
    spur_reader_close(reader);
    status == SPUR_READ_END ? printf("%zu\n", count) : fprintf(stderr, "%s\n", error.message);
    return status != SPUR_READ_END;
}
