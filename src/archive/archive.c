#include "archive/packet_format.h"
#include "archive/store.h"

#include <stdlib.h>

struct spur_archive {
    struct spur_store store;
    bool is_finished;
};

struct spur_archive *spur_archive_create(const struct spur_archive_options *options,
                                         struct spur_error *error)
{
    struct spur_archive *archive = calloc(1, sizeof *archive);
    if (!archive)
        spur_error_no_memory(error);
    else if (spur_store_open(&archive->store, options, error))
        return archive;
    free(archive);
    return NULL;
}

void spur_archive_finish(struct spur_archive *archive)
{
    if (!archive->is_finished)
        spur_store_finish(&archive->store);
    archive->is_finished = true;
}

void spur_archive_close(struct spur_archive *archive, bool discard)
{
    spur_archive_finish(archive);
    spur_store_close(&archive->store, discard && !archive->store.streams.bytes_written);
    free(archive);
}

bool spur_archive_define_channel(struct spur_archive *archive, uint32_t channel,
                                 const struct spur_archive_channel *definition,
                                 struct spur_error *error)
{
    struct spur_store *store = &archive->store;
    store->history_limit = definition->history_bytes;
    store->contexts = definition->contexts;
    return spur_recorded_stream_class(store->trace_class, spur_stream_class_id(channel, false),
                                      definition->name, &store->contexts, error);
}

struct spur_store *spur_archive_hold_store(struct spur_archive *archive,
                                           const struct spur_trace_key *key,
                                           struct spur_error *error)
{
    (void)key, (void)error;
    return &archive->store;
}

bool spur_store_declare(struct spur_store *store, const struct spur_declaration *declaration,
                        struct spur_error *error)
{
    struct spur_stream_class *stream_class = spur_recorded_stream_class(
        store->trace_class, spur_stream_class_id(declaration->channel, declaration->is_state),
        "state", &store->contexts, error);
    return stream_class &&
           (spur_stream_class_find_event(stream_class, declaration->id) ||
            spur_recorded_event_add(store->trace_class, stream_class, declaration, error));
}

void spur_archive_flush(struct spur_archive *archive, uint64_t complete_until_ns)
{
    (void)complete_until_ns;
    spur_store_flush(&archive->store);
}

struct spur_totals spur_archive_totals(const struct spur_archive *archive, uint32_t channel)
{
    (void)channel;
    return archive->store.totals;
}

const char *spur_archive_output(const struct spur_archive *archive)
{
    return archive->store.folder.path;
}
