/*
 * The classes of an input trace, recast so that one version of CTF can express them and any choice
 * of their events can be written again. What already meets both needs keeps its layout.
 */
#pragma once

#include "read/event.h"
#include "write/encoder.h"

/* What a reader of the output will find different. */
enum spur_change {
    SPUR_CHANGE_TO_INTEGER,
    SPUR_CHANGE_TO_BYTES,
    SPUR_CHANGE_ENCODING,
    SPUR_CHANGE_TO_VARIANT,
    SPUR_CHANGE_PREFACE,
    SPUR_CHANGE_CONTEXT,
    SPUR_CHANGE_NAME,
    SPUR_CHANGE_HIDDEN_FIELD,
    SPUR_CHANGE_DETAIL,
    SPUR_CHANGE_OFFSET,
    SPUR_CHANGE_COUNT,
};

/* How one field of the input is written. */
struct spur_recipe {
    const struct spur_field *source;
    struct spur_field_class class;
    const char *name; /* in the output */
    struct spur_recipe *parent, *children;
    size_t child_count;

    bool has_preface; /* its length or choice is written just before it, in a field that is new */
    bool is_wrapper;  /* a structure that is new, around one child and its preface */
    bool is_open;     /* while it is being made */
};

struct spur_recast_type {
    const struct spur_event_class *class;
    const struct spur_recipe *scopes[3]; /* the contexts and the payload; each may be NULL */
    const struct spur_step *last_step;   /* NULL unless its bodies can be copied as they are */
};

struct spur_recast_stream {
    const struct spur_stream_class *class;
    const struct spur_recipe *scopes[2]; /* the packet header and context; each may be NULL */
    bool keeps_layout;                   /* so its packets can be copied */
    struct spur_recast_type *types;      /* in the order of the plan's */
};

struct spur_recast {
    struct spur_trace_class *class;     /* its arena holds the rest; it borrows the input's text */
    struct spur_recast_stream *streams; /* in the order of the plan's */
    uint64_t changes[SPUR_CHANGE_COUNT];
};

/*
 * With `only_copies`, the caller promises to write no event anew, which lets more framing stay. It
 * destroys `recast->class` whether or not this succeeds.
 */
bool spur_recast_trace(struct spur_recast *recast, const struct spur_trace *trace, int ctf_version,
                       bool only_copies, struct spur_error *error);

/* Values for the encoder. A zeroed list is empty; free `items` afterwards. */
struct spur_value_list {
    struct spur_ctf_value *items;
    size_t count, capacity;
};

/* Appends those of some scopes that share a frame. They borrow from it. False: out of memory. */
bool spur_recast_values(struct spur_value_list *list, const struct spur_recipe *const *scopes,
                        size_t scope_count, const uint64_t *frame);
