#include "model/trace_class.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const spur_log_level_names[SPUR_LOG_LEVEL_COUNT] = {
    "EMERG",        "ALERT",      "CRIT",           "ERR",           "WARNING",
    "NOTICE",       "INFO",       "DEBUG_SYSTEM",   "DEBUG_PROGRAM", "DEBUG_PROCESS",
    "DEBUG_MODULE", "DEBUG_UNIT", "DEBUG_FUNCTION", "DEBUG_LINE",    "DEBUG",
};

const char *const spur_log_level_ctf2_names[SPUR_LOG_LEVEL_COUNT] = {
    "emergency",    "alert",      "critical",       "error",         "warning",
    "notice",       "info",       "debug:system",   "debug:program", "debug:process",
    "debug:module", "debug:unit", "debug:function", "debug:line",    "debug",
};

struct spur_trace_class *spur_trace_class_create(void)
{
    return calloc(1, sizeof(struct spur_trace_class));
}

void spur_trace_class_destroy(struct spur_trace_class *trace_class)
{
    if (!trace_class)
        return;
    for (size_t i = 0; i < trace_class->stream_class_count; i++) {
        free(trace_class->stream_classes[i]->event_classes);
        spur_map_release(&trace_class->stream_classes[i]->event_classes_by_id);
    }
    spur_map_release(&trace_class->stream_classes_by_id);
    free(trace_class->stream_classes);
    free(trace_class->clock_classes);
    free(trace_class->environment);
    spur_arena_release(&trace_class->arena);
    free(trace_class);
}

bool spur_trace_class_add_environment(struct spur_trace_class *trace_class,
                                      struct spur_environment_entry entry, struct spur_error *error)
{
    if (!SPUR_ARRAY_RESERVE(trace_class->environment, trace_class->environment_capacity,
                            trace_class->environment_count + 1))
        return spur_error_no_memory(error);
    trace_class->environment[trace_class->environment_count++] = entry;
    return true;
}

struct spur_clock_class *spur_trace_class_add_clock(struct spur_trace_class *trace_class,
                                                    struct spur_error *error)
{
    struct spur_clock_class *clock =
        SPUR_ARENA_NEW(&trace_class->arena, struct spur_clock_class, 1);
    if (!clock || !SPUR_ARRAY_RESERVE(trace_class->clock_classes, trace_class->clock_class_capacity,
                                      trace_class->clock_class_count + 1)) {
        spur_error_no_memory(error);
        return NULL;
    }
    clock->frequency = 1000000000;
    trace_class->clock_classes[trace_class->clock_class_count++] = clock;
    return clock;
}

struct spur_stream_class *spur_trace_class_add_stream(struct spur_trace_class *trace_class,
                                                      uint64_t id, struct spur_error *error)
{
    if (spur_trace_class_find_stream(trace_class, id)) {
        spur_error_set(error, "stream class id %" PRIu64 " is used twice", id);
        return NULL;
    }
    struct spur_stream_class *stream =
        SPUR_ARENA_NEW(&trace_class->arena, struct spur_stream_class, 1);
    if (!stream ||
        !SPUR_ARRAY_RESERVE(trace_class->stream_classes, trace_class->stream_class_capacity,
                            trace_class->stream_class_count + 1) ||
        !spur_map_put(&trace_class->stream_classes_by_id, &id, sizeof id, stream)) {
        spur_error_no_memory(error);
        return NULL;
    }
    stream->id = id;
    trace_class->stream_classes[trace_class->stream_class_count++] = stream;
    return stream;
}

struct spur_event_class *spur_trace_class_add_event(struct spur_trace_class *trace_class,
                                                    struct spur_stream_class *stream_class,
                                                    uint64_t id, struct spur_error *error)
{
    if (spur_stream_class_find_event(stream_class, id)) {
        spur_error_set(error, "event class id %" PRIu64 " is used twice in stream class %" PRIu64,
                       id, stream_class->id);
        return NULL;
    }
    struct spur_event_class *event =
        SPUR_ARENA_NEW(&trace_class->arena, struct spur_event_class, 1);
    if (!event ||
        !SPUR_ARRAY_RESERVE(stream_class->event_classes, stream_class->event_class_capacity,
                            stream_class->event_class_count + 1) ||
        !spur_map_put(&stream_class->event_classes_by_id, &id, sizeof id, event)) {
        spur_error_no_memory(error);
        return NULL;
    }
    event->id = id;
    event->stream_class = stream_class;
    event->log_level = SPUR_LOG_LEVEL_NONE;
    stream_class->event_classes[stream_class->event_class_count++] = event;
    return event;
}

const struct spur_environment_entry *
spur_trace_class_find_environment(const struct spur_trace_class *trace_class, const char *name)
{
    for (size_t i = 0; i < trace_class->environment_count; i++)
        if (strcmp(trace_class->environment[i].name, name) == 0)
            return &trace_class->environment[i];
    return NULL;
}

struct spur_stream_class *spur_trace_class_find_stream(const struct spur_trace_class *trace_class,
                                                       uint64_t id)
{
    return spur_map_get(&trace_class->stream_classes_by_id, &id, sizeof id);
}

struct spur_event_class *spur_stream_class_find_event(const struct spur_stream_class *stream_class,
                                                      uint64_t id)
{
    return spur_map_get(&stream_class->event_classes_by_id, &id, sizeof id);
}
