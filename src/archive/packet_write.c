#include "archive/packet_write.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum {
    HEAD_SIZE = sizeof(struct spur_packet_head),
    PARTS_PER_WRITE = 256,
};

/* Pads so that no head, of this packet's last filler or of the next packet, crosses a page. */
static uint64_t padded_end(uint64_t end)
{
    uint64_t in_page = end % SPUR_WRITE_UNIT;
    if (in_page && in_page < HEAD_SIZE)
        return end - in_page + HEAD_SIZE;
    return in_page > SPUR_WRITE_UNIT - HEAD_SIZE ? spur_round_up(end, SPUR_WRITE_UNIT) : end;
}

static struct spur_packet_head empty_head(const struct spur_packet_head *head, uint64_t size)
{
    struct spur_packet_head empty = *head;
    empty.end_ns = empty.begin_ns;
    empty.content_bits = UINT64_C(8) * HEAD_SIZE;
    empty.packet_bits = 8 * size;
    return empty;
}

/*
 * The trailer is there for readers that search a file's last padding for packets which a wrong
 * size may hide, and would find fillers.
 */
static bool write_fillers(struct spur_packet_file *packets, const struct spur_packet_head *head,
                          uint64_t end)
{
    uint64_t offset = packets->size, at = spur_round_up(offset + 1, SPUR_WRITE_UNIT);
    uint64_t first_size = at - offset, last_size = end % SPUR_WRITE_UNIT;
    struct {
        struct spur_packet_head head;
        unsigned char zeros[SPUR_WRITE_UNIT - HEAD_SIZE];
    } page = {empty_head(head, SPUR_WRITE_UNIT)};
    struct spur_packet_head first = empty_head(head, first_size),
                            last = empty_head(head, last_size),
                            trailer = empty_head(head, HEAD_SIZE);
    trailer.begin_ns = trailer.end_ns = head->end_ns + 1;
    trailer.sequence_number++;

    struct iovec parts[PARTS_PER_WRITE + 3] = {{&first, HEAD_SIZE},
                                               {page.zeros, first_size - HEAD_SIZE}};
    int count = 2;
    for (; at + SPUR_WRITE_UNIT <= end; at += SPUR_WRITE_UNIT) {
        if (count == PARTS_PER_WRITE) {
            if (!spur_file_write_parts(&packets->file, offset, parts, count))
                return false;
            offset = at;
            count = 0;
        }
        parts[count++] = (struct iovec){&page, SPUR_WRITE_UNIT};
    }
    if (last_size) {
        parts[count++] = (struct iovec){&last, HEAD_SIZE};
        parts[count++] = (struct iovec){page.zeros, last_size - HEAD_SIZE};
    }
    parts[count++] = (struct iovec){&trailer, HEAD_SIZE};
    return spur_file_write_parts(&packets->file, offset, parts, count);
}

bool spur_packet_file_append(struct spur_packet_file *packets, struct spur_packet_head *head,
                             const void *events, size_t size)
{
    uint64_t start = packets->size, content_end = start + HEAD_SIZE + size,
             end = padded_end(content_end);
    head->content_bits = 8 * (content_end - start);
    head->packet_bits = 8 * (end - start);
    bool is_large = start / SPUR_WRITE_UNIT != (end - 1) / SPUR_WRITE_UNIT;
    struct spur_packet_head first = is_large ? empty_head(head, end - start) : *head;
    unsigned char zeros[HEAD_SIZE] = {0};
    struct iovec parts[] = {
        {&first, HEAD_SIZE}, {(void *)events, size}, {zeros, end - content_end}};

    if ((!is_large || write_fillers(packets, head, end)) &&
        spur_file_write_parts(&packets->file, start, parts, 3) &&
        (!is_large || spur_file_write(&packets->file, start, head, HEAD_SIZE))) {
        packets->size = end;
        packets->has_trailer = is_large;
        return true;
    }
    int cause = errno;
    packets->has_trailer = true;
    spur_packet_file_trim(packets);
    errno = cause;
    return false;
}

bool spur_packet_file_trim(struct spur_packet_file *packets)
{
    if (packets->has_trailer && spur_file_resize(&packets->file, packets->size))
        packets->has_trailer = false;
    return !packets->has_trailer;
}
