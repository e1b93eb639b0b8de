/* Listing packets by walking their headers. */
#include "ctf/packet_probe.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

/* Below this size, one large read serves several packets better than a small read for each. */
#define SMALL_PACKET_BYTES 2048

struct scan {
    struct spur_packet_list *list;
    struct spur_packet_probe probe;
    uint64_t offset;
    struct spur_packet_prior prior;
};

bool spur_packet_list_add_origin(struct spur_packet_list *list,
                                 const struct spur_packet_probe *probe)
{
    const struct spur_packet_info *info = &probe->info;
    size_t count = list->origin_count;
    if (count && list->origins[count - 1].stream == info->stream &&
        list->origins[count - 1].stream_id == info->stream_id)
        return true;
    if (count == UINT32_MAX || !SPUR_ARRAY_RESERVE(list->origins, list->origin_capacity, count + 1))
        return spur_error_no_memory(probe->error);
    list->origins[list->origin_count++] = (struct spur_packet_origin){
        info->stream, info->roles, info->stream_id, info->discarded_mask, info->sequence_mask,
    };
    return true;
}

static struct spur_packet_entry *last_entry(const struct scan *scan)
{
    return scan->list->entry_count ? &scan->list->entries[scan->list->entry_count - 1] : NULL;
}

static bool add_entry(struct scan *scan, struct spur_packet_entry entry)
{
    struct spur_packet_list *list = scan->list;
    if (!SPUR_ARRAY_RESERVE(list->entries, list->entry_capacity, list->entry_count + 1))
        return spur_error_no_memory(scan->probe.error);
    entry.offset_bytes = scan->offset;
    entry.origin = list->origin_count ? (uint32_t)list->origin_count - 1 : 0;
    list->entries[list->entry_count++] = entry;
    scan->offset += entry.size_bytes;
    return true;
}

static bool add_packet(struct scan *scan)
{
    const struct spur_packet_info *info = &scan->probe.info;
    if (info->stream->carries_clock)
        scan->prior = (struct spur_packet_prior){info->stream, info->end_cycles > info->begin_cycles
                                                                   ? info->end_cycles
                                                                   : info->begin_cycles};
    return spur_packet_list_add_origin(scan->list, &scan->probe) &&
           add_entry(scan, (struct spur_packet_entry){
                               .size_bytes = info->size_bytes,
                               .content_bits = info->content_bits,
                               .begin_cycles = info->begin_cycles,
                               .end_cycles = info->end_cycles,
                               .discarded = info->discarded,
                               .sequence_number = info->sequence_number,
                           });
}

/* Ends the last entry at `end`, which is not where its header says. */
static bool cut_last_entry(struct scan *scan, uint64_t end)
{
    struct spur_packet_entry *entry = last_entry(scan);
    bool is_tail = end == scan->probe.source->size_bytes;
    uint64_t size = end - entry->offset_bytes;
    /* With both of its sizes wrong, nothing tells a packet's events from its padding. */
    bool is_lost = !is_tail && entry->content_bits > 8 * size;
    entry->damage = spur_arena_format(
        scan->probe.source->messages,
        "the packet claims %" PRIu64 " bytes, but %s after %" PRIu64 "%s", entry->size_bytes,
        is_tail ? "the file ends" : "the next one starts", size, is_lost ? "; skipped it" : "");
    entry->size_bytes = size;
    if (entry->content_bits > 8 * size)
        entry->content_bits = is_lost ? 0 : 8 * size;
    scan->offset = end;
    return entry->damage || spur_error_no_memory(scan->probe.error);
}

/*
 * A packet size that is too large hides other packets in what seems to be padding. If so, this
 * goes back to the first of them. Otherwise `*next` is the next packet from `offset` on.
 */
static bool search_padding(struct scan *scan, uint64_t *next)
{
    const struct spur_packet_entry *before = last_entry(scan);
    *next = before && !before->damage ? before->offset_bytes + (before->content_bits + 7) / 8
                                      : scan->offset;
    return spur_packet_probe_find(&scan->probe, next) &&
           (*next >= scan->offset || cut_last_entry(scan, *next));
}

static bool has_room_for_a_packet(const struct spur_packet_entry *entry)
{
    return entry && entry->size_bytes - entry->content_bits / 8 > sizeof(uint32_t);
}

static bool skips_numbers(const struct scan *scan)
{
    const struct spur_packet_info *info = &scan->probe.info;
    const struct spur_packet_entry *before = last_entry(scan);
    return scan->probe.source->plan->has_magic && has_room_for_a_packet(before) &&
           spur_counter_growth(before->sequence_number, info->sequence_number,
                               info->sequence_mask) > 1;
}

static bool add_sound(struct scan *scan)
{
    struct spur_packet_info *info = &scan->probe.info;
    if (skips_numbers(scan)) {
        struct spur_packet_info kept = *info;
        uint64_t offset = scan->offset, found;
        if (!search_padding(scan, &found))
            return false;
        if (found < offset)
            return true;
        *info = kept;
    }
    bool fits = info->size_bytes <= scan->probe.source->size_bytes - scan->offset;
    uint64_t next = scan->offset + (info->first_event_bits + 7) / 8;
    return add_packet(scan) &&
           (fits || (spur_packet_probe_find(&scan->probe, &next) && cut_last_entry(scan, next)));
}

static bool add_gap(struct scan *scan)
{
    struct spur_error cause = scan->probe.problem;
    uint64_t offset = scan->offset, next;
    if (!search_padding(scan, &next))
        return false;
    if (next < offset)
        return true;
    if (next == offset && (++next, !spur_packet_probe_find(&scan->probe, &next)))
        return false;

    uint64_t size = next - scan->offset;
    const char *damage = spur_arena_format(
        scan->probe.source->messages, "%s; skipped %" PRIu64 " byte%s to the %s", cause.message,
        size, size == 1 ? "" : "s",
        next == scan->probe.source->size_bytes ? "end of the file" : "next packet");
    return damage
               ? add_entry(scan, (struct spur_packet_entry){.size_bytes = size, .damage = damage})
               : spur_error_no_memory(scan->probe.error);
}

static bool add_next(struct scan *scan)
{
    const struct spur_packet_entry *before = last_entry(scan);
    enum spur_packet_verdict verdict = spur_packet_probe_at(
        &scan->probe, scan->offset, scan->prior, before && before->size_bytes < SMALL_PACKET_BYTES);
    if (!(verdict == SPUR_PACKET_SOUND ? add_sound(scan)
                                       : verdict == SPUR_PACKET_BAD && add_gap(scan)))
        return false;
    /* No packet after the last can show that some are missing. */
    uint64_t found;
    return scan->offset < scan->probe.source->size_bytes ||
           !has_room_for_a_packet(last_entry(scan)) || search_padding(scan, &found);
}

bool spur_packet_list_scan(struct spur_packet_list *list, const struct spur_packet_source *source,
                           uint64_t from, uint64_t until, struct spur_error *error)
{
    struct scan scan = {list, {source, error}, from};
    bool going = true;
    while (going && scan.offset < until && scan.offset < source->size_bytes) {
        going = add_next(&scan);
        /* A size that reaches past `until` is wrong, and nothing after it will be seen to tell. */
        uint64_t found;
        if (going && scan.offset > until && has_room_for_a_packet(last_entry(&scan)))
            going = search_padding(&scan, &found);
    }
    spur_packet_probe_release(&scan.probe);
    return going;
}

void spur_packet_list_release(struct spur_packet_list *list)
{
    free(list->entries);
    free(list->origins);
    *list = (struct spur_packet_list){0};
}
