#include "read/resume.h"

#include "read/cursor_state.h"

#include <sys/param.h>

void spur_cursor_resume(struct spur_cursor *cursor, const size_t *packet_counts)
{
    for (size_t i = 0; i < cursor->lane_count; i++)
        cursor->lanes[i].first_packet = packet_counts[cursor->lanes[i].stream->index];
    spur_cursor_seek(cursor, INT64_MIN);
}

void spur_cursor_confine(struct spur_cursor *cursor, const struct spur_stretch *stretches,
                         const struct spur_time_range *whole)
{
    for (size_t i = 0; i < cursor->lane_count; i++) {
        struct spur_lane *lane = &cursor->lanes[i];
        const struct spur_time_range range = stretches[lane->stream->index].range;
        lane->bounds = (struct spur_time_range){MAX(range.begin_ns, whole->begin_ns),
                                                MIN(range.end_ns, whole->end_ns)};
        lane->loss_range = whole;
    }
    cursor->announcement_count = cursor->reader->finding_count;
    spur_cursor_seek(cursor, INT64_MIN);
    for (size_t i = 0; i < cursor->lane_count; i++) {
        struct spur_lane *lane = &cursor->lanes[i];
        const struct spur_packet_entry *before = stretches[lane->stream->index].before;
        if (before && lane->next_entry == lane->stream->packets)
            lane->past = (struct spur_lane_past){true, true, before->end_cycles, before->discarded,
                                                 before->sequence_number};
    }
}
