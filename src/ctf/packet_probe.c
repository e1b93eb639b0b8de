#include "ctf/packet_probe.h"

#include "base/buffer.h"
#include "base/read_at.h"

#include <stdlib.h>

enum {
    HEADER_BYTES = 256,
    PIECE_BYTES = 64 * 1024,
};

static size_t bytes_held(const struct spur_packet_probe *probe, uint64_t offset)
{
    return offset >= probe->offset && offset - probe->offset < probe->size
               ? probe->size - (offset - probe->offset)
               : 0;
}

static bool load(struct spur_packet_probe *probe, uint64_t offset, uint64_t size)
{
    const struct spur_packet_source *source = probe->source;
    if (size > source->size_bytes - offset)
        size = source->size_bytes - offset;
    if (!SPUR_ARRAY_RESERVE(probe->bytes, probe->capacity, size + SPUR_DATA_PADDING))
        return spur_error_no_memory(probe->error);
    probe->offset = offset;
    if (!spur_read_at(source->descriptor, probe->bytes, size, offset, &probe->size))
        return spur_error_from_errno(probe->error, "cannot read %s", source->path);
    memset(probe->bytes + probe->size, 0, SPUR_DATA_PADDING);
    return true;
}

static enum spur_packet_verdict decode_held(struct spur_packet_probe *probe, uint64_t offset,
                                            uint64_t bytes_left, struct spur_packet_prior prior)
{
    const struct spur_plan *plan = probe->source->plan;
    if (!probe->frame && !(probe->frame = calloc(plan->packet_slot_count, sizeof(uint64_t)))) {
        spur_error_no_memory(probe->error);
        return SPUR_PACKET_FAILED;
    }
    struct spur_arena storage = {0};
    struct spur_roles roles;
    struct spur_decoder decoder = {
        .base = spur_position_of(probe->bytes + (offset - probe->offset)),
        .limit = 8 * bytes_held(probe, offset),
        .frames = {[SPUR_FRAME_PACKET] = probe->frame},
        .storage = &storage,
        .wide_text = &probe->wide_text,
        .roles = &roles,
    };
    enum spur_packet_verdict verdict =
        spur_packet_decode(plan, &decoder, bytes_left, prior, &probe->info, &probe->problem);
    spur_arena_release(&storage);
    if (verdict == SPUR_PACKET_FAILED)
        *probe->error = probe->problem;
    return verdict;
}

enum spur_packet_verdict spur_packet_probe_at(struct spur_packet_probe *probe, uint64_t offset,
                                              struct spur_packet_prior prior, bool read_ahead)
{
    uint64_t bytes_left = probe->source->size_bytes - offset;
    enum spur_packet_verdict verdict = SPUR_PACKET_NEEDS_MORE;
    if (bytes_held(probe, offset))
        verdict = decode_held(probe, offset, bytes_left, prior);
    for (uint64_t size = read_ahead ? PIECE_BYTES : HEADER_BYTES; verdict == SPUR_PACKET_NEEDS_MORE;
         size *= 2) {
        if (!load(probe, offset, size))
            return SPUR_PACKET_FAILED;
        verdict = decode_held(probe, offset, probe->size < size ? probe->size : bytes_left, prior);
    }
    return verdict;
}

/* Moves `*offset` on to the next magic number, and holds at least half a piece from there. */
static bool find_magic(struct spur_packet_probe *probe, uint64_t *offset)
{
    const struct spur_plan *plan = probe->source->plan;
    const uint64_t file_size = probe->source->size_bytes;
    while (plan->has_magic && *offset < file_size) {
        if (bytes_held(probe, *offset) < PIECE_BYTES / 2 &&
            *offset + bytes_held(probe, *offset) < file_size && !load(probe, *offset, PIECE_BYTES))
            return false;
        size_t size = bytes_held(probe, *offset);
        if (size < sizeof plan->magic)
            break;
        const char *start = probe->bytes + (*offset - probe->offset);
        const char *found = memmem(start, size, plan->magic, sizeof plan->magic);
        if (found == start)
            return true;
        *offset += found ? (size_t)(found - start) : size - sizeof plan->magic + 1;
    }
    *offset = file_size;
    return true;
}

bool spur_packet_probe_find(struct spur_packet_probe *probe, uint64_t *offset)
{
    const uint64_t file_size = probe->source->size_bytes;
    for (;; ++*offset) {
        if (!find_magic(probe, offset))
            return false;
        if (*offset == file_size)
            return true;
        /* No more is read for a candidate, or a file full of them would take quadratic time. */
        enum spur_packet_verdict verdict =
            decode_held(probe, *offset, file_size - *offset, (struct spur_packet_prior){0});
        if (verdict == SPUR_PACKET_SOUND || verdict == SPUR_PACKET_FAILED)
            return verdict == SPUR_PACKET_SOUND;
    }
}

void spur_packet_probe_release(struct spur_packet_probe *probe)
{
    free(probe->bytes);
    free(probe->frame);
    spur_wide_text_release(&probe->wide_text);
}
