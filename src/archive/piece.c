#include "archive/piece.h"

#include <stdlib.h>
#include <string.h>

bool spur_piece_queue_push(struct spur_piece_queue *queue, const struct spur_piece *piece)
{
    struct spur_kept_piece *kept = malloc(spur_piece_memory(piece));
    if (!kept)
        return false;
    *kept = (struct spur_kept_piece){*piece, NULL, {kept->bytes, piece->size}};
    kept->piece.parts = &kept->part;
    kept->piece.part_count = 1;
    unsigned char *next = kept->bytes;
    for (size_t i = 0; i < piece->part_count; i++)
        next = mempcpy(next, piece->parts[i].iov_base, piece->parts[i].iov_len);

    *(queue->first ? &queue->last->next : &queue->first) = kept;
    queue->last = kept;
    queue->count++;
    queue->memory_bytes += spur_piece_memory(piece);
    return true;
}

struct spur_kept_piece *spur_piece_queue_pop(struct spur_piece_queue *queue)
{
    struct spur_kept_piece *kept = queue->first;
    if (kept) {
        queue->first = kept->next;
        queue->count--;
        queue->memory_bytes -= spur_piece_memory(&kept->piece);
    }
    return kept;
}
