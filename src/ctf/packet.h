/* Decoding a packet's header and context, and judging whether they are sound. */
#pragma once

#include "ctf/decode.h"

/* What the producer left out is 0, except for the sizes, which are always worked out. */
struct spur_packet_info {
    const struct spur_stream_plan *stream;
    unsigned roles; /* enum spur_role: which of the rest the packet gives */
    uint64_t stream_id;
    uint64_t size_bytes, content_bits, first_event_bits;
    uint64_t begin_cycles, end_cycles;
    uint64_t discarded, discarded_mask;
    uint64_t sequence_number, sequence_mask;
};

enum spur_packet_verdict {
    SPUR_PACKET_SOUND, /* though it may claim more bytes than the file has */
    SPUR_PACKET_NEEDS_MORE,
    SPUR_PACKET_BAD,
    SPUR_PACKET_FAILED, /* through no fault of the data */
};

/* The stream's clock before the packet, for streams that carry it on. */
struct spur_packet_prior {
    const struct spur_stream_plan *stream;
    uint64_t cycles;
};

/*
 * Decodes into the decoder's packet frame, given its `base` and `limit` and the bytes that the
 * file has from the packet's start on. `problem` says why a packet is bad, or what failed.
 */
enum spur_packet_verdict spur_packet_decode(const struct spur_plan *plan,
                                            struct spur_decoder *decoder, uint64_t file_bytes_left,
                                            struct spur_packet_prior prior,
                                            struct spur_packet_info *info,
                                            struct spur_error *problem);

/* How far a counter that has the bits of `mask` went up. It may wrap; a step back counts as 0. */
uint64_t spur_counter_growth(uint64_t before, uint64_t after, uint64_t mask);
