/*
 * Planning the streams and packets that give a file's events in time order.
 *
 * The file is cut into slices. A slice's events are sorted when its packet is made, so all that
 * matters is how they stand to the *floor*, the latest time of the slices before. Those at or above
 * it are the slice's own. Those within the times of the packet before join that one. The rest are
 * late: they are sorted now and put aside, as a stream of their own. Where most of a slice is late,
 * the file has gone back in time, and a new *section* starts with a new floor and two new streams.
 *
 * Of two events with the same time, the earlier in the file is never in a later stream, so merging
 * keeps their order. Untimed events are stream 0. A provider's full buffers have a stream in each
 * section, whose id holds the provider's, since that is what a conversion to CTF keeps.
 */
#pragma once

#include "read/fxt/sorter.h"
#include "read/fxt/source.h"

#define SPUR_FXT_MAX_SECTIONS 32

struct spur_fxt_slice {
    uint64_t offset_bytes;
    struct spur_fxt_place place;

    /* Its own events. */
    uint64_t own_bytes, first_time, last_time;
    bool is_unordered;

    uint64_t late_bytes, joined_bytes, untimed_bytes, untimed_end;
};

struct spur_fxt_order {
    struct spur_reader *reader;
    struct spur_trace *trace;
    struct spur_error *error;
    size_t first_stream;  /* the index of the trace's first among the reader's */
    uint64_t slice_bytes; /* of input or of events: past either, a slice should end */

    struct spur_fxt_slice slice;
    uint64_t floor, earlier_floor; /* equal when there is no packet to join */
    size_t joinable;               /* that packet's index in the section's stream */
    unsigned section;
    bool is_frozen; /* the file cannot be read again from here on, so all events are put aside */
    struct spur_sorter late, untimed;
    struct spur_stream *streams[1 + 2 * SPUR_FXT_MAX_SECTIONS];
};

SPUR_INLINE void spur_fxt_slice_add(struct spur_fxt_slice *slice, uint64_t time, size_t size)
{
    slice->own_bytes += size;
    if (SPUR_LIKELY(time >= slice->last_time))
        slice->last_time = time;
    else
        slice->is_unordered = true;
    slice->first_time = time < slice->first_time ? time : slice->first_time;
}

/*
 * Takes an event whose record ends at the offset. If it is to be put aside, this sets `*room`,
 * where the caller makes it at once; otherwise to NULL.
 */
bool spur_fxt_order_add(struct spur_fxt_order *order, bool has_time, uint64_t time, size_t size,
                        uint64_t end_offset, char **room);

bool spur_fxt_order_should_cut(const struct spur_fxt_order *order, uint64_t offset_bytes);

/* Ends the slice at one offset, and starts the next at the other, which is later after a gap. */
bool spur_fxt_order_cut(struct spur_fxt_order *order, uint64_t end_offset, uint64_t next_offset,
                        const struct spur_fxt_place *place);

/* Each of these three goes between two slices. */
bool spur_fxt_order_add_damage(struct spur_fxt_order *order, uint64_t offset_bytes,
                               const char *problem);
bool spur_fxt_order_add_loss(struct spur_fxt_order *order, uint32_t provider_id);
void spur_fxt_order_freeze(struct spur_fxt_order *order);

/* After the last cut. */
bool spur_fxt_order_finish(struct spur_fxt_order *order);
void spur_fxt_order_release(struct spur_fxt_order *order);
