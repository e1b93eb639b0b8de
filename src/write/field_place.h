/* Where a field is among those being built: its name in errors, and the fields it can depend on. */
#pragma once

#include "write/fields.h"

/* A field that is being built. */
struct spur_field_place {
    struct spur_field_builder *builder;
    enum spur_scope scope;
    const struct spur_field_place *outer; /* NULL for the scope's structure */
    unsigned depth;
    const struct spur_ctf_field *given;
    struct spur_field_class *field; /* a structure has the members that are complete */
};

/* Puts the field's path before the error's message. Returns false. */
bool spur_place_blame(const struct spur_field_place *place);

#define SPUR_PLACE_REFUSE(place, ...) \
    (spur_error_set((place)->builder->error, __VA_ARGS__), spur_place_blame(place), false)

/* Zeroed, and in the builder's arena. NULL on failure. */
void *spur_place_allocate(const struct spur_field_place *place, size_t count, size_t size);

/* Sets the field's location from its `depends_on`, and returns the field there. NULL on failure. */
const struct spur_field_class *spur_place_locate(const struct spur_field_place *place);
