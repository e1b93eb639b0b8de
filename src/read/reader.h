/* What is behind the reader's opaque types, for the commands that need more than <spur/read.h>. */
#pragma once

#include "ctf/packet_list.h"

#include <spur/read.h>

struct spur_data_file {
    const char *path;       /* absolute */
    const char *index_path; /* where its index is, or would be */
    uint64_t size_bytes;    /* when the reader was opened */
    enum spur_index_state index_state;

    /* Unless NULL, its bytes from that offset to its end, and the file itself is never opened. */
    const char *held;
    uint64_t held_offset_bytes;
};

enum spur_trace_format {
    SPUR_TRACE_CTF,
    SPUR_TRACE_FXT, /* its classes and packets are made up, and are in no file */
};

/* One folder with metadata, several that have the same identity and offset, or one FXT file. */
struct spur_trace {
    size_t index;
    enum spur_trace_format format;
    size_t path_index;       /* the first of the reader's paths that led to it */
    int64_t clock_offset_ns; /* the reader's and its path's together */
    const char *name, *path;
    const char *name_space, *uid; /* either may be NULL */
    struct spur_trace_class *trace_class;
    struct spur_plan *plan;
    struct spur_fxt_source *fxt; /* NULL for CTF */

    const char **folders;
    size_t folder_count, folder_capacity;
    struct spur_data_file *files; /* stray files are not among them */
    size_t file_count, file_capacity;
};

struct spur_stream {
    size_t index;
    const struct spur_trace *trace;
    const struct spur_stream_plan *plan;
    struct spur_packet_origin origin;
    uint64_t id;
    const char *path;

    /*
     * In reading order, without duplicates, and with the times that producers got wrong put
     * right. An end that is not known is UINT64_MAX. `file` is an index into the trace's files.
     */
    struct spur_packet_entry *packets;
    size_t packet_count, packet_capacity;
    uint64_t discarded_events, lost_packets; /* the sums of what cursors report as lost */

    bool spans_files;
    bool has_corrected_times; /* so they differ from those in its packets */
    bool ends_rise;           /* so a binary search works */
    bool keeps_file_order;    /* it shares its file with a stream that has no time */
};

struct spur_reader {
    struct spur_arena arena;
    struct spur_trace **traces;
    size_t trace_count, trace_capacity;
    struct spur_stream **streams; /* in the order that settles ties in time */
    size_t stream_count, stream_capacity;
    const struct spur_event_type **types;
    size_t type_count;

    /* About whole files. Damage within a stream is in its packet list. */
    struct spur_report *findings;
    size_t finding_count, finding_capacity;

    struct spur_fxt_stores *fxt_stores; /* NULL without an FXT trace */
};

/* A packet's times in nanoseconds. They mean nothing unless the stream's packets give them. */
struct spur_time_range spur_stream_packet_range(const struct spur_stream *stream,
                                                const struct spur_packet_entry *packet);

/* Whether the file at `path` is one of the streams or indexes that the reader reads. */
bool spur_reader_uses_file(const struct spur_reader *reader, const char *path);

/* Fills in a report of damage, whose message is kept in the arena. False when out of memory. */
bool spur_report_damage(struct spur_report *report, struct spur_arena *arena, const char *path,
                        uint64_t offset_bytes, const char *problem);
