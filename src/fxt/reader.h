/* What is behind a reader of records, for the pass that puts them in time order. */
#pragma once

#include "base/buffer.h"
#include "fxt/input.h"
#include "fxt/parse.h"

#define SPUR_FXT_MAX_RECORD_BYTES ((uint64_t)128 << 20)

struct spur_fxt_reader {
    struct spur_bytes chunk; /* what is left of it */
    uint64_t offset_bytes;   /* of the next record */
    struct spur_buffer part; /* the start of that record, if it was in earlier chunks */
    uint64_t bytes_to_skip;
    bool is_finished, has_ended;
    bool is_lost; /* where records start is not known from `damage_offset` on */

    struct spur_fxt_tables tables;
    struct spur_fxt_place place;
    struct spur_fxt_parsed parsed;
    struct spur_fxt_skipped skipped;

    /* The last damage, without its place. */
    struct spur_error problem;
    uint64_t damage_offset;
    bool skipped_one_record; /* which was whole, and within the limit */

    /* NULL when the caller feeds it. */
    char *path;
    struct spur_fxt_input *input;

    /* If set, it is shown every further chunk of the input. */
    bool (*watch)(void *context, struct spur_bytes chunk, struct spur_error *error);
    void *watch_context;
};

/* Whether the chunk starts with a record, so that the caller may take event records off it. */
static inline bool spur_fxt_reader_is_at_record(const struct spur_fxt_reader *reader)
{
    return !reader->part.size && !reader->bytes_to_skip && !reader->is_lost;
}

static inline void spur_fxt_reader_pass(struct spur_fxt_reader *reader, size_t size)
{
    reader->chunk.data += size;
    reader->chunk.size -= size;
    reader->offset_bytes += size;
}
