#include "archive/streams.h"

#include "archive/packet_format.h"
#include "ctf/index_format.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    INDEX_BATCH_BYTES = 4096
};

/* Well under the 1,024 descriptors that other readers have, and under our own limit. */
static size_t stream_limit(bool is_state)
{
    size_t wanted = is_state ? 16 : 256, affordable = getdtablesize() / 4;
    return wanted < affordable ? wanted : affordable;
}

struct file_name {
    char text[64];
};

static struct file_name name_of(const struct spur_stream_file *stream, bool of_index)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s%s_%" PRIu64 "%s", of_index ? "index/" : "",
             stream->name, stream->id, of_index ? ".idx" : "");
    return name;
}

static bool write_failed(const struct spur_streams *streams, const struct spur_stream_file *stream,
                         bool of_index, struct spur_error *error)
{
    int cause = errno;
    struct file_name name = name_of(stream, of_index);
    errno = cause;
    return spur_error_from_errno(error, "cannot write '%s/%s'", streams->folder->path, name.text);
}

/* Opened for each batch, so that a stream costs one descriptor and not two. */
static bool write_index(const struct spur_streams *streams, struct spur_stream_file *stream,
                        struct spur_error *error)
{
    struct spur_buffer *entries = &stream->index_entries;
    if (entries->failed)
        return spur_error_no_memory(error);
    if (!entries->size || !stream->packet_count)
        return true;
    if (!stream->index_size)
        mkdirat(streams->folder->descriptor, "index", 0777);
    int file = openat(streams->folder->descriptor, name_of(stream, true).text,
                      O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    bool is_written =
        (file >= 0 && spur_append_whole(file, &stream->index_size,
                                        (struct iovec){entries->bytes, entries->size}, NULL, 0)) ||
        write_failed(streams, stream, true, error);
    if (file >= 0)
        close(file);
    if (is_written)
        entries->size = 0;
    return is_written;
}

static bool write_packet(struct spur_streams *streams, struct spur_stream_file *stream,
                         const struct spur_piece *piece, struct spur_error *error)
{
    uint64_t bits = 8 * (sizeof(struct spur_packet_head) + piece->size), offset = stream->size;
    struct spur_packet_head head = {
        .magic = SPUR_PACKET_MAGIC,
        .stream_class_id = stream->class_id,
        .stream_id = stream->id,
        .begin_ns = piece->begin_ns,
        .end_ns = piece->end_ns,
        .content_bits = bits,
        .packet_bits = bits,
        .sequence_number = stream->packet_count,
        .discarded = stream->discarded + piece->lost_count,
        .pid = piece->pid,
        .tid = piece->tid,
    };
    memcpy(head.uuid, streams->trace_class->uuid, sizeof head.uuid);
    memcpy(head.thread_name, piece->thread_name, sizeof head.thread_name);
    if (!spur_append_whole(stream->file, &stream->size, (struct iovec){&head, sizeof head},
                           piece->parts, piece->part_count))
        return write_failed(streams, stream, false, error);

    const struct spur_index_entry entry = {
        htobe64(offset),
        htobe64(bits),
        htobe64(bits),
        htobe64(head.begin_ns),
        htobe64(head.end_ns),
        htobe64(head.discarded),
        htobe64(head.stream_class_id),
        htobe64(head.stream_id),
        htobe64(head.sequence_number),
    };
    spur_buffer_append(&stream->index_entries, &entry, sizeof entry);
    stream->packet_count++;
    stream->discarded = head.discarded;
    stream->end_ns = piece->end_ns;
    streams->bytes_written += bits / 8;
    return true;
}

static struct spur_stream_file *add_stream(struct spur_streams *streams, uint32_t class_id,
                                           bool is_shared, struct spur_error *error)
{
    struct spur_stream_file stream = {
        .class_id = class_id,
        .name = spur_trace_class_find_stream(streams->trace_class, class_id)->identity.name,
        .is_shared = is_shared};
    for (size_t i = 0; i < streams->count; i++)
        stream.id += streams->items[i].class_id == class_id;
    if (!SPUR_ARRAY_RESERVE(streams->items, streams->capacity, streams->count + 1)) {
        spur_error_no_memory(error);
        return NULL;
    }
    stream.file = openat(streams->folder->descriptor, name_of(&stream, false).text,
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (stream.file < 0) {
        write_failed(streams, &stream, false, error);
        return NULL;
    }
    const struct spur_index_header header = {htobe32(SPUR_INDEX_MAGIC), htobe32(1), htobe32(1),
                                             htobe32(sizeof(struct spur_index_entry))};
    spur_buffer_append(&stream.index_entries, &header, sizeof header);
    streams->items[streams->count] = stream;
    return &streams->items[streams->count++];
}

/* Readers count losses from one packet to the next, so a stream's first packet can have none. */
static bool lead_with_empty_packet(struct spur_streams *streams, struct spur_stream_file *stream,
                                   const struct spur_piece *piece, struct spur_error *error)
{
    struct spur_piece empty = *piece;
    empty.begin_ns = empty.end_ns = piece->begin_ns - 1;
    empty.lost_count = empty.size = empty.part_count = 0;
    return write_packet(streams, stream, &empty, error);
}

enum spur_placement spur_streams_place(struct spur_streams *streams, const struct spur_piece *piece,
                                       bool is_shared, struct spur_error *error)
{
    struct spur_stream_file *best = NULL;
    uint32_t class_id = spur_stream_class_id(piece->channel, piece->is_state);
    size_t candidates = 0;
    for (size_t i = 0; i < streams->count; i++) {
        struct spur_stream_file *stream = &streams->items[i];
        if (stream->class_id != class_id || stream->is_shared != is_shared)
            continue;
        candidates++;
        if (stream->end_ns < piece->begin_ns && (!best || stream->end_ns > best->end_ns))
            best = stream;
    }
    if (!best && !is_shared && candidates >= stream_limit(piece->is_state))
        return SPUR_CROWDED;
    if (!best && !(best = add_stream(streams, class_id, is_shared, error)))
        return SPUR_NOT_WRITTEN;

    if (!best->packet_count && piece->lost_count &&
        !lead_with_empty_packet(streams, best, piece, error))
        return SPUR_NOT_WRITTEN;
    if (best->index_entries.size >= INDEX_BATCH_BYTES && !write_index(streams, best, error))
        return SPUR_NOT_WRITTEN;
    return write_packet(streams, best, piece, error) ? SPUR_PLACED : SPUR_NOT_WRITTEN;
}

bool spur_streams_write_indexes(struct spur_streams *streams, struct spur_error *error)
{
    bool all_written = true;
    for (size_t i = 0; i < streams->count; i++)
        all_written &= write_index(streams, &streams->items[i], error);
    return all_written;
}

void spur_streams_close(struct spur_streams *streams)
{
    for (size_t i = 0; i < streams->count; i++) {
        struct spur_stream_file *stream = &streams->items[i];
        close(stream->file);
        if (stream->index_entries.size || stream->index_entries.failed)
            unlinkat(streams->folder->descriptor, name_of(stream, true).text, 0);
        if (!stream->packet_count)
            unlinkat(streams->folder->descriptor, name_of(stream, false).text, 0);
        spur_buffer_release(&stream->index_entries);
    }
    free(streams->items);
}
