#include "archive/store.h"

#include "archive/crowd.h"
#include "archive/packet_format.h"
#include "wire/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RESERVE_BYTES = 32 << 10
};

static void say(const struct spur_store *store, const struct spur_error *error, const char *outcome)
{
    struct spur_error line;
    spur_error_set(&line, "%s; %s", error->message, outcome);
    store->voice.say(store->voice.context, line.message);
}

static void fail(struct spur_store *store, const struct spur_error *error)
{
    if (!store->has_failed)
        say(store, error, "the program runs on, and later events are only counted");
    store->has_failed = true;
}

static void add_to_gap(struct spur_piece *gap, const struct spur_piece *piece)
{
    if (!gap->lost_count || piece->begin_ns < gap->begin_ns)
        gap->begin_ns = piece->begin_ns;
    if (piece->end_ns > gap->end_ns)
        gap->end_ns = piece->end_ns;
    gap->lost_count += piece->event_count + piece->lost_count;
}

/* False when the piece is crowded, and so not yet accounted for. */
static bool place(struct spur_store *store, const struct spur_piece *piece, bool is_shared)
{
    struct spur_error error;
    enum spur_placement placement =
        store->has_failed ? SPUR_NOT_WRITTEN
                          : spur_streams_place(&store->streams, piece, is_shared, &error);
    if (placement == SPUR_CROWDED)
        return false;
    store->totals.dropped += piece->lost_count;
    if (placement == SPUR_PLACED) {
        store->totals.recorded += piece->event_count;
    } else {
        fail(store, &error);
        store->totals.unwritten += piece->event_count;
        add_to_gap(&store->unwritten, piece);
    }
    return true;
}

static void place_shared(void *store, const struct spur_piece *piece)
{
    place(store, piece, true);
}

static void merge_crowd(struct spur_store *store)
{
    spur_crowd_merge(&store->crowd, store->trace_class, place_shared, store);
}

static void write_piece(struct spur_store *store, const struct spur_piece *piece)
{
    if (place(store, piece, false))
        return;
    if (!spur_piece_queue_push(&store->crowd, piece))
        place_shared(store, piece);
    if (store->crowd.memory_bytes >= store->crowd_limit)
        merge_crowd(store);
}

static void overwrite(struct spur_store *store, const struct spur_piece *piece)
{
    store->totals.overwritten += piece->event_count;
    store->totals.dropped += piece->lost_count;
    add_to_gap(&store->overwritten, piece);
}

static bool overwrite_oldest(struct spur_store *store)
{
    struct spur_kept_piece *oldest = spur_piece_queue_pop(&store->history);
    if (!oldest)
        return false;
    overwrite(store, &oldest->piece);
    free(oldest);
    return true;
}

static void keep(struct spur_store *store, const struct spur_piece *piece)
{
    if (!store->history_limit || piece->is_state) {
        write_piece(store, piece);
        return;
    }
    while (store->history.count &&
           store->history.memory_bytes + spur_piece_memory(piece) > store->history_limit)
        overwrite_oldest(store);
    while (!spur_piece_queue_push(&store->history, piece)) {
        if (!overwrite_oldest(store)) {
            overwrite(store, piece);
            return;
        }
    }
}

bool spur_store_take(struct spur_store *store, const struct spur_piece *piece)
{
    if (!spur_trace_class_find_stream(store->trace_class,
                                      spur_stream_class_id(piece->channel, piece->is_state)))
        return false;
    spur_store_update_metadata(store);
    keep(store, piece);
    return true;
}

void spur_store_take_losses(struct spur_store *store, uint32_t channel, int32_t pid, int32_t tid,
                            uint64_t count, uint64_t since_ns)
{
    uint64_t now = spur_now_ns();
    const struct spur_piece piece = {.channel = channel,
                                     .pid = pid,
                                     .tid = tid,
                                     .begin_ns = since_ns + 1,
                                     .end_ns = now > since_ns ? now : since_ns + 1,
                                     .lost_count = count};
    if (count)
        spur_store_take(store, &piece);
}

void spur_store_update_metadata(struct spur_store *store)
{
    struct spur_error error;
    if (!store->has_failed && !spur_trace_folder_update_metadata(&store->folder, store->trace_class,
                                                                 store->ctf_version, &error))
        fail(store, &error);
}

void spur_store_flush(struct spur_store *store)
{
    struct spur_error error;
    spur_store_update_metadata(store);
    merge_crowd(store);
    if (!store->has_failed && !spur_streams_write_indexes(&store->streams, &error))
        fail(store, &error);
}

static void release_reserve(struct spur_store *store)
{
    if (store->reserve >= 0)
        close(store->reserve);
    store->reserve = -1;
}

static void write_gap(struct spur_store *store, const struct spur_piece *gap)
{
    struct spur_error error;
    if (gap->lost_count && store->folder.metadata_size &&
        spur_streams_place(&store->streams, gap, true, &error) != SPUR_PLACED)
        say(store, &error, "the trace does not show all of its losses");
}

void spur_store_finish(struct spur_store *store)
{
    spur_store_update_metadata(store);
    for (struct spur_kept_piece *kept; (kept = spur_piece_queue_pop(&store->history)); free(kept))
        write_piece(store, &kept->piece);
    merge_crowd(store);

    release_reserve(store);
    write_gap(store, &store->overwritten);
    write_gap(store, &store->unwritten);
    /* An index that cannot be written is removed, and readers do without. */
    struct spur_error ignored;
    spur_streams_write_indexes(&store->streams, &ignored);
    store->totals.bytes = store->streams.bytes_written + store->folder.metadata_size;
}

bool spur_store_open(struct spur_store *store, const struct spur_archive_options *options,
                     struct spur_error *error)
{
    *store = (struct spur_store){.voice = options->voice,
                                 .ctf_version = options->ctf_version,
                                 .crowd_limit = options->crowd_bytes,
                                 .reserve = -1};
    if (!spur_trace_folder_create(&store->folder, options->output, error) ||
        !(store->trace_class = spur_recorded_trace_class_create(
              &(struct spur_trace_description){basename(store->folder.path)}, error))) {
        spur_store_close(store, true);
        return false;
    }
    store->streams = (struct spur_streams){&store->folder, store->trace_class};
    spur_store_update_metadata(store);

    /* Where the file system cannot do this, a full disk may leave losses out of the trace. */
    store->reserve = openat(store->folder.descriptor, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (store->reserve >= 0)
        (void)!fallocate(store->reserve, 0, 0, RESERVE_BYTES);
    return true;
}

void spur_store_close(struct spur_store *store, bool discard)
{
    release_reserve(store);
    spur_streams_close(&store->streams);
    if (discard)
        spur_trace_folder_remove(&store->folder);
    spur_trace_folder_close(&store->folder);
    spur_trace_class_destroy(store->trace_class);
}
