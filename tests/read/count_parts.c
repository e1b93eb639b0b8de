/* count_parts TRACE COUNT prints how many events that many parts have between them. */
#include <spur/read.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct spur_error error;
    struct spur_reader *reader =
        argc == 3 ? spur_reader_open((const char **)argv + 1, 1, NULL, &error) : NULL;
    if (!reader)
        return 1;
    struct spur_cursor_options options = {sizeof options, .part_count = strtoul(argv[2], NULL, 10)};
    size_t count = 0;
    for (; options.part < options.part_count; options.part++) {
        struct spur_cursor *cursor = spur_cursor_open(reader, &options, &error);
        const struct spur_batch *batch;
        while (cursor && spur_cursor_next(cursor, &batch, &error) == SPUR_READ_BATCH)
            count += batch->event_count;
        spur_cursor_close(cursor);
    }
    spur_reader_close(reader);
    printf("%zu\n", count);
    return 0;
}
