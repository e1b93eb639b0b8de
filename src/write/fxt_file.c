/* The FXT writer's file and buffer. */
#include "write/fxt_state.h"

#include "write/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void spur_fxt_run_out_of_memory(struct spur_fxt_writer *writer)
{
    if (!writer->has_failed)
        spur_error_no_memory(&writer->failure);
    writer->has_failed = true;
}

void spur_fxt_drain(struct spur_fxt_writer *writer, struct spur_bytes payload)
{
    static const char zeros[8];
    size_t size = (writer->at - writer->words) * sizeof *writer->at, padding = -payload.size % 8;
    writer->at = writer->words;
    if (writer->has_failed)
        return;
    if (spur_append_whole(writer->file, writer->words, size, writer->written_bytes) &&
        spur_append_whole(writer->file, payload.data, payload.size, writer->written_bytes) &&
        spur_append_whole(writer->file, zeros, padding, writer->written_bytes)) {
        writer->written_bytes += size + payload.size + padding;
    } else {
        spur_error_from_errno(&writer->failure, "cannot write '%s'", writer->path);
        writer->has_failed = true;
    }
}

static void destroy(struct spur_fxt_writer *writer)
{
    while (writer->newest) {
        struct spur_fxt_section *provider = writer->newest;
        writer->newest = provider->older;
        spur_fxt_dictionary_release(&provider->strings);
        spur_fxt_dictionary_release(&provider->threads);
        free(provider);
    }
    spur_map_release(&writer->providers_by_id);
    free(writer->path);
    free(writer);
}

struct spur_fxt_writer *spur_fxt_writer_open(const char *path, struct spur_error *error)
{
    struct spur_fxt_writer *writer = calloc(1, sizeof *writer);
    if (!writer || !(writer->path = strdup(path))) {
        free(writer);
        spur_error_no_memory(error);
        return NULL;
    }
    writer->file = spur_create_appendable(AT_FDCWD, path);
    if (writer->file < 0) {
        if (errno == EEXIST)
            spur_error_set(error, "'%s' exists, and a trace is never overwritten", path);
        else
            spur_error_from_errno(error, "cannot create '%s'", path);
        destroy(writer);
        return NULL;
    }
    writer->at = writer->words;
    spur_fxt_put_framing(writer, &(struct spur_fxt_record){.kind = SPUR_FXT_MAGIC}, error);
    return writer;
}

uint64_t spur_fxt_writer_cut_count(const struct spur_fxt_writer *writer)
{
    return writer ? writer->cut_count : 0;
}

uint64_t spur_fxt_writer_size_bytes(const struct spur_fxt_writer *writer)
{
    return writer->written_bytes + (writer->at - writer->words) * sizeof *writer->at;
}

bool spur_fxt_writer_flush(struct spur_fxt_writer *writer, struct spur_error *error)
{
    if (!writer)
        return false;
    spur_fxt_drain(writer, (struct spur_bytes){0});
    if (writer->has_failed)
        *error = writer->failure;
    return !writer->has_failed;
}

bool spur_fxt_writer_close(struct spur_fxt_writer *writer, struct spur_error *error)
{
    if (!writer)
        return true;
    bool is_written = spur_fxt_writer_flush(writer, error);
    if (close(writer->file) != 0 && is_written)
        is_written = spur_error_from_errno(error, "cannot write '%s'", writer->path);
    destroy(writer);
    return is_written;
}
