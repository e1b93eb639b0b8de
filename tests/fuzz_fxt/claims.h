/* What the two targets share. */
#pragma once

#include "export/fxt_listing.h"

#include <stdlib.h>

/* A few bytes can refer to a long string again and again. */
#define MAX_INPUT_BYTES 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition, const char *claim)
{
    if (condition)
        return;
    fprintf(stderr, "this does not hold: %s\n", claim);
    abort();
}
