/*
 * The blocks of a TSDL text. They may refer to each other in any order, so they become classes
 * only when all are read.
 */
#pragma once

#include "ctf/parse/bind.h"

struct spur_stream_block {
    size_t position;
    uint64_t id;
    const struct spur_draft *packet_context, *event_header, *common_context;
    unsigned roles; /* of its fields, once they are bound */
};

struct spur_event_block {
    size_t position;
    bool has_id, has_stream_id;
    uint64_t id, stream_id;
    const char *name, *emf_uri;
    int log_level;
    const struct spur_draft *specific_context, *payload;
};

struct spur_outline {
    struct spur_binder binder;
    const struct spur_draft *packet_header;
    struct spur_stream_block *streams;
    size_t stream_count, stream_capacity;
    struct spur_event_block *events;
    size_t event_count, event_capacity;
};

/* Adds the stream and event classes to the trace class. There is at least one stream block. */
bool spur_outline_build(struct spur_outline *outline);
