/* What the parts of the FXT writer share. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "fxt/words.h"
#include "write/copy.h"
#include "write/fxt_dictionary.h"
#include "write/fxt_size.h"

enum {
    SPUR_FXT_MAX_WORDS = 4095, /* of an argument, and of any record but a large one */
    SPUR_FXT_LAST_STRING_INDEX = 0x7FFF,
    SPUR_FXT_LAST_THREAD_INDEX = 0xFF,

    /* The buffer is written out once it is this full, and has room beyond for one more record. */
    SPUR_FXT_FLUSH_WORDS = 16384,
    SPUR_FXT_BUFFER_WORDS =
        SPUR_FXT_FLUSH_WORDS + (SPUR_FXT_MAX_ARGUMENTS + 2) * SPUR_FXT_MAX_WORDS,
};

struct spur_fxt_section {
    uint32_t id;
    uint64_t ticks_per_second; /* 0 until an initialization record is written */
    struct spur_fxt_dictionary strings, threads;
    struct spur_fxt_section *older;
};

struct spur_fxt_writer {
    uint64_t *at;                      /* in `words`, after the last whole record */
    struct spur_fxt_section *provider; /* NULL before the first */
    uint32_t record_number;            /* odd, so never that of an unused entry */
    uint64_t cut_count;
    bool has_failed; /* from then on, records go nowhere */

    struct spur_fxt_section *newest;
    struct spur_map providers_by_id;
    size_t text_bytes;

    int file;
    char *path;
    uint64_t written_bytes;
    struct spur_error failure;
    uint64_t words[SPUR_FXT_BUFFER_WORDS];
};

/* Failures in these are kept in the writer. */

void spur_fxt_run_out_of_memory(struct spur_fxt_writer *writer);

/* Writes the buffer out, and after it the padded payload of its last record, which may be empty. */
void spur_fxt_drain(struct spur_fxt_writer *writer, struct spur_bytes payload);

/* Makes current the provider and tick rate that the record asks for. */
void spur_fxt_enter_provider(struct spur_fxt_writer *writer, const struct spur_fxt_record *record);

/* Does all that spur_fxt_writer_write() promises. */
bool spur_fxt_write_any(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                        struct spur_error *error);

/* Writes a record of a kind from SPUR_FXT_MAGIC on, or returns false to refuse it. */
bool spur_fxt_put_framing(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                          struct spur_error *error);

/* Each returns an index that holds for the current record, and defines it if need be. */
uint32_t spur_fxt_add_string(struct spur_fxt_writer *writer, struct spur_bytes text);
uint32_t spur_fxt_add_thread(struct spur_fxt_writer *writer, const struct spur_fxt_thread *thread);

/* Cuts text that is longer than `limit`, and counts that. */
struct spur_bytes spur_fxt_cut(struct spur_fxt_writer *writer, struct spur_bytes text,
                               size_t limit);

/* Refuses a value that is above `most`. */
bool spur_fxt_check(uint64_t value, uint64_t most, const char *what, struct spur_error *error);

SPUR_INLINE struct spur_bytes spur_fxt_thread_key(const struct spur_fxt_thread *thread)
{
    return (struct spur_bytes){(const char *)thread, sizeof *thread};
}

SPUR_INLINE uint64_t spur_fxt_words_of(uint64_t bytes)
{
    return bytes / 8 + (bytes % 8 != 0);
}

/* Where the words after a new record's header go. */
SPUR_INLINE uint64_t *spur_fxt_begin(struct spur_fxt_writer *writer)
{
    if (SPUR_UNLIKELY(writer->at >= writer->words + SPUR_FXT_FLUSH_WORDS))
        spur_fxt_drain(writer, (struct spur_bytes){0});
    return writer->at + 1;
}

SPUR_INLINE void spur_fxt_end(struct spur_fxt_writer *writer, uint64_t *end, uint64_t header)
{
    *writer->at = htole64(header | (uint64_t)(end - writer->at) << 4);
    writer->at = end;
}

SPUR_INLINE uint64_t *spur_fxt_put_word(uint64_t *at, uint64_t word)
{
    *at = htole64(word);
    return at + 1;
}

SPUR_INLINE uint64_t *spur_fxt_put_bytes(uint64_t *at, struct spur_bytes bytes)
{
    at[bytes.size / 8] = 0;
    spur_copy_bytes((char *)at, bytes.data, bytes.size);
    return at + (bytes.size + 7) / 8;
}
