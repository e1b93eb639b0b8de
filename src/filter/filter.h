/* Parsing LTTng's filter language. A parsed filter does not change and may be shared. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "filter/program.h"

#define SPUR_FILTER_MAX_TEXT 65536
#define SPUR_FILTER_MAX_STEPS 16

enum spur_filter_root {
    SPUR_FILTER_PAYLOAD,     /* a.b[3] */
    SPUR_FILTER_CONTEXT,     /* $ctx.vpid */
    SPUR_FILTER_APPLICATION, /* $app.provider:name, whose first step is "provider:name" */
};

struct spur_filter_step {
    const char *name; /* NULL for an index */
    uint64_t index;
};

/* A field that the filter reads. Whoever runs the filter binds it once per event class. */
struct spur_filter_operand {
    const char *text; /* as the user wrote it */
    enum spur_filter_root root;
    const struct spur_filter_step *steps; /* the first one is a name */
    size_t step_count;
};

struct spur_filter {
    struct spur_arena arena;
    const struct spur_filter_program *program;
    struct spur_filter_operand *operands;
    size_t operand_count, operand_capacity;
};

/* The caller destroys the result. On failure returns NULL; the message names the column. */
struct spur_filter *spur_filter_parse(const char *text, struct spur_error *error);
void spur_filter_destroy(struct spur_filter *filter);
