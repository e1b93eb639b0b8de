/* One thread's means of turning events into lines. */
#pragma once

#include "export/text/script.h"

#define SPUR_PRINTER_CONTEXTS 1024

/* The text of a packet's context, which repeats on each of its lines. */
struct spur_context_text {
    uint64_t packet_serial;
    size_t size;
    char bytes[5 * SPUR_LITERAL_BLOCK];
};

struct spur_short_text {
    size_t size;
    char bytes[6 * SPUR_LITERAL_BLOCK];
};

/* What a line's delta is counted from. */
struct spur_line_before {
    bool exists;
    uint64_t time; /* in the unit shown */
};

struct spur_printer {
    const struct spur_text_options *options;
    struct spur_script_writer writer;
    const struct spur_cue **scripts; /* by type index; each is compiled at its first use */
    struct spur_short_text before_time, after_time;

    /* `before_time` and the time up to its point, for all times of one second. */
    struct spur_short_text second;
    uint64_t second_start_ns, second_span_ns;

    /* Set for each batch. */
    struct spur_line_before before;
    const struct spur_event *first_negative; /* in all the output; NULL if it is not here */
    struct spur_code_place *places;          /* by event, with debug information */
    size_t place_capacity;

    /* Of the line being written. */
    struct spur_output *output;
    const struct spur_event *const *event, *const *batch_events;

    struct spur_context_text contexts[SPUR_PRINTER_CONTEXTS]; /* by stream, sharing if they must */
};

/* NULL when out of memory. */
struct spur_printer *spur_printer_create(const struct spur_text_options *options,
                                         size_t type_count);
void spur_printer_destroy(struct spur_printer *printer);

bool spur_printer_format(struct spur_printer *printer, const struct spur_batch *batch, size_t first,
                         size_t end, struct spur_output *output);
