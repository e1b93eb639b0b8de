/* What `spur print` was asked for. */
#pragma once

#include "cli/reading.h"
#include "export/text.h"

enum spur_print_format {
    SPUR_PRINT_TEXT,
    SPUR_PRINT_JSONL,
    SPUR_PRINT_CSV,
    SPUR_PRINT_DUMMY,
    SPUR_PRINT_METADATA, /* from here on, no events are read */
    SPUR_PRINT_FXT_RECORDS,
};

struct spur_print_options {
    struct spur_cli_reading reading;
    bool wants_help, follows;
    enum spur_print_format format;
    const char *output_path; /* NULL for standard output */
    int64_t thread_count;
    char *const *paths;
    size_t path_count;

    struct spur_text_options text;
    bool counts_from_start;
    enum spur_text_color warning_color;
    struct spur_debug_info_options debug_info;
};

/* Returns an exit status. The caller closes `reading` whatever it is. */
int spur_print_options_parse(struct spur_print_options *options, int argc, char **argv);

void spur_print_help(void);
