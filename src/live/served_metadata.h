/* One trace's metadata as the server uses it. Zero it, and set the first three. */
#pragma once

#include "archive/packet_format.h"
#include "live/tail.h"

struct spur_served_metadata {
    struct spur_tail *tail;
    const struct spur_tail_trace *trace;
    uint8_t uuid[SPUR_UUID_SIZE];
    uint64_t sent_bytes;
};

/* Appends what has not been sent, in the form that viewers expect. */
bool spur_served_metadata_send(struct spur_served_metadata *metadata, struct spur_buffer *bytes);

/* Moves the packet's times that are earlier than `ns` up to it. */
bool spur_served_metadata_delay(const struct spur_served_metadata *metadata,
                                struct spur_packet_head *packet, uint64_t ns);
