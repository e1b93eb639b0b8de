/* The packets that the recorder writes, and the classes that describe them. */
#pragma once

#include "model/trace_class.h"
#include "wire/layout.h"

/* The packet header and context. Events follow at once, and there is no padding after them. */
struct spur_packet_head {
    uint32_t magic;
    uint8_t uuid[SPUR_UUID_SIZE];
    uint32_t stream_class_id;
    uint64_t stream_id;

    uint64_t begin_ns, end_ns;
    uint64_t content_bits, packet_bits;
    uint64_t sequence_number, discarded;
    int32_t pid, tid;
    char thread_name[SPUR_THREAD_NAME_SIZE];
};
static_assert(sizeof(struct spur_packet_head) == 104, "no padding");

/* Event classes with this EMF URI are retained state. */
#define SPUR_STATE_URI "urn:spur:state"

/* A new trace with its UUID, environment, clock and the events channel. NULL on failure. */
struct spur_trace_class *spur_recorded_trace_class_create(const char *trace_name,
                                                          struct spur_error *error);

/* The channel's stream class, which is added the first time. NULL on failure. */
struct spur_stream_class *spur_recorded_stream_class(struct spur_trace_class *trace_class,
                                                     enum spur_channel channel,
                                                     struct spur_error *error);

static inline const char *spur_channel_name(enum spur_channel channel)
{
    return channel == SPUR_CHANNEL_STATE ? "state" : "events";
}
