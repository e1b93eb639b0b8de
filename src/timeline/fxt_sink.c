#include "timeline/sink.h"

#include "write/fxt_size.h"

#include <stdlib.h>

struct fxt_file {
    struct spur_fxt_writer *writer;
    struct spur_shortfall *shortfalls;
};

static void *open_file(const char *path, int64_t origin_ns, struct spur_shortfall *shortfalls,
                       struct spur_error *error)
{
    struct fxt_file *file = malloc(sizeof *file);
    (void)origin_ns;
    if (!file) {
        spur_error_no_memory(error);
        return NULL;
    }
    *file = (struct fxt_file){spur_fxt_writer_open(path, error), shortfalls};
    if (file->writer)
        return file;
    free(file);
    return NULL;
}

static bool write_record(void *state, const struct spur_fxt_record *record,
                         struct spur_error *error)
{
    struct fxt_file *file = state;
    return spur_fxt_writer_write(file->writer, record, error);
}

static uint64_t size_bytes(const void *state)
{
    const struct fxt_file *file = state;
    return spur_fxt_writer_size_bytes(file->writer);
}

static bool close_file(void *state, uint64_t end_ticks, struct spur_error *error)
{
    struct fxt_file *file = state;
    (void)end_ticks;
    file->shortfalls[SPUR_SHORT_TEXT_CUT].count += spur_fxt_writer_cut_count(file->writer);
    bool is_closed = spur_fxt_writer_close(file->writer, error);
    free(file);
    return is_closed;
}

const struct spur_sink spur_fxt_sink = {
    .limits = {SPUR_FXT_MAX_ARGUMENTS, SPUR_FXT_MAX_TEXT_BYTES},
    .latest_start_ns = INT64_MAX,
    .open = open_file,
    .write = write_record,
    .bound_bytes = spur_fxt_record_bound_bytes,
    .size_bytes = size_bytes,
    .close = close_file,
};
