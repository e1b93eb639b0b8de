/*
 * Writing a CTF trace of any trace class: metadata, stream files and their indexes. Not
 * thread-safe. It holds one descriptor however many streams there are, and when their buffers
 * together pass 32 MiB it ends their packets early.
 *
 * A call that is refused leaves the stream as it was. After a failure to write, all calls fail.
 */
#pragma once

#include "write/encoder.h"

#define SPUR_DEFAULT_PACKET_BYTES (256 << 10)

struct spur_trace_writer;
struct spur_stream_writer;
struct spur_packet_info;

struct spur_trace_writer_options {
    int ctf_version;        /* 1 or 2 */
    uint64_t packet_bytes;  /* what packets are filled to; 0 means the default */
    uint64_t padding_bytes; /* packets are padded to a multiple of it; 0 means 8 */
    bool goes_by_path;      /* to hold no descriptor; then the path must go on leading there */
};

/*
 * Creates the folder and its parents; one that exists must be empty. The encoder must outlive the
 * writer, and may serve several. Classes that are new are appended to the metadata before each
 * write of data, and on closing. NULL on failure.
 */
struct spur_trace_writer *spur_trace_writer_open(const char *path, struct spur_encoder *encoder,
                                                 const struct spur_trace_writer_options *options,
                                                 struct spur_error *error);

/* The size of the stream files if they were closed now, apart from the padding of open packets. */
uint64_t spur_trace_writer_size_bytes(const struct spur_trace_writer *writer);

/* Ends every open packet and writes everything out. */
bool spur_trace_writer_flush(struct spur_trace_writer *writer, struct spur_error *error);

/* Flushes, and frees the writer and its streams even if that fails. Accepts NULL. */
bool spur_trace_writer_close(struct spur_trace_writer *writer, struct spur_error *error);

/*
 * Creates a stream's file; `name` is a plain file name. `context` has the values of the packet
 * header and then the packet context, and is copied. NULL on failure.
 *
 * A class with no packet size of either kind allows one packet, which stays in memory until the
 * writer is closed. One with only one of the two sizes needs packets to end on a whole byte.
 */
struct spur_stream_writer *spur_stream_writer_open(struct spur_trace_writer *writer,
                                                   const struct spur_stream_class *stream_class,
                                                   uint64_t stream_id, const char *name,
                                                   struct spur_ctf_values context,
                                                   struct spur_error *error);

/* Ends the open packet, if any, and gives later ones these values. */
bool spur_stream_writer_set_context(struct spur_stream_writer *stream,
                                    struct spur_ctf_values context, struct spur_error *error);

/*
 * Appends an event, given the values of its common context, specific context and payload. Time
 * must not go back; a stream without timestamps ignores `cycles`. Packets begin and end as needed.
 *
 * Of the event header's forms the writer takes the shortest that holds the id and the time, and
 * begins a packet if none does. Other fields of the header are zero or empty.
 */
bool spur_stream_writer_event(struct spur_stream_writer *stream,
                              const struct spur_event_encoder *event, uint64_t cycles,
                              struct spur_ctf_values values, struct spur_error *error);

/* All of an event after its header, in a packet of the same layout. */
struct spur_encoded_body {
    const char *packet;            /* only the bytes of the body are read */
    uint64_t begin_bits, end_bits; /* from the packet's start; it begins where the header ends */
};

enum spur_copy_status {
    SPUR_COPY_FAILED = -1,
    SPUR_COPY_UNFIT = 0, /* nothing was written: it would be misread here, so write its values */
    SPUR_COPY_DONE = 1,
};

/*
 * The same for a body that is encoded already, and is trusted. It is unfit if it would be aligned
 * differently here, holds a timestamp, or depends on the event header. If it depends on the
 * packet's header or context, those must have the values that they had.
 */
enum spur_copy_status spur_stream_writer_copy_event(struct spur_stream_writer *stream,
                                                    const struct spur_event_encoder *event,
                                                    uint64_t cycles, struct spur_encoded_body body,
                                                    struct spur_error *error);

/* For packets with exact bounds. Beginning one ends the open one at the time of its last event. */
bool spur_stream_writer_begin_packet(struct spur_stream_writer *stream, uint64_t cycles,
                                     struct spur_error *error);

/* Ends the open packet, if any, at `cycles` or at its last event, whichever is later. */
bool spur_stream_writer_end_packet(struct spur_stream_writer *stream, uint64_t cycles,
                                   struct spur_error *error);

/*
 * Ends the open packet, if any, and counts losses in the next. Readers only compare packets, so an
 * empty one goes first if there was none yet, and last if no other follows. A class without the
 * counter drops the count.
 */
bool spur_stream_writer_lose(struct spur_stream_writer *stream, uint64_t events, uint64_t packets,
                             struct spur_error *error);

/* Before the first packet: what it is to say was discarded at some time before its end. */
void spur_stream_writer_start_count(struct spur_stream_writer *stream, uint64_t discarded);

/*
 * Ends the open packet, if any, and appends a ready-made one of `info->size_bytes` as it is. The
 * stream's time and counters go on from those in `info`.
 */
bool spur_stream_writer_copy_packet(struct spur_stream_writer *stream, const char *packet,
                                    const struct spur_packet_info *info, struct spur_error *error);

/*
 * The same, but only its events and times are kept, behind the stream's own header, context and
 * counters. It is unfit unless those take as many bits as the packet's did, in whole bytes.
 */
enum spur_copy_status spur_stream_writer_copy_events(struct spur_stream_writer *stream,
                                                     const char *packet,
                                                     const struct spur_packet_info *info,
                                                     struct spur_error *error);
