#include "ctf/tsdl/outline.h"

#include <inttypes.h>
#include <string.h>

static bool build_stream(struct spur_binder *binder, struct spur_stream_block *block)
{
    struct spur_source *source = binder->source;
    struct spur_stream_class *stream =
        spur_trace_class_add_stream(source->trace, block->id, source->error);
    if (!stream)
        return spur_source_place_error(source, block->position);
    binder->stream = stream;
    binder->roles = 0;
    bool done = spur_bind_scope(binder, SPUR_SCOPE_PACKET_CONTEXT, block->packet_context,
                                &stream->packet_context) &&
                spur_bind_scope(binder, SPUR_SCOPE_EVENT_HEADER, block->event_header,
                                &stream->event_header) &&
                spur_bind_scope(binder, SPUR_SCOPE_COMMON_CONTEXT, block->common_context,
                                &stream->common_context);
    block->roles = binder->roles;
    return done;
}

static const struct spur_stream_block *stream_of(struct spur_outline *outline,
                                                 const struct spur_map *streams,
                                                 const struct spur_event_block *event)
{
    struct spur_source *source = outline->binder.source;
    if (!event->has_stream_id && outline->stream_count == 1)
        return &outline->streams[0];
    if (!event->has_stream_id) {
        spur_source_set_error(source, event->position,
                              "this event needs a 'stream_id', as there are several streams");
        return NULL;
    }
    const struct spur_stream_block *stream =
        spur_map_get(streams, &event->stream_id, sizeof event->stream_id);
    if (!stream)
        spur_source_set_error(source, event->position, "there is no stream with id %" PRIu64,
                              event->stream_id);
    return stream;
}

static bool build_event(struct spur_binder *binder, const struct spur_stream_block *stream_block,
                        const struct spur_event_block *block)
{
    struct spur_source *source = binder->source;
    struct spur_stream_class *stream =
        spur_trace_class_find_stream(source->trace, stream_block->id);
    struct spur_event_class *event =
        spur_trace_class_add_event(source->trace, stream, block->id, source->error);
    if (!event)
        return spur_source_place_error(source, block->position);
    if (stream->event_class_count > 1 && !(stream_block->roles & SPUR_ROLE_EVENT_CLASS_ID))
        return spur_source_fail(source, block->position,
                                "the stream has several events, but no 'id' in its event header");
    if (stream->event_class_count > 1 && !block->has_id)
        spur_source_note(source, block->position, "this event has no 'id'; it is taken as 0");
    event->identity.name = block->name;
    event->log_level = block->log_level;
    event->emf_uri = block->emf_uri;

    binder->stream = stream;
    binder->roots[SPUR_SCOPE_PACKET_CONTEXT] = stream_block->packet_context;
    binder->roots[SPUR_SCOPE_EVENT_HEADER] = stream_block->event_header;
    binder->roots[SPUR_SCOPE_COMMON_CONTEXT] = stream_block->common_context;
    return spur_bind_scope(binder, SPUR_SCOPE_SPECIFIC_CONTEXT, block->specific_context,
                           &event->specific_context) &&
           spur_bind_scope(binder, SPUR_SCOPE_PAYLOAD, block->payload, &event->payload);
}

/* Timestamps that are mapped to no clock belong to the only one, which may have to be made up. */
static bool give_implicit_clock(struct spur_source *source, const struct spur_stream_block *block)
{
    struct spur_trace_class *trace = source->trace;
    struct spur_stream_class *stream = spur_trace_class_find_stream(trace, block->id);
    if (stream->clock || !(block->roles & (SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP)))
        return true;
    if (trace->clock_class_count > 1)
        return spur_source_fail(
            source, block->position,
            "this stream's timestamps need a 'map', as there are several clocks");
    if (trace->clock_class_count == 0) {
        struct spur_clock_class *clock = spur_trace_class_add_clock(trace, source->error);
        if (!clock)
            return false;
        clock->id = clock->identity.name = "default";
    }
    stream->clock = trace->clock_classes[0];
    return true;
}

/* LTTng's clock counts from the epoch, although it does not say `absolute`. */
static void correct_lttng_clock(struct spur_binder *binder)
{
    const struct spur_environment_entry *tracer =
        spur_trace_class_find_environment(binder->source->trace, "tracer_name");
    struct spur_clock_class *clock =
        spur_map_get(&binder->clocks, "monotonic", strlen("monotonic"));
    if (clock && tracer && tracer->text && strncmp(tracer->text, "lttng", strlen("lttng")) == 0)
        clock->origin_is_epoch = true;
}

static bool build_classes(struct spur_outline *outline, struct spur_map *streams)
{
    struct spur_binder *binder = &outline->binder;
    struct spur_source *source = binder->source;
    if (!spur_bind_scope(binder, SPUR_SCOPE_PACKET_HEADER, outline->packet_header,
                         &source->trace->packet_header))
        return false;
    if (outline->stream_count > 1 && !(binder->roles & SPUR_ROLE_STREAM_CLASS_ID))
        return spur_source_fail(
            source, outline->streams[1].position,
            "there are several streams, but no 'stream_id' in the packet header");

    for (size_t i = 0; i < outline->stream_count; i++) {
        struct spur_stream_block *stream = &outline->streams[i];
        if (!build_stream(binder, stream))
            return false;
        if (!spur_map_put(streams, &stream->id, sizeof stream->id, stream))
            return spur_error_no_memory(source->error);
    }
    for (size_t i = 0; i < outline->event_count; i++) {
        const struct spur_stream_block *stream = stream_of(outline, streams, &outline->events[i]);
        if (!stream || !build_event(binder, stream, &outline->events[i]))
            return false;
    }
    for (size_t i = 0; i < outline->stream_count; i++)
        if (!give_implicit_clock(source, &outline->streams[i]))
            return false;
    correct_lttng_clock(binder);
    return true;
}

bool spur_outline_build(struct spur_outline *outline)
{
    struct spur_map streams = {0};
    bool done = build_classes(outline, &streams);
    spur_map_release(&streams);
    return done;
}
