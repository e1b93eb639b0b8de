/* An event type's fields, compiled for turning into arguments with dotted names. */
#pragma once

#include "analysis/meaning.h"
#include "export/label_index.h"

#include <spur/fxt.h>

/* An array that is longer, or is inside another, becomes one text. */
#define SPUR_PLAN_MAX_ELEMENTS 16

enum spur_argument_form {
    SPUR_FORM_NUMBER, /* whose bits, under `mask`, are an argument of `type` */
    SPUR_FORM_UINT64,
    SPUR_FORM_LABELLED,
    SPUR_FORM_STRING,
    SPUR_FORM_TEXT,
    SPUR_FORM_STRUCT,
    SPUR_FORM_CHOICE,
    SPUR_FORM_ARRAY,
};

struct spur_argument_node {
    const struct spur_field *field;
    struct spur_bytes name;
    enum spur_argument_form form;
    enum spur_fxt_argument_type type;
    uint64_t mask;
    const struct spur_label_index *labels;

    /* Members, options or elements. They are compiled when an event first needs them. */
    struct spur_argument_node *children;
    size_t child_count;
};

/* Its nodes' fields are all held by every event of the type. */
struct spur_argument_plan {
    struct spur_argument_node *nodes;
    size_t count;
};

/* Zero it. */
struct spur_argument_plans {
    struct spur_arena arena;
    struct spur_map labels_by_class;
};

void spur_argument_plans_release(struct spur_argument_plans *plans);

/* Leaves out the fields that say whose the event is. NULL when out of memory. */
const struct spur_argument_plan *spur_argument_plan_compile(struct spur_argument_plans *plans,
                                                            const struct spur_event_type *type,
                                                            const struct spur_meaning *meaning);

/* Makes sure of the node's first `count` children. False when out of memory. */
bool spur_argument_node_expand(struct spur_argument_plans *plans, struct spur_argument_node *node,
                               size_t count);
