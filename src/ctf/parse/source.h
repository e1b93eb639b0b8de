/* The metadata text being parsed, and how both parsers speak of places in it. */
#pragma once

#include "model/trace_class.h"

#define SPUR_SOURCE_MAX_NOTES 100

/* A position is a byte offset in the text. This one is outside it. */
#define SPUR_NOWHERE SIZE_MAX

struct spur_source {
    const char *text; /* not terminated, and free of zero bytes */
    size_t size;
    struct spur_trace_class *trace;
    struct spur_error *error;
    uint64_t budget; /* fields that may still be expanded or visited */
    size_t noted_positions[SPUR_SOURCE_MAX_NOTES];
};

void spur_source_set_error(struct spur_source *source, size_t position, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets the error, with the line and column, and is false. */
#define spur_source_fail(...) (spur_source_set_error(__VA_ARGS__), false)

/* Puts the line and column before the error that is already set. Returns false. */
bool spur_source_place_error(struct spur_source *source, size_t position);

/* Keeps a note for `spur check`: one per position, however often an alias is used. */
void spur_source_note(struct spur_source *source, size_t position, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Takes from the budget that keeps loading linear in the size of the text. */
bool spur_source_spend(struct spur_source *source, size_t position, uint64_t fields);

/* Memory from the trace class's arena. These set the error when they return NULL. */
void *spur_source_alloc(struct spur_source *source, size_t count, size_t item_size);
void *spur_source_copy(struct spur_source *source, const void *bytes, size_t size);

#define SPUR_SOURCE_NEW(source, type, count) \
    ((type *)spur_source_alloc(source, count, sizeof(type)))
