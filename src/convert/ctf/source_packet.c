#include "convert/ctf/source_packet.h"

#include "base/buffer.h"
#include "base/read_at.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void close_file(struct spur_source_packet *packet)
{
    if (packet->path)
        close(packet->descriptor);
    packet->path = NULL;
}

static bool read_bytes(struct spur_source_packet *packet, const char *path, uint64_t offset,
                       size_t size)
{
    if (packet->path != path) {
        close_file(packet);
        packet->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        packet->path = packet->descriptor < 0 ? NULL : path;
    }
    size_t size_read;
    if (!packet->path ||
        !SPUR_ARRAY_RESERVE(packet->bytes, packet->capacity, size + SPUR_DATA_PADDING) ||
        !spur_read_at(packet->descriptor, packet->bytes, size, offset, &size_read))
        return false;
    memset(packet->bytes + size_read, 0, SPUR_DATA_PADDING);
    return size_read == size;
}

static bool load(struct spur_source_packet *packet, const struct spur_stream *stream,
                 const struct spur_packet_entry *entry, size_t size)
{
    const struct spur_plan *plan = stream->trace->plan;
    size_t header_slot = plan->packet_slot_count;
    size_t event_slot = header_slot + stream->plan->header_slot_count;
    if (spur_packet_entry_is_gap(entry) ||
        !read_bytes(packet, stream->trace->files[entry->file].path, entry->offset_bytes, size) ||
        !SPUR_ARRAY_RESERVE(packet->frame, packet->frame_capacity,
                            event_slot + plan->event_slot_count))
        return false;
    spur_arena_release(&packet->packet_storage);
    packet->decoder = (struct spur_decoder){
        .base = spur_position_of(packet->bytes),
        .limit = 8 * size,
        .frames = {packet->frame, packet->frame + header_slot, packet->frame + event_slot},
        .storage = &packet->packet_storage,
        .wide_text = &packet->wide_text,
        .roles = &packet->roles,
    };
    struct spur_error problem;
    return spur_packet_decode(plan, &packet->decoder, entry->size_bytes,
                              (struct spur_packet_prior){0}, &packet->info,
                              &problem) == SPUR_PACKET_SOUND &&
           packet->info.stream == stream->plan;
}

bool spur_source_packet_peek(struct spur_source_packet *packet, const struct spur_stream *stream,
                             size_t index)
{
    const struct spur_packet_entry *entry = &stream->packets[index];
    uint64_t content = (entry->content_bits + 7) / 8;
    for (uint64_t size = 512; size <= SPUR_COPY_MAX_BYTES; size *= 16) {
        if (load(packet, stream, entry, size < content ? size : content))
            return true;
        if (size >= content)
            break;
    }
    return false;
}

/* Returns the offset after the event, and sets the clock. */
static SPUR_OUTLINE uint64_t decode_any(struct spur_source_packet *packet, uint64_t at)
{
    struct spur_decoder *decoder = &packet->decoder;
    const struct spur_event_type *type;
    spur_arena_release(&packet->event_storage);
    at = spur_decode_header(decoder, packet->info.stream, at, &type);
    return at == SPUR_DECODE_FAILED ? at
                                    : spur_decode(decoder, type->program, SPUR_FRAME_EVENT, at);
}

static bool check_events(struct spur_source_packet *packet)
{
    struct spur_decoder *decoder = &packet->decoder;
    const struct spur_stream_plan *plan = packet->info.stream;
    const uint64_t limit = decoder->limit = packet->info.content_bits;
    uint64_t at = packet->info.first_event_bits, cycles = decoder->cycles, count = 0;
    decoder->storage = &packet->event_storage;
    while (at < limit) {
        struct spur_header header = spur_decode_quick_header(decoder, plan, at, cycles);
        uint64_t end = SPUR_DECODE_FAILED;
        if (header.type && header.end <= limit && header.type->layout != SPUR_LAYOUT_ANY)
            end = spur_decode_plain(decoder, header.type->program,
                                    decoder->frames[SPUR_FRAME_EVENT], header.end);
        if (SPUR_UNLIKELY(end > limit)) {
            decoder->cycles = cycles;
            end = decode_any(packet, at);
            header.cycles = decoder->cycles;
        }
        if (end > limit || end == at)
            break;
        if (!count++)
            packet->first_cycles = header.cycles;
        if (header.cycles < cycles)
            break;
        cycles = header.cycles;
        at = end;
    }
    packet->event_count = count;
    packet->last_cycles = cycles;
    return at >= limit;
}

bool spur_source_packet_ends_in_time(const struct spur_source_packet *packet,
                                     const struct spur_stream *stream, size_t index)
{
    uint64_t end = packet->info.end_cycles;
    size_t next = index + 1;
    while (next < stream->packet_count && spur_packet_entry_is_gap(&stream->packets[next]))
        next++;
    return packet->last_cycles <= end && spur_clock_ns(&stream->plan->clock, end) < SPUR_TIME_MAX &&
           (next == stream->packet_count || end <= stream->packets[next].begin_cycles);
}

bool spur_source_packet_check(struct spur_source_packet *packet, const struct spur_stream *stream,
                              size_t index)
{
    const struct spur_packet_entry *entry = &stream->packets[index];
    const struct spur_packet_info *info = &packet->info;
    packet->event_count = 0;
    return !entry->damage && entry->size_bytes <= SPUR_COPY_MAX_BYTES &&
           load(packet, stream, entry, entry->size_bytes) &&
           spur_packet_entry_agrees(entry, info) && info->stream_id == stream->origin.stream_id &&
           (stream->has_corrected_times ||
            (entry->begin_cycles == info->begin_cycles && entry->end_cycles == info->end_cycles)) &&
           check_events(packet);
}

void spur_source_packet_release(struct spur_source_packet *packet)
{
    close_file(packet);
    free(packet->bytes);
    free(packet->frame);
    spur_wide_text_release(&packet->wide_text);
    spur_arena_release(&packet->packet_storage);
    spur_arena_release(&packet->event_storage);
}
