/* Events as the text that babeltrace2 prints. */
#pragma once

#include "export/debug_info.h"
#include "export/output.h"

enum spur_text_time {
    SPUR_TEXT_TIME_OF_DAY,
    SPUR_TEXT_TIME_DATE,
    SPUR_TEXT_TIME_SECONDS,
};

enum spur_text_name {
    SPUR_TEXT_NAME_PAYLOAD = 1 << 0,
    SPUR_TEXT_NAME_CONTEXT = 1 << 1,
    SPUR_TEXT_NAME_SCOPE = 1 << 2,
    SPUR_TEXT_NAME_HEADER = 1 << 3,
};
#define SPUR_TEXT_USUAL_NAMES (SPUR_TEXT_NAME_PAYLOAD | SPUR_TEXT_NAME_CONTEXT)

enum spur_text_field {
    SPUR_TEXT_FIELD_TRACE = 1 << 0,
    SPUR_TEXT_FIELD_HOSTNAME = 1 << 1,
    SPUR_TEXT_FIELD_DOMAIN = 1 << 2,
    SPUR_TEXT_FIELD_PROCNAME = 1 << 3,
    SPUR_TEXT_FIELD_VPID = 1 << 4,
    SPUR_TEXT_FIELD_LOG_LEVEL = 1 << 5,
    SPUR_TEXT_FIELD_EMF = 1 << 6,
};
#define SPUR_TEXT_USUAL_FIELDS \
    (SPUR_TEXT_FIELD_HOSTNAME | SPUR_TEXT_FIELD_PROCNAME | SPUR_TEXT_FIELD_VPID)

#define SPUR_TEXT_RESET "\033[0m"

enum spur_text_color {
    SPUR_TEXT_COLOR_NONE,
    SPUR_TEXT_COLOR_BOLD,   /* for terminals that show bold colours as bright ones */
    SPUR_TEXT_COLOR_BRIGHT, /* for the others */
};

struct spur_text_options {
    enum spur_text_time time;
    int64_t zero_ns; /* what SPUR_TEXT_TIME_SECONDS counts from */
    bool in_cycles;  /* for events, instead of `time`; losses keep that form */
    bool in_utc, hides_delta;
    unsigned names;  /* enum spur_text_name */
    unsigned fields; /* enum spur_text_field */
    enum spur_text_color color;
    const struct spur_debug_info_options *debug_info; /* NULL for none */
    bool misses_events; /* the cursor leaves some out, which debug information may need */
};

/* The reader and what the options point to must outlive the formatter. */
bool spur_text_create(struct spur_formatter *formatter, const struct spur_reader *reader,
                      const struct spur_text_options *options, struct spur_error *error);
void spur_text_destroy(struct spur_formatter *formatter);

/* Between these two the reader may change. Deltas and what processes have mapped carry on. */
bool spur_text_pause(struct spur_formatter *formatter, struct spur_error *error);
bool spur_text_resume(struct spur_formatter *formatter, struct spur_error *error);

/* Whether a time before the origin has been shown as seconds for want of a time of day. */
bool spur_text_met_negative_time(const struct spur_formatter *formatter);

/* babeltrace2's line for a loss, without the newline. The caller frees it; NULL if out of memory.
 */
char *spur_text_describe_loss(const struct spur_text_options *options,
                              const struct spur_report *report);
