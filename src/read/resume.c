#include "read/resume.h"

#include "read/cursor_state.h"

void spur_cursor_resume(struct spur_cursor *cursor, const size_t *packet_counts)
{
    for (size_t i = 0; i < cursor->lane_count; i++)
        cursor->lanes[i].first_packet = packet_counts[cursor->lanes[i].stream->index];
    spur_cursor_seek(cursor, INT64_MIN);
}
