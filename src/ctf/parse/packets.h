/* Packetized metadata: the text cut into packets, as LTTng wrote it up to 2.13. */
#pragma once

#include "base/buffer.h"
#include "model/trace_class.h"

struct spur_metadata_packets {
    bool big_endian;
    uint8_t uuid[SPUR_UUID_SIZE];
    size_t stray_bytes; /* after the last packet, and too few for a header */
};

bool spur_metadata_is_packetized(const void *bytes, size_t size);

/* Appends the packets' payloads to `text`. A message gives the byte offset of a bad packet. */
bool spur_metadata_unwrap(const void *bytes, size_t size, struct spur_buffer *text,
                          struct spur_metadata_packets *packets, struct spur_error *error);
