/* Where pieces go: into the history, the crowd or a stream, or into a count of what was lost. */
#pragma once

#include "archive/archive.h"
#include "archive/streams.h"

struct spur_store {
    struct spur_voice voice;
    int ctf_version;
    struct spur_contexts contexts;
    struct spur_trace_folder folder;
    struct spur_trace_class *trace_class;
    struct spur_streams streams;

    struct spur_piece_queue history, crowd;
    uint64_t history_limit, crowd_limit; /* bytes; there is no history unless overwriting */

    /* Events that no packet counts yet: one empty packet will, at the end. */
    struct spur_piece overwritten, unwritten;
    int reserve; /* holds disk space for that packet */
    bool has_failed;
    struct spur_totals totals;
};

/* Creates the trace, with no events yet. On failure nothing is left on disk, or to close. */
bool spur_store_open(struct spur_store *store, const struct spur_archive_options *options,
                     struct spur_error *error);

/* None of these fails: after a write does, the store says so once, and only counts from then on. */
void spur_store_update_metadata(struct spur_store *store);
void spur_store_flush(struct spur_store *store); /* all but the history */
void spur_store_finish(struct spur_store *store);

/* `discard` removes a trace that has no streams. */
void spur_store_close(struct spur_store *store, bool discard);
