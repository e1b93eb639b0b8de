/* What one trace declares: its classes, their metadata text, and how to walk their events. */
#pragma once

#include "archive/event_walk.h"
#include "archive/packet_format.h"
#include "ctf/generate.h"

struct spur_stream_kind {
    uint32_t id;
    const char *name;                /* of its files */
    uint64_t file_bytes, file_count; /* 0 is no limit */
    struct spur_stream_class *stream_class;
    struct spur_walk_table table;
};

/* Set the first two members and zero the rest. It owns the trace class. */
struct spur_catalog {
    struct spur_trace_class *trace_class;
    int ctf_version;
    struct spur_map kinds;
    struct spur_class_walk walk;
    struct spur_buffer text; /* whole declarations, and it only grows */
};

/* NULL if there is none. */
struct spur_stream_kind *spur_catalog_find(const struct spur_catalog *catalog, uint32_t id);

/* For a stream class that the trace class has. NULL on failure. */
struct spur_stream_kind *spur_catalog_add(struct spur_catalog *catalog,
                                          struct spur_stream_class *stream_class, const char *name,
                                          struct spur_error *error);

/* Brings `text` up to date. After a failure, only the next function can. */
bool spur_catalog_generate(struct spur_catalog *catalog, struct spur_error *error);
void spur_catalog_forget_text(struct spur_catalog *catalog);

void spur_catalog_release(struct spur_catalog *catalog);
