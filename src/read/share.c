#include "read/share.h"

static int64_t packet_key(const struct spur_stream *stream, size_t packet)
{
    if (packet == stream->packet_count)
        return SPUR_MERGE_DONE;
    return spur_stream_packet_range(stream, &stream->packets[packet]).begin_ns;
}

/* Takes packets in the order of their starts, through `end_packet`, until there are enough. */
static void take_packets(struct spur_lane *lanes, const struct spur_merge *merge, uint64_t *bits,
                         uint64_t wanted_bits)
{
    for (struct spur_merge_node next = merge->nodes[1];
         *bits < wanted_bits && next.key != SPUR_MERGE_DONE;) {
        struct spur_lane *lane = &lanes[next.entrant];
        const struct spur_stream *stream = lane->stream;
        /* Times that build on those of the packet before cannot be read from the middle. */
        bool stays_whole =
            lane->plan->carries_clock && !(stream->origin.roles & SPUR_ROLE_TIMESTAMP);
        do
            *bits += stream->packets[lane->end_packet++].content_bits;
        while (stays_whole && lane->end_packet < stream->packet_count);
        next = spur_merge_set(merge, next.entrant, packet_key(stream, lane->end_packet));
    }
}

static uint64_t fraction(uint64_t whole, uint64_t part, uint64_t part_count)
{
    return whole / part_count * part + whole % part_count * part / part_count;
}

bool spur_share_part(struct spur_lane *lanes, size_t lane_count, uint32_t part, uint32_t part_count)
{
    struct spur_merge merge;
    if (!spur_merge_init(&merge, lane_count))
        return false;
    uint64_t total = 0, taken = 0;
    for (size_t i = 0; i < lane_count; i++) {
        const struct spur_stream *stream = lanes[i].stream;
        for (size_t k = 0; k < stream->packet_count; k++)
            total += stream->packets[k].content_bits;
        lanes[i].end_packet = 0;
        spur_merge_set(&merge, i, packet_key(stream, 0));
    }
    take_packets(lanes, &merge, &taken, fraction(total, part, part_count));
    for (size_t i = 0; i < lane_count; i++)
        lanes[i].first_packet = lanes[i].end_packet;
    take_packets(lanes, &merge, &taken,
                 part + 1 == part_count ? UINT64_MAX : fraction(total, part + 1, part_count));
    free(merge.nodes);
    return true;
}

static void narrow(struct spur_time_range *range, struct spur_time_range to)
{
    if (to.begin_ns > range->begin_ns)
        range->begin_ns = to.begin_ns;
    if (to.end_ns < range->end_ns)
        range->end_ns = to.end_ns;
}

bool spur_share_range(struct spur_lane *lanes, size_t lane_count, struct spur_time_range range,
                      struct spur_error *error)
{
    for (size_t i = 0; i < lane_count; i++) {
        if (!lanes[i].plan->stream_class->clock)
            return spur_error_set(error, "%s has no clock, so a time range cannot apply to it",
                                  lanes[i].stream->path);
        narrow(&lanes[i].bounds, range);
    }
    return true;
}

bool spur_share_intersection(const struct spur_reader *reader, struct spur_lane *lanes,
                             struct spur_error *error)
{
    struct spur_time_range *shared = calloc(reader->trace_count, sizeof *shared), range;
    if (!shared)
        return spur_error_no_memory(error);
    for (size_t i = 0; i < reader->trace_count; i++)
        shared[i] = (struct spur_time_range){INT64_MIN, INT64_MAX};
    bool going = true;
    for (size_t i = 0; going && i < reader->stream_count; i++) {
        const struct spur_stream *stream = reader->streams[i];
        /* The streams of FXT are no more than a way to sort it. */
        if (stream->trace->fxt)
            continue;
        going = spur_stream_time_range(stream, &range) ||
                spur_error_set(error, "the packets of %s give no times to intersect", stream->path);
        struct spur_time_range *all = &shared[stream->trace->index];
        narrow(all, range);
        going = going && (all->begin_ns <= all->end_ns ||
                          spur_error_set(error, "the streams of %s have no time in common",
                                         stream->trace->path));
    }
    for (size_t i = 0; going && i < reader->stream_count; i++)
        narrow(&lanes[i].bounds, shared[lanes[i].stream->trace->index]);
    free(shared);
    return going;
}
