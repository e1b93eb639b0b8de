/* For a caller that has dealt with the first packets of streams in some other way. */
#pragma once

#include "read/reader.h"

/* Starts a new cursor after so many packets of each stream, by the stream's index. */
void spur_cursor_resume(struct spur_cursor *cursor, const size_t *packet_counts);

/* The part of a stream that one of several cursors in a row reads. */
struct spur_stretch {
    struct spur_time_range range;           /* of its events. Losses are reported whole. */
    const struct spur_packet_entry *before; /* NULL, or the packet before the stream's first */
};

/*
 * Confines a new cursor, by the stream's index. It gives no notice of patterns that match nothing.
 * `whole`, the range of all those cursors together, must outlive it.
 */
void spur_cursor_confine(struct spur_cursor *cursor, const struct spur_stretch *stretches,
                         const struct spur_time_range *whole);
