/*
 * What a trace's metadata describes. A trace class owns, through its arena, everything that it
 * points to. Any number of threads may read one that nobody is adding to.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "model/field_class.h"

#define SPUR_UUID_SIZE 16
#define SPUR_UUID_TEXT_SIZE 37
#define SPUR_PACKET_MAGIC 0xC1FC1FC1u

/* Log levels are LTTng's: 0 (emergency) to 14 (debug). */
#define SPUR_LOG_LEVEL_NONE (-1)
#define SPUR_LOG_LEVEL_COUNT 15

/* Any part may be NULL. */
struct spur_identity {
    const char *name_space, *name, *uid;
};

struct spur_clock_class {
    const char *id;
    struct spur_identity identity; /* a CTF 1.8 clock's UUID is the uid, as text */
    const char *description;
    uint64_t frequency;
    int64_t offset_seconds;
    uint64_t offset_cycles; /* below the frequency */
    bool has_precision, has_accuracy;
    uint64_t precision, accuracy;
    bool origin_is_epoch;
    struct spur_identity origin; /* some other known origin, when its name is set */
};

struct spur_event_class {
    uint64_t id;
    struct spur_identity identity;
    const struct spur_stream_class *stream_class;
    int log_level;
    const char *emf_uri;
    const struct spur_field_class *specific_context, *payload; /* structures, or NULL */
};

struct spur_stream_class {
    uint64_t id;
    struct spur_identity identity;
    const struct spur_clock_class *clock; /* NULL when the stream has no time */
    const struct spur_field_class *packet_context, *event_header, *common_context;

    struct spur_event_class **event_classes; /* in the order of declaration */
    size_t event_class_count, event_class_capacity;
    struct spur_map event_classes_by_id;
};

struct spur_environment_entry {
    const char *name;
    const char *text; /* NULL for an integer */
    int64_t number;
};

/* Something in the metadata that breaks the specification, yet has one clear meaning. */
struct spur_metadata_note {
    size_t line, column; /* from 1; both 0 when it concerns the packets around the text */
    const char *text;
};

struct spur_trace_class {
    struct spur_arena arena;
    int ctf_version; /* 1 or 2: the language that the metadata was read from */
    bool has_uuid;
    uint8_t uuid[SPUR_UUID_SIZE];
    struct spur_identity identity;
    const struct spur_field_class *packet_header;

    struct spur_environment_entry *environment;
    size_t environment_count, environment_capacity;
    struct spur_clock_class **clock_classes;
    size_t clock_class_count, clock_class_capacity;
    struct spur_stream_class **stream_classes;
    size_t stream_class_count, stream_class_capacity;
    struct spur_map stream_classes_by_id;

    struct spur_metadata_note *notes;
    size_t note_count;
    bool has_more_notes; /* than were kept */
};

/* NULL when out of memory. */
struct spur_trace_class *spur_trace_class_create(void);
void spur_trace_class_destroy(struct spur_trace_class *trace_class);

/* The entry's strings must live as long as the trace class. */
bool spur_trace_class_add_environment(struct spur_trace_class *trace_class,
                                      struct spur_environment_entry entry,
                                      struct spur_error *error);

/* Each of these returns a new class for the caller to fill in, or NULL. Ids must be unique. */
struct spur_clock_class *spur_trace_class_add_clock(struct spur_trace_class *trace_class,
                                                    struct spur_error *error);
struct spur_stream_class *spur_trace_class_add_stream(struct spur_trace_class *trace_class,
                                                      uint64_t id, struct spur_error *error);
struct spur_event_class *spur_trace_class_add_event(struct spur_trace_class *trace_class,
                                                    struct spur_stream_class *stream_class,
                                                    uint64_t id, struct spur_error *error);

/* Each of these returns NULL when there is none. */
const struct spur_environment_entry *
spur_trace_class_find_environment(const struct spur_trace_class *trace_class, const char *name);
struct spur_stream_class *spur_trace_class_find_stream(const struct spur_trace_class *trace_class,
                                                       uint64_t id);
struct spur_event_class *spur_stream_class_find_event(const struct spur_stream_class *stream_class,
                                                      uint64_t id);

/* "EMERG" to "DEBUG", and CTF 2's "emergency" to "debug", for levels 0 to 14. */
extern const char *const spur_log_level_names[SPUR_LOG_LEVEL_COUNT];
extern const char *const spur_log_level_ctf2_names[SPUR_LOG_LEVEL_COUNT];
