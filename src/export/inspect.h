/* The work of `spur info`, `spur check` and `spur index`. */
#pragma once

#include <spur/read.h>
#include <stdio.h>

struct spur_inspection {
    const struct spur_reader *reader;
    FILE *out;
    bool as_json;
    void (*warn)(const char *message); /* for what is not the command's result */

    bool found_fault; /* set on the way */
    struct spur_error error;
};

/* Each returns false, with the error set, if it could not finish. */

/* Describes classes, streams, times and losses without reading events. */
bool spur_inspect_info(struct spur_inspection *inspection);

/* Decodes everything, and lists the damage and the notes on the metadata. */
bool spur_inspect_check(struct spur_inspection *inspection);

/* Writes the index files that are missing. Each appears whole, and none is replaced. */
bool spur_inspect_index(struct spur_inspection *inspection);
