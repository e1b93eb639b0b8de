/* Writing events as `spur print` was asked to, from one cursor or from several in a row. */
#pragma once

#include "base/buffer.h"
#include "cli/print_options.h"

/* Set the first three. The functions return an exit status. */
struct spur_print_output {
    struct spur_print_options *options;
    int descriptor;
    unsigned thread_count;
    bool is_closed; /* nobody reads it any more */

    struct spur_formatter formatter;
    struct spur_buffer header; /* the one last written */
};

/* Writes the events of the options' cursor. Their reader is the same each time. */
int spur_print_output_write(struct spur_print_output *output, bool has_new_types);

/* Returns `status`. */
int spur_print_output_end(struct spur_print_output *output, int status);

int spur_print_bytes(const struct spur_buffer *text, int descriptor);
