/* Walking the model without knowing what is done with it. Each call returns false to stop. */
#pragma once

#include "model/trace_class.h"

/* A visitor of field classes goes into children itself, when and if it wants to. */
struct spur_field_visitor {
    bool (*number)(void *context, const struct spur_field_class *field); /* also bits and bools */
    bool (*string)(void *context, const struct spur_field_class *field);
    bool (*blob)(void *context, const struct spur_field_class *field);
    bool (*structure)(void *context, const struct spur_field_class *field);
    bool (*array)(void *context, const struct spur_field_class *field);
    bool (*optional)(void *context, const struct spur_field_class *field);
    bool (*variant)(void *context, const struct spur_field_class *field);
};

bool spur_field_class_accept(const struct spur_field_class *field,
                             const struct spur_field_visitor *visitor, void *context);

struct spur_class_visitor {
    bool (*trace)(void *context, const struct spur_trace_class *trace_class);
    bool (*clock)(void *context, const struct spur_clock_class *clock_class);
    bool (*alias)(void *context, const struct spur_field_class *field);
    bool (*stream)(void *context, const struct spur_stream_class *stream_class);
    bool (*event)(void *context, const struct spur_event_class *event_class);
};

/* How much of a growing trace class has been visited. Zeroed before the first walk. */
struct spur_class_walk {
    bool saw_trace;
    size_t clocks, streams;
    size_t *events; /* per stream class */
    size_t events_capacity;
    struct spur_map aliases;
};

/*
 * Visits what was added since the last walk, each thing once and after all that it refers to.
 * The trace's own packet header cannot use aliases. Visitors set `error` when they stop.
 */
bool spur_class_walk_resume(struct spur_class_walk *walk,
                            const struct spur_trace_class *trace_class,
                            const struct spur_class_visitor *visitor, void *context,
                            struct spur_error *error);
void spur_class_walk_release(struct spur_class_walk *walk);
