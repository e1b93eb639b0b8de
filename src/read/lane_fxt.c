/* A lane's packets when its trace is an FXT file. */
#include "read/lane.h"

static bool fetch(struct spur_lane *lane)
{
    struct spur_lane_host *host = lane->host;
    const struct spur_packet_entry *entry = &lane->entry;
    bool is_read;
    if (!spur_fxt_fetch(&host->workshop, lane->stream->trace->fxt, entry, &is_read, &host->error)) {
        host->failed = true;
        return false;
    }
    if (is_read || spur_lane_read(lane, host->workshop.input, entry->size_bytes,
                                  entry->offset_bytes) == entry->size_bytes)
        return true;
    if (!host->failed)
        spur_lane_abandon_file(lane, entry->offset_bytes);
    return false;
}

bool spur_lane_make_packet(struct spur_lane *lane)
{
    const struct spur_packet_entry *entry = &lane->entry;
    size_t size = entry->content_bits / 8;
    if (!fetch(lane))
        return false;
    struct spur_window *window = lane->window = spur_pool_take_window(&lane->host->pool, size);
    if (!window)
        return spur_lane_fail_no_memory(lane);
    window->offset_bytes = entry->offset_bytes;
    window->size = size;
    lane->packet->stream = lane->stream;
    struct spur_pile *made = &lane->made;
    struct spur_made_events *spare = &lane->host->pool.spare_events;
    made->bytes = spare->bytes;
    made->capacity = spare->capacity;
    *spare = (struct spur_made_events){0};
    enum spur_fxt_making result =
        spur_fxt_make_packet(&lane->host->workshop, lane->packet, entry, window->bytes, made);
    lane->packet->made = (struct spur_made_events){made->bytes, made->capacity};
    lane->next_made = lane->end_made = made->items;
    if (made->count)
        lane->end_made += made->count;
    made->bytes = NULL;
    made->size = made->capacity = made->count = 0;
    memset(window->bytes + size, 0, SPUR_DATA_PADDING);
    if (result == SPUR_FXT_NO_MEMORY)
        spur_lane_fail_no_memory(lane);
    else if (result == SPUR_FXT_INPUT_CHANGED)
        spur_lane_report_damage(
            lane, entry->offset_bytes,
            "the file changed while it was being read; skipped a stretch of it");
    return result == SPUR_FXT_MADE;
}
