/* Describes, in the model, the bytes that the tracer stores. All of them are byte-aligned. */
#pragma once

#include "archive/class_builder.h"
#include "recorder/types.h"

/* A named type, or an event's payload. The types that it uses have their classes already. */
const struct spur_field_class *spur_build_registered(struct spur_class_builder *builder,
                                                     const struct spur_registered_type *type);
