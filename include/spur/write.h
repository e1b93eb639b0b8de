/*
 * Writing traces, as CTF 1.8, CTF 2 or FXT. C11 and C++17; pkg-config name: spur.
 *
 * One thread at a time may call a writer, or anything that it made. Whatever is passed in is
 * copied. A call that is refused changes nothing, and the writer can go on; after a failure to
 * write a file, every later call fails too, and the files end with a whole packet or record.
 *
 * Nothing here prints, exits or installs a signal handler. No pointer argument may be NULL unless
 * its comment says so.
 */
#ifndef SPUR_WRITE_H
#define SPUR_WRITE_H

#include <spur/fxt.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- CTF values ---- */

/*
 * The value of one number, string or blob. By its kind:
 *
 * UNSIGNED, SIGNED  for an integer, boolean or bit array, in whose range it must be.
 * FLOAT             for a float, to whose precision it is rounded.
 * BITS              for any number of fixed length: its bits, from `as_unsigned`.
 * STRING            for a string: UTF-8 without a NUL, which is converted to the field's encoding.
 * BLOB              for a blob, or for a string: bytes that are in its encoding already.
 *
 * A string with a length is padded with zeros. A blob must have exactly its length.
 */
struct spur_ctf_value {
    enum spur_kind kind;
    union {
        uint64_t as_unsigned;
        int64_t as_signed;
        double as_float;
        struct spur_bytes as_bytes;
    };
};

/* ---- FXT ---- */

struct spur_fxt_writer;

/* Creates the file, which must not exist, and writes the magic record. NULL on failure. */
struct spur_fxt_writer *spur_fxt_writer_open(const char *path, struct spur_error *error);

/*
 * Writes a record of any kind, after the string, thread, provider and initialization records that
 * it needs. Records of those kinds may be written too, but never have to be.
 *
 * A `provider_id` or `ticks_per_second` of 0 means the current one, which at first is provider 1,
 * named "spur", at 10^9. To go to the implicit provider 0, write a provider section.
 *
 * Text is written as it is, but cut at a character boundary to 32,000 bytes (a provider's name to
 * 255). Anything else that the format cannot hold is refused.
 */
bool spur_fxt_writer_write(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                           struct spur_error *error);

/* How many texts have been cut. */
uint64_t spur_fxt_writer_cut_count(const struct spur_fxt_writer *writer);

/* Hands all records so far to the file system. */
bool spur_fxt_writer_flush(struct spur_fxt_writer *writer, struct spur_error *error);

/* Flushes, and frees the writer even if that fails. Accepts NULL. */
bool spur_fxt_writer_close(struct spur_fxt_writer *writer, struct spur_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
