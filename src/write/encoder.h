/*
 * The classes of a trace, compiled for writing. Not thread-safe.
 *
 * Values are one flat array in the order of the data: one for each number, string and blob, and
 * none for a structure, array, optional or variant. Lengths and choices follow from the earlier
 * values, as they do for a reader. Fields with a role take no value: the writer fills them in.
 */
#pragma once

#include "model/trace_class.h"

#include <spur/write.h>

struct spur_ctf_values {
    const struct spur_ctf_value *items;
    size_t count;
};

struct spur_encoder;
struct spur_event_encoder;

/* The trace class must outlive it, and may grow meanwhile. NULL when out of memory. */
struct spur_encoder *spur_encoder_create(const struct spur_trace_class *trace_class);

/* Accepts NULL. */
void spur_encoder_destroy(struct spur_encoder *encoder);

/*
 * Compiles the class at the first call; later ones are a hash lookup, so keep the result, which
 * lasts as long as the encoder. NULL on failure.
 */
const struct spur_event_encoder *spur_encoder_event(struct spur_encoder *encoder,
                                                    const struct spur_event_class *event_class,
                                                    struct spur_error *error);
