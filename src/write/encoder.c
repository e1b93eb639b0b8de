#include "write/compiled.h"

#include <stdlib.h>

struct spur_encoder *spur_encoder_create(const struct spur_trace_class *trace_class)
{
    struct spur_encoder *encoder = calloc(1, sizeof *encoder);
    if (encoder)
        encoder->trace_class = trace_class;
    return encoder;
}

void spur_encoder_destroy(struct spur_encoder *encoder)
{
    if (!encoder)
        return;
    spur_map_release(&encoder->compiled);
    spur_arena_release(&encoder->arena);
    free(encoder);
}

static void *find(const struct spur_encoder *encoder, const void *class)
{
    return spur_map_get(&encoder->compiled, (const void *)&class, sizeof class);
}

static bool keep(struct spur_encoder *encoder, const void *class, const void *compiled,
                 struct spur_error *error)
{
    return spur_map_put(&encoder->compiled, (const void *)&class, sizeof class, compiled) ||
           spur_error_no_memory(error);
}

static bool make_frame(struct spur_encoder *encoder, const struct spur_write_program *program,
                       uint64_t **frame, struct spur_error *error)
{
    *frame = SPUR_ARENA_NEW(&encoder->arena, uint64_t, program->slot_count + 1);
    return *frame || spur_error_no_memory(error);
}

static void note_role_masks(struct spur_stream_encoder *stream)
{
    for (const struct spur_write_step *step = stream->packet.steps;
         step->operation != SPUR_OPERATION_END; step++) {
        for (int i = 0; step->operation == SPUR_OPERATION_ROLE && i < SPUR_ROLE_COUNT; i++) {
            uint64_t *mask = &stream->role_masks[i];
            if (step->node->field->roles >> i & 1 && (!*mask || step->mask < *mask))
                *mask = step->mask;
        }
    }
}

static bool compile_stream(struct spur_encoder *encoder, struct spur_stream_encoder *stream,
                           struct spur_error *error)
{
    const struct spur_field_class *scopes[SPUR_SCOPE_COUNT] = {encoder->trace_class->packet_header,
                                                               stream->stream_class->packet_context,
                                                               stream->stream_class->event_header};
    if (!spur_write_program_compile(&stream->packet, SPUR_WRITE_FRAME_PACKET, scopes, stream->roots,
                                    &encoder->arena, error) ||
        !spur_write_program_compile(&stream->header, SPUR_WRITE_FRAME_HEADER, scopes, stream->roots,
                                    &encoder->arena, error))
        return false;
    if (stream->header.frames_read & 1u << SPUR_WRITE_FRAME_PACKET)
        return spur_error_set(error, "cannot write an event header that depends on its packet");
    note_role_masks(stream);
    return make_frame(encoder, &stream->header, &stream->header_frame, error);
}

const struct spur_stream_encoder *spur_encoder_stream(struct spur_encoder *encoder,
                                                      const struct spur_stream_class *stream_class,
                                                      struct spur_error *error)
{
    struct spur_stream_encoder *stream = find(encoder, stream_class);
    if (stream)
        return stream;
    stream = SPUR_ARENA_NEW(&encoder->arena, struct spur_stream_encoder, 1);
    if (!stream) {
        spur_error_no_memory(error);
        return NULL;
    }
    stream->stream_class = stream_class;
    return compile_stream(encoder, stream, error) && keep(encoder, stream_class, stream, error)
               ? stream
               : NULL;
}

static bool compile_event(struct spur_encoder *encoder, struct spur_event_encoder *event,
                          struct spur_error *error)
{
    const struct spur_event_class *event_class = event->event_class;
    const struct spur_field_class *scopes[SPUR_SCOPE_COUNT] = {
        [SPUR_SCOPE_COMMON_CONTEXT] = event_class->stream_class->common_context,
        [SPUR_SCOPE_SPECIFIC_CONTEXT] = event_class->specific_context,
        [SPUR_SCOPE_PAYLOAD] = event_class->payload,
    };
    event->stream = spur_encoder_stream(encoder, event_class->stream_class, error);
    if (!event->stream)
        return false;
    struct spur_node *roots[SPUR_SCOPE_COUNT];
    memcpy((void *)roots, (const void *)event->stream->roots, sizeof roots);
    return spur_write_program_compile(&event->body, SPUR_WRITE_FRAME_BODY, scopes, roots,
                                      &encoder->arena, error) &&
           make_frame(encoder, &event->body, &event->frame, error) &&
           spur_forms_find(event, &encoder->arena, error);
}

const struct spur_event_encoder *spur_encoder_event(struct spur_encoder *encoder,
                                                    const struct spur_event_class *event_class,
                                                    struct spur_error *error)
{
    struct spur_event_encoder *event = find(encoder, event_class);
    if (event)
        return event;
    event = SPUR_ARENA_NEW(&encoder->arena, struct spur_event_encoder, 1);
    if (!event) {
        spur_error_no_memory(error);
        return NULL;
    }
    event->event_class = event_class;
    return compile_event(encoder, event, error) && keep(encoder, event_class, event, error) ? event
                                                                                            : NULL;
}
