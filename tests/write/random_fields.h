/* Random field types, and random values for them. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <spur/write.h>

enum purpose {
    FOR_NOTHING,
    FOR_LENGTH,
    FOR_TAG,
    FOR_PRESENCE,
    FOR_WIDE_LENGTH,
};

/* What a field's description does not say. */
struct shape {
    const struct spur_ctf_field *field;
    struct shape *children, *source;
    enum purpose purpose;
    uint64_t latest; /* value */
};

struct visible {
    const char *path;
    struct shape *shape;
};

struct dice {
    struct spur_arena arena;
    int ctf_version;
    bool for_babeltrace; /* leave out what it is known to fail on */
    bool big_endian;     /* of the numbers that may share a byte */
    bool stands_alone;   /* nothing may depend on another field */
    unsigned name_count, signed_choice_depth;
    struct visible visible[512];
    size_t visible_count, first_in_scope;
};

/* A structure, whose lengths and selectors stay visible to later ones. */
struct shape *random_scope(struct dice *dice);

struct values {
    struct spur_ctf_value *items;
    size_t count, capacity;
};

/* Appends values, and the text that Babeltrace should print for them. */
void random_values(struct dice *dice, struct shape *shape, struct values *values,
                   struct spur_buffer *text);
