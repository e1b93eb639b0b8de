/* Builds field classes that are byte-aligned and in this machine's byte order. */
#pragma once

#include "base/arena.h"
#include "model/field_class.h"

/* Remembers a failed allocation, so that callers build first and check once. */
struct spur_class_builder {
    struct spur_arena *arena;
    bool failed;
    struct spur_field_class spare; /* written to in place of a class that could not be had */
};

/* Returns `memory`, and notes if it is NULL. */
void *spur_build_checked(struct spur_class_builder *builder, void *memory);

#define SPUR_BUILD_NEW(builder, type, count) \
    ((type *)spur_build_checked(builder, SPUR_ARENA_NEW((builder)->arena, type, count)))

struct spur_location spur_build_sibling(struct spur_class_builder *builder, const char *name);

struct spur_field_class *spur_build_number(struct spur_class_builder *builder,
                                           enum spur_field_kind kind, unsigned bits);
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
