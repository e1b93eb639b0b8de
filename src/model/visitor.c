#include "model/visitor.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

bool spur_field_class_accept(const struct spur_field_class *field,
                             const struct spur_field_visitor *visitor, void *context)
{
    switch (field->kind) {
    case SPUR_FIELD_STRING:
        return visitor->string(context, field);
    case SPUR_FIELD_BLOB:
        return visitor->blob(context, field);
    case SPUR_FIELD_STRUCT:
        return visitor->structure(context, field);
    case SPUR_FIELD_ARRAY:
        return visitor->array(context, field);
    case SPUR_FIELD_OPTIONAL:
        return visitor->optional(context, field);
    case SPUR_FIELD_VARIANT:
        return visitor->variant(context, field);
    default:
        return visitor->number(context, field);
    }
}

struct trip {
    struct spur_class_walk *walk;
    const struct spur_class_visitor *visitor;
    void *context;
    struct spur_error *error;
};

static bool visit_aliases(const struct trip *trip, const struct spur_field_class *field)
{
    if (!field ||
        (field->alias && spur_map_get(&trip->walk->aliases, field->alias, strlen(field->alias))))
        return true;
    for (size_t i = 0; i < field->member_count; i++)
        if (!visit_aliases(trip, field->members[i].field_class))
            return false;
    if (!visit_aliases(trip, field->element))
        return false;
    if (!field->alias)
        return true;
    if (!spur_map_put(&trip->walk->aliases, field->alias, strlen(field->alias), field))
        return spur_error_no_memory(trip->error);
    return trip->visitor->alias(trip->context, field);
}

static bool visit_stream(const struct trip *trip, const struct spur_stream_class *stream,
                         size_t index)
{
    struct spur_class_walk *walk = trip->walk;
    if (index == walk->streams) {
        if (!SPUR_ARRAY_RESERVE(walk->events, walk->events_capacity, index + 1))
            return spur_error_no_memory(trip->error);
        walk->events[walk->streams++] = 0;
        if (!visit_aliases(trip, stream->packet_context) ||
            !visit_aliases(trip, stream->event_header) ||
            !visit_aliases(trip, stream->common_context) ||
            !trip->visitor->stream(trip->context, stream))
            return false;
    }
    while (walk->events[index] < stream->event_class_count) {
        const struct spur_event_class *event = stream->event_classes[walk->events[index]++];
        if (!visit_aliases(trip, event->specific_context) || !visit_aliases(trip, event->payload) ||
            !trip->visitor->event(trip->context, event))
            return false;
    }
    return true;
}

bool spur_class_walk_resume(struct spur_class_walk *walk,
                            const struct spur_trace_class *trace_class,
                            const struct spur_class_visitor *visitor, void *context,
                            struct spur_error *error)
{
    if (!walk->saw_trace && !visitor->trace(context, trace_class))
        return false;
    walk->saw_trace = true;
    while (walk->clocks < trace_class->clock_class_count)
        if (!visitor->clock(context, trace_class->clock_classes[walk->clocks++]))
            return false;

    const struct trip trip = {walk, visitor, context, error};
    for (size_t i = 0; i < trace_class->stream_class_count; i++)
        if (!visit_stream(&trip, trace_class->stream_classes[i], i))
            return false;
    return true;
}

void spur_class_walk_release(struct spur_class_walk *walk)
{
    free(walk->events);
    spur_map_release(&walk->aliases);
}
