/* A trace's text, which may be any bytes, as valid UTF-8 inside JSON and CSV. */
#pragma once

#include "base/buffer.h"
#include "export/output.h"

enum spur_quoting {
    SPUR_QUOTING_NONE,
    SPUR_QUOTING_CSV,
    SPUR_QUOTING_JSON,
    SPUR_QUOTING_JSON_IN_CSV,
};

/*
 * Each of these writes text as it stands between its quotes. Every byte that is not part of a
 * valid UTF-8 sequence becomes U+FFFD.
 */
void spur_escape_to_output(struct spur_output *output, struct spur_bytes text,
                           enum spur_quoting quoting);
void spur_escape_to_buffer(struct spur_buffer *buffer, const char *text, enum spur_quoting quoting);

/*
 * Whether a CSV cell with this text needs an apostrophe in front: a spreadsheet would take it for a
 * formula, or it begins with an apostrophe of its own, which keeps the mark removable.
 */
bool spur_needs_apostrophe(struct spur_bytes text);
