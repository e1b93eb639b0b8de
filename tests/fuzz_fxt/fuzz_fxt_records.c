/* Any bytes give the same records and damage in chunks of random sizes as in one. */
#include "claims.h"

#include <string.h>

/* Chunks have from 1 to `most` bytes, each in memory of its own. The caller frees the result. */
static char *list(const uint8_t *data, size_t size, size_t most)
{
    char *text, *chunk = NULL;
    size_t text_size;
    FILE *out = open_memstream(&text, &text_size);
    struct spur_fxt_reader *reader = spur_fxt_reader_create();
    const struct spur_fxt_record *record;
    struct spur_error error;
    enum spur_fxt_status status;
    unsigned seed = (unsigned)size;
    while ((status = spur_fxt_reader_next(reader, &record, &error)) > SPUR_FXT_END) {
        if (status == SPUR_FXT_RECORD) {
            spur_fxt_list_record(out, record);
        } else if (status == SPUR_FXT_DAMAGE) {
            fputs(error.message, out);
        } else if (size) {
            size_t some = most < size ? 1 + rand_r(&seed) % most : size;
            free(chunk);
            chunk = malloc(some);
            spur_fxt_reader_feed(reader, memcpy(chunk, data, some), some);
            data += some;
            size -= some;
        } else {
            spur_fxt_reader_finish(reader);
        }
    }
    require(status == SPUR_FXT_END || strstr(error.message, "limit"), "only a limit is a failure");
    spur_fxt_reader_close(reader);
    free(chunk);
    fclose(out);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > MAX_INPUT_BYTES)
        return -1;
    char *whole = list(data, size, SIZE_MAX), *pieces = list(data, size, 1 + size % 41);
    require(strcmp(whole, pieces) == 0, "chunks make no difference");
    free(whole);
    free(pieces);
    return 0;
}
