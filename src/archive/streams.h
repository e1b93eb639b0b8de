/*
 * A trace's stream files and their indexes. Time must not step back within a stream, so pieces
 * that overlap need different ones. No stream belongs to a thread: a piece goes to the stream that
 * ended most recently before it began, which keeps their number near the deepest overlap.
 */
#pragma once

#include "archive/piece.h"
#include "archive/trace_folder.h"

struct spur_stream_file {
    uint32_t class_id;
    const char *name;
    bool is_shared;
    int file;
    uint64_t id, size, index_size;
    uint64_t end_ns, packet_count, discarded;
    struct spur_buffer index_entries; /* not yet in the index file */
};

/* Set the first two members and zero the rest. */
struct spur_streams {
    const struct spur_trace_folder *folder;
    const struct spur_trace_class *trace_class;
    struct spur_stream_file *items;
    size_t count, capacity;
    uint64_t bytes_written;
};

enum spur_placement {
    SPUR_PLACED,
    SPUR_CROWDED, /* it fits no stream, and there are too many to add one */
    SPUR_NOT_WRITTEN,
};

/* Shared streams take only what was merged from crowded pieces, and are never too many. */
enum spur_placement spur_streams_place(struct spur_streams *streams, const struct spur_piece *piece,
                                       bool is_shared, struct spur_error *error);

bool spur_streams_write_indexes(struct spur_streams *streams, struct spur_error *error);

/* Removes any index that is behind its stream, and any stream that is empty. */
void spur_streams_close(struct spur_streams *streams);
