/* One program or library on disk, with its debugging information wherever that is kept. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a trace says about a file. */
struct spur_binary_identity {
    const char *path;
    const char *build_id;  /* lower-case hexadecimal; NULL when not known */
    const char *link_name; /* of a separate debug file; NULL when not known */
    uint32_t link_crc;
};

/* A name is NULL when it is not known, and otherwise lives as long as the binary. */
struct spur_symbol {
    const char *function, *file;
    uint64_t function_address, line;
};

struct spur_binary;

/*
 * False only for lack of memory. `*binary` is NULL when the identity has a build id and the file
 * does not have the same. A file that is missing is otherwise a binary with no symbols.
 * It keeps no descriptor open.
 */
bool spur_binary_open(const struct spur_binary_identity *identity, const char *debug_dir,
                      struct spur_binary **binary);

/* Accepts NULL. */
void spur_binary_close(struct spur_binary *binary);

struct spur_symbol spur_binary_look_up(const struct spur_binary *binary, uint64_t address);
