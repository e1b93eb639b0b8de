/* Taking one whole record apart. */
#pragma once

#include "fxt/tables.h"

struct spur_fxt_parsed {
    struct spur_fxt_record record;
    struct spur_fxt_argument arguments[SPUR_FXT_MAX_ARGUMENTS];
    unsigned unknown_argument_count;
};

/* `raw` has the size that its header gives. Returns NULL, or a constant that says what is wrong. */
const char *spur_fxt_parse(const struct spur_fxt_place *place, struct spur_bytes raw,
                           uint64_t offset_bytes, struct spur_fxt_parsed *parsed);
