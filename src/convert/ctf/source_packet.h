/* One packet of the input in memory. It is decoded there, so what is copied is what was checked. */
#pragma once

#include "read/reader.h"

/* Larger packets are written anew, event by event. */
#define SPUR_COPY_MAX_BYTES (32 << 20)

/* A zeroed one is empty. */
struct spur_source_packet {
    char *bytes;
    struct spur_packet_info info;
    uint64_t *frame; /* of its header and context */

    uint64_t event_count, first_cycles, last_cycles; /* of the events that were found sound */

    size_t capacity, frame_capacity;
    const char *path; /* NULL, or that of `descriptor` */
    int descriptor;
    struct spur_decoder decoder;
    struct spur_roles roles;
    struct spur_wide_text wide_text;
    struct spur_arena packet_storage, event_storage;
};

/* Neither says why it gives up: a cursor will meet the same trouble, and report it. */

/* Reads a packet's header and context. */
bool spur_source_packet_peek(struct spur_source_packet *packet, const struct spur_stream *stream,
                             size_t index);

/* Reads all of it. True if every event is sound, and none is before its start or the one before. */
bool spur_source_packet_check(struct spur_source_packet *packet, const struct spur_stream *stream,
                              size_t index);

/* Whether a checked packet ends after its events and before the next. */
bool spur_source_packet_ends_in_time(const struct spur_source_packet *packet,
                                     const struct spur_stream *stream, size_t index);

void spur_source_packet_release(struct spur_source_packet *packet);
