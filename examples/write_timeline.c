#include <spur/write.h>
#include <stdio.h>

int main(void)
{
    const struct spur_fxt_argument id = {
        .name = {"id", 2}, .type = SPUR_FXT_ARGUMENT_UINT32, .as_unsigned = 7};
    const struct spur_fxt_record span = {.kind = SPUR_FXT_DURATION_COMPLETE,
                                         .ticks = 1000,
                                         .end_ticks = 2500,
                                         .thread = {.process_id = 10, .thread_id = 11},
                                         .category = {"shop", 4},
                                         .name = {"order", 5},
                                         .arguments = &id,
                                         .argument_count = 1};
    struct spur_error error;
    struct spur_fxt_writer *writer = spur_fxt_writer_open("orders.fxt", &error);
    bool is_written = spur_fxt_writer_write(writer, &span, &error);
    if (spur_fxt_writer_close(writer, &error) && is_written)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
