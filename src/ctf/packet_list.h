/* Where a data file's packets are: from its index file if that agrees, else from their headers. */
#pragma once

#include "ctf/packet.h"

/* A stretch of a file: a packet, or a gap that holds none. */
struct spur_packet_entry {
    uint64_t offset_bytes, size_bytes;
    uint64_t content_bits; /* 0 for a gap */
    uint64_t begin_cycles, end_cycles;
    uint64_t discarded, sequence_number; /* as the packet gives them, so they may wrap */
    const char *damage; /* NULL, or what is wrong: why it is a gap, or not of the size it claims */
    uint32_t origin;    /* in its list's origins */
    uint32_t file;      /* the caller's to fill in */
};

/* The stream that some consecutive entries belong to. A gap goes with its neighbours. */
struct spur_packet_origin {
    const struct spur_stream_plan *stream;
    unsigned roles; /* enum spur_role: what its packets give */
    uint64_t stream_id, discarded_mask, sequence_mask;
};

/* A zeroed list is empty. */
struct spur_packet_list {
    struct spur_packet_entry *entries;
    size_t entry_count, entry_capacity;
    struct spur_packet_origin *origins; /* none when there is no sound packet */
    size_t origin_count, origin_capacity;
};

/* An open data file. */
struct spur_packet_source {
    const struct spur_plan *plan;
    const char *path;
    int descriptor;
    uint64_t size_bytes;
    struct spur_arena *messages; /* where the entries' damage is kept */
};

/*
 * Lists what starts from offset `from` up to `until`, by the headers alone. After damage it goes
 * on at the next sound packet. False means that reading or memory failed.
 */
bool spur_packet_list_scan(struct spur_packet_list *list, const struct spur_packet_source *source,
                           uint64_t from, uint64_t until, struct spur_error *error);

enum spur_index_state {
    SPUR_INDEX_ABSENT,
    SPUR_INDEX_USED,
    SPUR_INDEX_UNSUITED, /* sound, but it cannot tell all that the headers do */
    SPUR_INDEX_STALE,
};

struct spur_index_outcome {
    enum spur_index_state state;
    const char *problem;   /* why it is stale; a constant */
    uint64_t offset_bytes; /* and where in the index file */
};

/* Lists a whole file into an empty list, by the index at `index_path` if it can. */
bool spur_packet_list_load(struct spur_packet_list *list, const struct spur_packet_source *source,
                           const char *index_path, struct spur_index_outcome *outcome,
                           struct spur_error *error);

void spur_packet_list_release(struct spur_packet_list *list);

/* Whether an entry says of a packet's size and counters what its header does. */
bool spur_packet_entry_agrees(const struct spur_packet_entry *entry,
                              const struct spur_packet_info *info);

static inline bool spur_packet_entry_is_gap(const struct spur_packet_entry *entry)
{
    return entry->damage && !entry->content_bits;
}
