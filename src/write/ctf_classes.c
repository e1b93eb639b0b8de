/*
 * The public CTF writer's definitions. Each is first made in a trace class of its own, whose
 * metadata is generated and parsed, so that nothing unreadable ever enters the real one.
 */
#include "write/ctf_writer.h"

#include "ctf/clock.h"
#include "ctf/generate.h"
#include "ctf/metadata.h"
#include "write/fields.h"
#include "write/layout.h"

#include <uuid.h>

/* Any of these may be NULL. */
struct trial {
    const struct spur_environment_entry *entry;
    const struct spur_clock_class *clock;
    const struct spur_stream_class *stream;
    const struct spur_event_class *event;
};

static bool fill_trial(struct spur_trace_class *trace_class, struct trial trial,
                       struct spur_error *error)
{
    struct spur_stream_class *stream = spur_trace_class_add_stream(trace_class, 0, error);
    if (!stream ||
        (trial.entry && !spur_trace_class_add_environment(trace_class, *trial.entry, error)))
        return false;
    trace_class->has_uuid = true;
    trace_class->packet_header = &spur_written_packet_header;
    if (trial.clock) {
        struct spur_clock_class *clock = spur_trace_class_add_clock(trace_class, error);
        if (!clock)
            return false;
        *clock = *trial.clock;
    }
    if (trial.stream) {
        stream->clock = trial.clock;
        stream->packet_context = trial.stream->packet_context;
        stream->event_header = trial.stream->event_header;
        stream->common_context = trial.stream->common_context;
    }
    if (!trial.event)
        return true;
    struct spur_event_class *event = spur_trace_class_add_event(trace_class, stream, 0, error);
    if (event) {
        *event = *trial.event;
        event->stream_class = stream;
    }
    return event;
}

static bool parses_cleanly(const struct spur_buffer *text, struct spur_error *error)
{
    struct spur_error problem;
    struct spur_trace_class *parsed = spur_metadata_parse(text->bytes, text->size, &problem);
    bool is_clean = parsed && !parsed->note_count;
    if (!parsed) {
        /* The line and column are of a text that the caller never sees. */
        const char *colon =
            strncmp(problem.message, "line ", 5) == 0 ? strchr(problem.message, ':') : NULL;
        spur_error_set(error, "%s", colon ? colon + 2 : problem.message);
    } else if (!is_clean) {
        spur_error_set(error, "%.*s", (int)strcspn(parsed->notes->text, ";"), parsed->notes->text);
    }
    spur_trace_class_destroy(parsed);
    return is_clean;
}

static bool try_out(const struct spur_ctf_writer *writer, struct trial trial,
                    struct spur_error *error)
{
    struct spur_trace_class *trace_class = spur_trace_class_create();
    if (!trace_class)
        return spur_error_no_memory(error);
    struct spur_class_walk walk = {0};
    struct spur_buffer text = {0};
    bool is_sound = fill_trial(trace_class, trial, error) &&
                    spur_metadata_generate(&walk, trace_class, writer->ctf_version, &text, error) &&
                    parses_cleanly(&text, error);
    spur_buffer_release(&text);
    spur_class_walk_release(&walk);
    spur_trace_class_destroy(trace_class);
    return is_sound;
}

static const char *copy_text(struct spur_ctf_writer *writer, const char *text, const char *what,
                             struct spur_error *error)
{
    return spur_copy_text(&writer->trace_class->arena, text, what, error);
}

/* ---- The environment ---- */

static bool take_value(struct spur_ctf_writer *writer, struct spur_environment_entry *entry,
                       struct spur_ctf_value value, struct spur_error *error)
{
    if (value.kind == SPUR_KIND_SIGNED ||
        (value.kind == SPUR_KIND_UNSIGNED && value.as_signed >= 0)) {
        entry->number = value.as_signed;
        return true;
    }
    if (value.kind != SPUR_KIND_STRING)
        return spur_error_set(error, "its value must be a string, or an integer within int64_t");
    char *text = spur_ctf_allocate(writer, value.as_bytes.size + 1, error);
    if (!text)
        return false;
    if (value.as_bytes.size)
        memcpy(text, value.as_bytes.data, value.as_bytes.size);
    if (strlen(text) != value.as_bytes.size)
        return spur_error_set(error, "its text has a NUL");
    return (entry->text = copy_text(writer, text, "its text", error));
}

static bool check_entry_is_new(const struct spur_ctf_writer *writer, const char *name,
                               struct spur_error *error)
{
    if (writer->has_begun)
        return spur_error_set(error, "it must come before the first stream and the first flush");
    return !spur_trace_class_find_environment(writer->trace_class, name) ||
           spur_error_set(error, "there is one of that name already");
}

bool spur_ctf_add_environment(struct spur_ctf_writer *writer, const char *name,
                              struct spur_ctf_value value, struct spur_error *error)
{
    struct spur_environment_entry entry = {0};
    if (!writer || !(entry.name = copy_text(writer, name, "an environment entry's name", error)))
        return false;
    return (check_entry_is_new(writer, name, error) && take_value(writer, &entry, value, error) &&
            try_out(writer, (struct trial){.entry = &entry}, error) &&
            spur_trace_class_add_environment(writer->trace_class, entry, error)) ||
           spur_error_prefix(error, "environment entry '%s'", name);
}

/* ---- Clocks ---- */

static bool has_clock(const struct spur_trace_class *trace_class, const char *name)
{
    for (size_t i = 0; i < trace_class->clock_class_count; i++)
        if (strcmp(trace_class->clock_classes[i]->id, name) == 0)
            return true;
    return false;
}

static bool describe_clock(struct spur_ctf_writer *writer, struct spur_clock_class *clock,
                           const struct spur_ctf_clock_options *options, struct spur_error *error)
{
    uuid_t uuid;
    if (has_clock(writer->trace_class, clock->id))
        return spur_error_set(error, "there is one of that name already");
    if (options->uuid && uuid_parse(options->uuid, uuid) != 0)
        return spur_error_set(error, "its `uuid` is not a UUID");
    clock->identity.name = clock->id;
    clock->origin_is_epoch = !(options->flags & SPUR_CTF_UNKNOWN_ORIGIN);
    clock->frequency = options->frequency ? options->frequency : 1000000000;
    clock->offset_cycles = options->offset_cycles % clock->frequency;
    if (__builtin_add_overflow(options->offset_seconds, options->offset_cycles / clock->frequency,
                               &clock->offset_seconds))
        clock->offset_seconds = INT64_MAX;
    return (!options->uuid ||
            (clock->identity.uid = copy_text(writer, options->uuid, "its UUID", error))) &&
           (!options->description || (clock->description = copy_text(writer, options->description,
                                                                     "its description", error)));
}

static bool find_last_cycles(const struct spur_clock_class *clock_class, uint64_t *last,
                             struct spur_error *error)
{
    struct spur_clock clock;
    if (!spur_clock_init(&clock, clock_class, 0))
        return spur_error_set(error, "its offset is more than 292 years");
    /* To Babeltrace, a time of all ones is a missing one. */
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit /= 2)
        if ((*last | bit) != UINT64_MAX && spur_clock_ns(&clock, *last | bit) != SPUR_TIME_MAX)
            *last |= bit;
    return true;
}

const struct spur_ctf_clock *spur_ctf_add_clock(struct spur_ctf_writer *writer, const char *name,
                                                const struct spur_ctf_clock_options *options,
                                                struct spur_error *error)
{
    struct spur_ctf_clock_options own = {0};
    struct spur_clock_class model = {0};
    if (!writer || !(model.id = copy_text(writer, name, "a clock's name", error)))
        return NULL;
    struct spur_ctf_clock *clock = spur_ctf_allocate(writer, sizeof *clock, error);
    if (!clock ||
        !spur_ctf_copy_options(&own, sizeof own, options, SPUR_CTF_UNKNOWN_ORIGIN, error) ||
        !describe_clock(writer, &model, &own, error) ||
        !find_last_cycles(&model, &clock->last_cycles, error) ||
        !try_out(writer, (struct trial){.clock = &model}, error) ||
        !(clock->model = spur_trace_class_add_clock(writer->trace_class, error))) {
        spur_error_prefix(error, "clock '%s'", name);
        return NULL;
    }
    *clock->model = model;
    clock->writer = writer;
    return clock;
}

static const struct spur_ctf_clock *choose_clock(struct spur_ctf_writer *writer,
                                                 const struct spur_ctf_clock *given,
                                                 struct spur_error *error)
{
    if (given && given->writer != writer) {
        spur_error_set(error, "the clock is another writer's");
        return NULL;
    }
    if (given || writer->default_clock)
        return given ? given : writer->default_clock;
    const char *name = "default";
    while (name && has_clock(writer->trace_class, name))
        name = spur_arena_format(&writer->trace_class->arena, "%s_", name);
    return writer->default_clock = spur_ctf_add_clock(writer, name, NULL, error);
}

/* ---- Stream classes ---- */

static bool check_not_reserved(const struct spur_ctf_field *fields, size_t count,
                               struct spur_error *error)
{
    for (size_t i = 0; fields && i < count; i++)
        if (fields[i].name && spur_field_class_member(&spur_timed_packet_context, fields[i].name))
            return spur_error_set(error, "the name '%s' is the writer's own", fields[i].name);
    return true;
}

static bool describe_stream(struct spur_ctf_writer *writer, struct spur_stream_class *stream,
                            const struct spur_ctf_stream_class_options *options,
                            struct spur_error *error)
{
    struct spur_field_builder builder = {&writer->trace_class->arena, writer->ctf_version,
                                         .error = error};
    bool is_timed = !(options->flags & SPUR_CTF_NO_CLOCK);
    if (!is_timed && options->clock)
        return spur_error_set(error, "a stream class cannot have both a clock and no clock");
    if (!check_not_reserved(options->packet_context, options->packet_context_count, error) ||
        !spur_build_scope(&builder, SPUR_SCOPE_PACKET_CONTEXT,
                          is_timed ? &spur_timed_packet_context : &spur_untimed_packet_context,
                          options->packet_context, options->packet_context_count))
        return spur_error_prefix(error, "packet context");
    if (!spur_build_scope(&builder, SPUR_SCOPE_COMMON_CONTEXT, NULL, options->common_context,
                          options->common_context_count))
        return spur_error_prefix(error, "common context");
    stream->packet_context = builder.scopes[SPUR_SCOPE_PACKET_CONTEXT];
    stream->event_header = is_timed ? &spur_timed_event_header : &spur_untimed_event_header;
    stream->common_context = builder.scopes[SPUR_SCOPE_COMMON_CONTEXT];
    return true;
}

const struct spur_ctf_stream_class *
spur_ctf_add_stream_class(struct spur_ctf_writer *writer,
                          const struct spur_ctf_stream_class_options *options,
                          struct spur_error *error)
{
    struct spur_ctf_stream_class_options own = {0};
    struct spur_stream_class model = {0};
    if (!writer || !spur_ctf_copy_options(&own, sizeof own, options, SPUR_CTF_NO_CLOCK, error) ||
        !describe_stream(writer, &model, &own, error))
        return NULL;
    const struct spur_ctf_clock *clock = NULL;
    if (!(own.flags & SPUR_CTF_NO_CLOCK) && !(clock = choose_clock(writer, own.clock, error)))
        return NULL;
    model.clock = clock ? clock->model : NULL;
    model.id = writer->trace_class->stream_class_count;

    struct spur_ctf_stream_class *stream = spur_ctf_allocate(writer, sizeof *stream, error);
    if (!stream ||
        !try_out(writer, (struct trial){.clock = model.clock, .stream = &model}, error) ||
        !(stream->model = spur_trace_class_add_stream(writer->trace_class, model.id, error)))
        return NULL;
    *stream->model = model;
    stream->writer = writer;
    stream->last_cycles = clock ? clock->last_cycles : UINT64_MAX;
    return stream;
}

const struct spur_ctf_stream_class *
spur_ctf_choose_stream_class(struct spur_ctf_writer *writer,
                             const struct spur_ctf_stream_class *given, struct spur_error *error)
{
    if (given && given->writer != writer) {
        spur_error_set(error, "the stream class is another writer's");
        return NULL;
    }
    if (!given && !writer->default_stream_class)
        writer->default_stream_class = spur_ctf_add_stream_class(writer, NULL, error);
    return given ? given : writer->default_stream_class;
}

/* ---- Event classes ---- */

static bool describe_event(struct spur_ctf_writer *writer, struct spur_event_class *event,
                           const struct spur_ctf_field *payload, size_t payload_count,
                           const struct spur_ctf_event_class_options *options,
                           struct spur_error *error)
{
    struct spur_field_builder builder = {&writer->trace_class->arena, writer->ctf_version,
                                         .error = error};
    builder.scopes[SPUR_SCOPE_PACKET_CONTEXT] = event->stream_class->packet_context;
    builder.scopes[SPUR_SCOPE_COMMON_CONTEXT] = event->stream_class->common_context;
    bool has_level = options->flags & SPUR_CTF_HAS_LOG_LEVEL;
    if (options->log_level >= (has_level ? SPUR_LOG_LEVEL_COUNT : 1))
        return spur_error_set(error,
                              "`log_level` is from 0 to 14, and needs SPUR_CTF_HAS_LOG_LEVEL");
    if (!spur_build_scope(&builder, SPUR_SCOPE_SPECIFIC_CONTEXT, NULL, options->specific_context,
                          options->specific_context_count))
        return spur_error_prefix(error, "specific context");
    if (!spur_build_scope(&builder, SPUR_SCOPE_PAYLOAD, NULL, payload, payload_count))
        return false;
    event->log_level = has_level ? (int)options->log_level : SPUR_LOG_LEVEL_NONE;
    event->specific_context = builder.scopes[SPUR_SCOPE_SPECIFIC_CONTEXT];
    event->payload = builder.scopes[SPUR_SCOPE_PAYLOAD];
    return true;
}

static const struct spur_event_encoder *add_event(struct spur_ctf_writer *writer,
                                                  struct spur_stream_class *stream,
                                                  struct spur_event_class model,
                                                  struct spur_error *error)
{
    if (!try_out(writer, (struct trial){NULL, stream->clock, stream, &model}, error))
        return NULL;
    model.id = stream->event_class_count;
    struct spur_event_class *added =
        spur_trace_class_add_event(writer->trace_class, stream, model.id, error);
    if (!added)
        return NULL;
    *added = model;
    return spur_encoder_event(writer->encoder, added, error);
}

const struct spur_ctf_event_class *
spur_ctf_add_event_class(struct spur_ctf_writer *writer, const char *name,
                         const struct spur_ctf_field *payload, size_t payload_count,
                         const struct spur_ctf_event_class_options *options,
                         struct spur_error *error)
{
    struct spur_ctf_event_class_options own = {0};
    struct spur_event_class model = {0};
    if (!writer ||
        !spur_ctf_copy_options(&own, sizeof own, options, SPUR_CTF_HAS_LOG_LEVEL, error) ||
        !(model.identity.name = copy_text(writer, name, "an event class's name", error)))
        return NULL;
    const struct spur_ctf_stream_class *stream =
        spur_ctf_choose_stream_class(writer, own.stream_class, error);
    struct spur_ctf_event_class *event =
        stream ? spur_ctf_allocate(writer, sizeof *event, error) : NULL;
    if (!event)
        return NULL;
    model.stream_class = stream->model;
    if (describe_event(writer, &model, payload, payload_count, &own, error) &&
        (event->encoder = add_event(writer, stream->model, model, error)))
        return event;
    spur_error_prefix(error, "event class '%s'", name);
    return NULL;
}
