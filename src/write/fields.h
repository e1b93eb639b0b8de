/* From the caller's descriptions of fields to checked field classes. */
#pragma once

#include "model/trace_class.h"

#include <spur/write.h>

struct spur_field_builder {
    struct spur_arena *arena;
    int ctf_version;
    const struct spur_field_class *scopes[SPUR_SCOPE_COUNT]; /* where lengths are looked for */
    size_t field_count;
    struct spur_error *error;
};

/*
 * Makes `builder->scopes[scope]` of the members of `first`, which may be NULL, and then the fields.
 * With neither, it stays NULL.
 */
bool spur_build_scope(struct spur_field_builder *builder, enum spur_scope scope,
                      const struct spur_field_class *first, const struct spur_ctf_field *fields,
                      size_t count);

/* A copy in the arena, or NULL. `what` names it in the error. */
const char *spur_copy_text(struct spur_arena *arena, const char *text, const char *what,
                           struct spur_error *error);
