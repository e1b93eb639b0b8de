#include "archive/store.h"

#include "ctf/index_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

enum {
    CROWD_BYTES = 4 << 20,
    /* The most that a packet takes on disk besides its events: head, padding and index. */
    PACKET_COST = 2 * sizeof(struct spur_packet_head) + sizeof(struct spur_index_entry) +
                  sizeof(struct spur_index_header),
};

struct snapshot {
    struct spur_archive *archive;
    struct spur_tree folder;
    bool is_limited;
    uint64_t share; /* the most that one history may cost */
};

static uint64_t cost_of(const struct spur_slice_head *head)
{
    return head->size + (head->lost_count ? 2 : head->size ? 1 : 0) * PACKET_COST;
}

static uint64_t history_cost(struct spur_channel_memory *memory)
{
    uint64_t cost = 0;
    struct spur_slice_head head;
    for (uint64_t at = memory->history.begin; spur_ring_read_head(&memory->history, at, &head);
         at += spur_ring_room_for(&head))
        cost += cost_of(&head);
    return cost;
}

struct costs {
    uint64_t fixed; /* metadata and state */
    uint64_t *histories;
    size_t count, capacity;
};

static bool add_costs(struct costs *costs, struct spur_store *store, struct spur_error *error)
{
    if (!spur_catalog_generate(&store->catalog, error))
        return false;
    costs->fixed += store->catalog.text.size;
    for (size_t i = 0; i < store->memory_count; i++) {
        struct spur_channel_memory *memory = store->memories[i];
        if (!memory)
            continue;
        spur_memory_prune(memory);
        costs->fixed += cost_of(&memory->forgotten) + cost_of(&memory->unkept);
        for (const struct spur_kept_slice *kept = memory->state.first; kept; kept = kept->next)
            costs->fixed += cost_of(&kept->slice.head);
        if (!SPUR_ARRAY_RESERVE(costs->histories, costs->capacity, costs->count + 1))
            return spur_error_no_memory(error);
        costs->histories[costs->count++] = history_cost(memory);
    }
    return true;
}

static int compare_costs(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Equal shares, and what the smaller histories do not need goes to the larger. */
static uint64_t share_out(struct costs *costs, uint64_t bytes)
{
    if (costs->count)
        qsort(costs->histories, costs->count, sizeof *costs->histories, compare_costs);
    for (size_t i = 0; i < costs->count; bytes -= costs->histories[i++])
        if (costs->histories[i] > bytes / (costs->count - i))
            return bytes / (costs->count - i);
    return UINT64_MAX;
}

static bool plan(struct snapshot *snapshot, uint64_t most_bytes, struct spur_error *error)
{
    struct costs costs = {0};
    bool is_planned = true;
    for (struct spur_store *store = TAILQ_FIRST(&snapshot->archive->stores); store;
         store = TAILQ_NEXT(store, link))
        is_planned = is_planned && add_costs(&costs, store, error);
    if (is_planned && costs.fixed >= most_bytes)
        is_planned = spur_error_set(
            error,
            "the snapshot's size limit is too small: its metadata and state alone take %" PRIu64
            " bytes",
            costs.fixed);
    if (is_planned)
        snapshot->share = share_out(&costs, most_bytes - costs.fixed);
    free(costs.histories);
    return is_planned;
}

static void put(struct spur_trace_sink *sink, const struct spur_slice *slice)
{
    if (slice->head.size || slice->head.lost_count)
        spur_trace_sink_put(sink, slice);
}

/* What was overwritten, or is left out for the limit, does not show. */
static bool write_history(const struct snapshot *snapshot, struct spur_store *store,
                          struct spur_channel_memory *memory, struct spur_trace_sink *sink)
{
    struct spur_ring *ring = &memory->history;
    uint64_t position = ring->begin, cost = snapshot->is_limited ? history_cost(memory) : 0;
    struct spur_slice slice;
    while (cost > snapshot->share && spur_ring_read_head(ring, position, &slice.head)) {
        cost -= MIN(cost, cost_of(&slice.head));
        if (cost + PACKET_COST >= snapshot->share || !slice.head.size) {
            position += spur_ring_room_for(&slice.head);
        } else if (spur_store_read_history(store, memory, &position, &slice)) {
            spur_slice_cut_to(&slice,
                              &spur_catalog_find(&store->catalog, slice.head.class_id)->table,
                              snapshot->share - cost - PACKET_COST);
            put(sink, &slice);
        }
    }
    while (!sink->has_failed && spur_store_read_history(store, memory, &position, &slice))
        put(sink, &slice);
    return sink->has_failed || position == ring->end;
}

static bool write_trace(const struct snapshot *snapshot, struct spur_store *store,
                        struct spur_error *error)
{
    /* A crowd's packets are many and small, which a limit does not allow for. */
    struct spur_trace_sink sink = {
        {&snapshot->folder, store->prefix, &store->catalog, ++store->sink.site.generation},
        snapshot->is_limited ? 0 : CROWD_BYTES};
    bool is_whole = true;
    for (size_t i = 0; i < store->memory_count; i++) {
        struct spur_channel_memory *memory = store->memories[i];
        if (!memory)
            continue;
        spur_memory_prune(memory);
        put(&sink, &(struct spur_slice){memory->forgotten, (const unsigned char *)""});
        for (const struct spur_kept_slice *kept = memory->state.first; kept; kept = kept->next)
            put(&sink, &kept->slice);
        is_whole &= write_history(snapshot, store, memory, &sink);
        put(&sink, &(struct spur_slice){memory->unkept, (const unsigned char *)""});
    }
    spur_trace_sink_end(&sink, error);
    store->sink.site.generation = sink.site.generation + 1;
    if (sink.has_failed)
        *error = sink.failure;
    else if (!is_whole)
        spur_error_set(error, "the history in '%s/%s' has been damaged; clear the recording",
                       store->archive->buffers.path, store->prefix);
    spur_trace_sink_release(&sink);
    return is_whole && !sink.has_failed;
}

bool spur_archive_snapshot(struct spur_archive *archive, const char *output, const char *name,
                           uint64_t most_bytes, char **path, struct spur_error *error)
{
    struct snapshot snapshot = {archive, SPUR_NO_TREE, most_bytes != 0, UINT64_MAX};
    struct spur_tree parent = SPUR_NO_TREE;
    const struct spur_path folder_name =
        spur_path_format("%s-%s-%" PRIu64, spur_path_name(name).text,
                         spur_path_date(time(NULL)).text, archive->snapshot_count);
    bool is_written = (!most_bytes || plan(&snapshot, most_bytes, error)) &&
                      spur_tree_open(&parent, archive->access, output, error) &&
                      spur_tree_open_new(&snapshot.folder, &parent, folder_name, error);
    for (struct spur_store *store = TAILQ_FIRST(&archive->stores); store;
         store = TAILQ_NEXT(store, link))
        is_written = is_written && write_trace(&snapshot, store, error);

    *path = is_written ? snapshot.folder.path : NULL;
    if (is_written) {
        snapshot.folder.path = NULL;
        archive->snapshot_count++;
    } else if (snapshot.folder.descriptor >= 0) {
        spur_tree_empty(&snapshot.folder);
    }
    spur_tree_close(&snapshot.folder, !is_written);
    spur_tree_close(&parent, !is_written);
    return is_written;
}
