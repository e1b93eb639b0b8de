/* Converting a reader's events into one output, or into pieces. */
#pragma once

#include "convert/target.h"

enum spur_convert_format {
    SPUR_CONVERT_ANY_CTF, /* 1.8, unless that would lose something */
    SPUR_CONVERT_CTF1 = 1,
    SPUR_CONVERT_CTF2 = 2,
    SPUR_CONVERT_FXT,
    SPUR_CONVERT_JSON,
};

extern const char *const spur_convert_format_names[SPUR_CONVERT_JSON + 1];

struct spur_convert_watcher {
    void *context;

    /* Called often. The fraction is negative when it is not known. False stops the job. */
    bool (*progress)(void *context, uint64_t event_count, double fraction);
    void (*report)(void *context, const struct spur_report *report);
    void (*shortfall)(void *context, const struct spur_shortfall *shortfall);
};

struct spur_convert_job {
    const struct spur_reader *reader;
    struct spur_cursor_options selection;
    enum spur_convert_format format;
    const char *output;
    bool may_replace, carries;
    struct spur_span_rules span_rules;
    uint64_t piece_bytes, piece_ns; /* at most one is not 0 */
    struct spur_convert_watcher watcher;
};

struct spur_convert_result {
    enum spur_convert_format format;
    uint64_t event_count; /* without those that were carried */
    uint64_t piece_count;
};

/* On failure nothing has changed on the disk. Damaged input is no failure. */
bool spur_convert(const struct spur_convert_job *job, struct spur_convert_result *result,
                  struct spur_error *error);
