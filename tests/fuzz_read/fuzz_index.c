/*
 * Index files. The stream is always the same and sound, so every event must be read, and once,
 * whatever the index says. An input is XORed onto the right index, and its first byte may cut it.
 */
#include "harness.h"

#include "ctf/index_format.h"

#include <endian.h>
#include <string.h>

enum {
    PACKET_COUNT = 8,
    PADDING_BYTES = 3,
};

static void write_stream(struct spur_buffer *index)
{
    static const char events[] = "\x20\x01\x07\xAA\xBB\x40\x02\x08\xCC\xDD\x60\x03\x09\xEE\xFF";
    struct spur_buffer stream = {0};
    struct spur_index_header header = {htobe32(SPUR_INDEX_MAGIC), htobe32(1), htobe32(1),
                                       htobe32(sizeof(struct spur_index_entry))};
    spur_buffer_append(index, &header, sizeof header);
    for (uint64_t i = 0; i < PACKET_COUNT; i++) {
        uint64_t offset = stream.size;
        append_packet(&stream, i, events, 5 * (1 + i % 3));
        uint64_t size = stream.size - offset;
        uint64_t entry[] = {
            offset, 8 * size, 8 * (size - PADDING_BYTES), i << 20, (i + 1) << 20, i, 0, 0, i};
        for (size_t k = 0; k < SPUR_COUNT_OF(entry); k++)
            spur_buffer_append(index, &(uint64_t){htobe64(entry[k])}, sizeof(uint64_t));
    }
    put_file("metadata", framed_metadata, strlen(framed_metadata));
    put_file("stream", stream.bytes, stream.size);
    spur_buffer_release(&stream);
}

static struct tally read_with(const struct spur_buffer *index, uint32_t part_count)
{
    put_file("index/stream.idx", index->bytes, index->size);
    struct spur_reader *reader = open_folder();
    require(reader, "a bad index is no failure");
    struct tally tally = read_parts(reader, part_count, 0);
    print_events(reader, "n > 7");
    spur_reader_close(reader);
    return tally;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct spur_buffer right;
    static struct tally expected;
    if (!right.size) {
        write_stream(&right);
        expected = read_with(&right, 1);
        require(expected.event_count == 15 && !expected.damage_count, "the right index is right");
    }
    if (!size)
        return 0;

    struct spur_buffer index = {0};
    spur_buffer_append(&index, right.bytes, right.size);
    for (size_t i = 1; i < size; i++)
        if (i <= right.size)
            index.bytes[i - 1] = (char)(index.bytes[i - 1] ^ data[i]);
        else
            spur_buffer_append(&index, &data[i], 1);
    if (data[0] >= 128)
        index.size -= 4 * (size_t)(data[0] - 128);

    struct tally tally = read_with(&index, 1 + data[0] % 4);
    require(tally.event_count == expected.event_count && tally.digest == expected.digest,
            "the index does not change the events");
    spur_buffer_release(&index);
    return 0;
}
