/* Fields compiled for writing as JSON values: names and labels are escaped once. */
#pragma once

#include "base/map.h"
#include "export/label_index.h"
#include "export/records/escape.h"
#include "read/event.h"

/* Text to copy. It has this many bytes to spare, so that a short one is a single move. */
#define SPUR_SNIPPET_SLACK 32

struct spur_snippet {
    const char *bytes;
    size_t size;
};

struct spur_shape_labels {
    struct spur_label_index index; /* has no spans for flags */
    struct spur_snippet *texts;    /* escaped, without quotes */
};

struct spur_shape {
    const struct spur_field *field;
    struct spur_snippet key; /* of a member: what comes between the value before and this one */
    const struct spur_shape_labels *labels; /* NULL when there are none */
    struct spur_shape *children;
};

/* Holds what is compiled. Zero it, and set `quoting` to one of the two kinds for JSON. */
struct spur_shapes {
    enum spur_quoting quoting;
    struct spur_arena arena;
    struct spur_map by_root, labels_by_mappings;
};

void spur_shapes_release(struct spur_shapes *shapes);

/* Compiles a root once, however many event types have it. NULL when out of memory. */
const struct spur_shape *spur_shapes_of_root(struct spur_shapes *shapes,
                                             const struct spur_field *root);

/* Moves the text into the arena and releases the buffer. False when out of memory. */
bool spur_shapes_keep(struct spur_shapes *shapes, struct spur_buffer *text,
                      struct spur_snippet *snippet);

/* The first label from `first` on that applies to the value, or SIZE_MAX. */
size_t spur_shape_next_label(const struct spur_shape *shape, uint64_t value, size_t first);

/* Writes a snippet, and returns where the next byte goes, with room for any number there. */
SPUR_INLINE char *spur_put_snippet(struct spur_output *output, struct spur_snippet snippet)
{
    enum {
        ROOM = 256
    };
    if (SPUR_UNLIKELY(snippet.size > SPUR_SNIPPET_SLACK)) {
        spur_output_append(output, snippet.bytes, snippet.size);
        return spur_output_room(output, ROOM);
    }
    memcpy(spur_output_room(output, ROOM), snippet.bytes, SPUR_SNIPPET_SLACK);
    return output->next += snippet.size;
}

SPUR_INLINE void spur_put_byte(struct spur_output *output, char byte)
{
    *spur_output_room(output, 1) = byte;
    output->next++;
}
