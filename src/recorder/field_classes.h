/* Describes, in the model, the bytes that the tracer stores. All of them are byte-aligned. */
#pragma once

#include "base/arena.h"
#include "recorder/types.h"

/* Remembers a failed allocation, so that callers build first and check once. */
struct spur_class_builder {
    struct spur_arena *arena;
    bool failed;
    struct spur_field_class spare; /* written to in place of a class that could not be had */
};

struct spur_field_class *spur_build_class(struct spur_class_builder *builder,
                                          struct spur_field_class value);
struct spur_field_class *spur_build_integer(struct spur_class_builder *builder, unsigned bits,
                                            bool is_signed, unsigned base, unsigned roles);
struct spur_field_class *spur_build_structure(struct spur_class_builder *builder,
                                              const struct spur_member *members, size_t count);

/*
 * A structure of `tag`, whose labels become the options' names and values, and then of the
 * variant that it selects in.
 */
struct spur_field_class *spur_build_tagged(struct spur_class_builder *builder, const char *tag_name,
                                           struct spur_field_class *tag, const char *variant_name,
                                           const struct spur_member *options, size_t count);

/* A named type, or an event's payload. The types that it uses have their classes already. */
const struct spur_field_class *spur_build_registered(struct spur_class_builder *builder,
                                                     const struct spur_registered_type *type);
