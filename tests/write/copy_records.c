/* copy_records FROM TO: writes each record of an FXT file that can be read. */
#include "write/require.h"

#include <spur/write.h>

int main(int count, char **words)
{
    REQUIRE(count == 3);
    struct spur_fxt_reader *reader = spur_fxt_reader_open(words[1], &last_error);
    struct spur_fxt_writer *writer = spur_fxt_writer_open(words[2], &last_error);
    REQUIRE(reader && writer);
    const struct spur_fxt_record *record;
    enum spur_fxt_status status;
    while ((status = spur_fxt_reader_next(reader, &record, &last_error)) > SPUR_FXT_END)
        REQUIRE(status == SPUR_FXT_DAMAGE || spur_fxt_writer_write(writer, record, &last_error));
    REQUIRE(status == SPUR_FXT_END && spur_fxt_writer_close(writer, &last_error));
    spur_fxt_reader_close(reader);
    return 0;
}
