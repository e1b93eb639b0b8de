/*
 * The most recent slices, oldest first, in memory or in a file. A file is read and written with
 * system calls, since its owner could shrink it, and it is right at every moment.
 */
#pragma once

#include "archive/file.h"
#include "archive/slice.h"
#include "base/buffer.h"

/* A zeroed ring is none. It must not move in memory. Failure sets errno. */
struct spur_ring {
    uint64_t capacity, begin, end;
    unsigned char *memory;
    struct spur_file file;
    int source; /* with neither of those: a descriptor that it borrows, and only reads */
};

bool spur_ring_create_in_memory(struct spur_ring *ring, uint64_t capacity);

/* Makes or replaces the file in one step, with the slices from `first` on, which must fit. */
bool spur_ring_create_file(struct spur_ring *ring, uint64_t capacity,
                           const struct spur_tree *folder, const char *path,
                           const struct spur_kept_slice *first);

/* Leaves any file where it is. */
void spur_ring_release(struct spur_ring *ring);

/* The room that a slice takes. */
static inline uint64_t spur_ring_room_for(const struct spur_slice_head *head)
{
    return sizeof *head + spur_round_up(head->size, 8);
}

static inline bool spur_ring_has_room(const struct spur_ring *ring,
                                      const struct spur_slice_head *head)
{
    return spur_ring_room_for(head) <= ring->capacity - (ring->end - ring->begin);
}

/*
 * A file takes its space during the first lap. If the disk has none for `room` more bytes, the ring
 * ends where it stands, as long as that leaves `least` bytes. Returns whether it has done so.
 */
bool spur_ring_shrink_to_disk(struct spur_ring *ring, uint64_t room, uint64_t least);

/* There must be room. */
bool spur_ring_push(struct spur_ring *ring, const struct spur_slice *slice);

/* Forgets all before that position. */
bool spur_ring_drop_to(struct spur_ring *ring, uint64_t position);
bool spur_ring_clear(struct spur_ring *ring);

/* False at the end, and if the file is damaged there. */
bool spur_ring_read_head(struct spur_ring *ring, uint64_t position, struct spur_slice_head *head);

/* The bytes are good until the ring or `scratch` changes. Those from a file are unchecked. */
bool spur_ring_read(struct spur_ring *ring, uint64_t position, struct spur_buffer *scratch,
                    struct spur_slice *slice);
