/* What the two metadata visitors share. */
#pragma once

#include "ctf/generate.h"

/* The context of both class visitors. */
struct spur_generator {
    struct spur_buffer *text;
    struct spur_error *error;
};

extern const struct spur_class_visitor spur_tsdl_generator, spur_ctf2_generator;
