/* What the two metadata visitors share. */
#pragma once

#include "ctf/generate.h"

/* The context of both class visitors. */
struct spur_generator {
    struct spur_buffer *text;
    struct spur_error *error;

    /* For TSDL */
    bool is_big_endian;   /* the trace's own byte order, which is that of the magic number */
    bool numbers_streams; /* Babeltrace refuses a stream id that the packets do not give */
};

extern const struct spur_class_visitor spur_tsdl_generator, spur_ctf2_generator;
