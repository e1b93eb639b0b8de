/* Events as batches hold them, and the memory that their values point into. */
#pragma once

#include "read/reader.h"

/* A piece of a data file. Reading, unlike mapping, is safe when the file shrinks. */
struct spur_window {
    struct spur_window *next_spare;
    size_t references, capacity, size;
    uint64_t offset_bytes;
    char bytes[]; /* with SPUR_DATA_PADDING to spare */
};

/* The events of FXT are decoded as their packet is made. NULL for CTF. */
struct spur_made_events {
    char *bytes;
    size_t capacity;
};

struct spur_packet {
    struct spur_packet *next_spare;
    size_t references;
    const struct spur_stream *stream;
    uint64_t serial;            /* from 1; no other packet of the same cursor has it */
    struct spur_window *window; /* the one with its header and context */
    struct spur_arena storage;
    struct spur_made_events made;
    uint64_t slots[];
};

struct spur_event {
    const struct spur_event_type *type;
    const struct spur_packet *packet;
    int64_t time_ns;
    uint64_t cycles;
    uint64_t slots[];
};

/* It has one slot. */
#define SPUR_SMALLEST_EVENT_WORDS (sizeof(struct spur_event) / sizeof(uint64_t) + 1)

/* The frame with the fields of a root. */
SPUR_INLINE const uint64_t *spur_event_frame(const struct spur_event *event,
                                             const struct spur_field *field)
{
    return field->frame == SPUR_FRAME_PACKET ? event->packet->slots : event->slots;
}
