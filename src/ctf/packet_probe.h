/* Looking at single packet headers in a file. Private to the packet list. */
#pragma once

#include "ctf/packet_list.h"

/* Zero it, and set `source` and `error`. */
struct spur_packet_probe {
    const struct spur_packet_source *source;
    struct spur_error *error;  /* for SPUR_PACKET_FAILED */
    struct spur_error problem; /* for SPUR_PACKET_BAD */
    struct spur_packet_info info;

    char *bytes; /* a piece of the file */
    size_t size, capacity;
    uint64_t offset;
    uint64_t *frame;
    struct spur_wide_text wide_text;
};

/* Never answers SPUR_PACKET_NEEDS_MORE. `read_ahead` is for when packets are close together. */
enum spur_packet_verdict spur_packet_probe_at(struct spur_packet_probe *probe, uint64_t offset,
                                              struct spur_packet_prior prior, bool read_ahead);

/* Moves `*offset` on to the next sound packet, or to the file's end. */
bool spur_packet_probe_find(struct spur_packet_probe *probe, uint64_t *offset);

void spur_packet_probe_release(struct spur_packet_probe *probe);

/* Makes the stream of the packet just probed the list's latest origin. */
bool spur_packet_list_add_origin(struct spur_packet_list *list,
                                 const struct spur_packet_probe *probe);
