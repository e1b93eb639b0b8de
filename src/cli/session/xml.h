/* An XML document as a tree of elements. Attributes are left out, and a DOCTYPE is refused. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct spur_xml {
    const char *name;
    const char *text; /* without the line breaks and indentation around it */
    unsigned long line;
    bool is_read; /* for the caller, to find what it has passed over */
    struct spur_xml *parent, *first_child, *last_child, *next;
};

/* Returns the root, which lives in the arena. The error starts with the line's number and ':'. */
struct spur_xml *spur_xml_parse(const char *bytes, int size, struct spur_arena *arena,
                                struct spur_error *error);
