#include "ctf/parse/packets.h"

#include <endian.h>
#include <string.h>

#define PACKET_MAGIC 0x75D11D57u

/* Byte offsets in a packet's header. The last two belong to the longer form made for CTF 2. */
enum {
    AT_UUID = 4,
    AT_CONTENT_BITS = 24,
    AT_PACKET_BITS = 28,
    AT_SCHEMES = 32,
    AT_MAJOR = 35,
    AT_MINOR = 36,
    HEADER_BYTES = 37,
    AT_HEADER_BITS = 40,
    LONG_HEADER_BYTES = 44,
};

static uint32_t load_u32(const uint8_t *bytes, bool big_endian)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? be32toh(value) : le32toh(value);
}

bool spur_metadata_is_packetized(const void *bytes, size_t size)
{
    return size >= 4 &&
           (load_u32(bytes, false) == PACKET_MAGIC || load_u32(bytes, true) == PACKET_MAGIC);
}

static bool check_header(const uint8_t *header, const struct spur_metadata_packets *packets,
                         struct spur_error *error)
{
    unsigned major = header[AT_MAJOR], minor = header[AT_MINOR];
    if (load_u32(header, packets->big_endian) != PACKET_MAGIC)
        return spur_error_set(error, "wrong magic number");
    if (!(major == 1 && minor == 8) && !(major == 2 && minor == 0))
        return spur_error_set(error, "version %u.%u is neither CTF 1.8 nor CTF 2", major, minor);
    if (memcmp(header + AT_UUID, packets->uuid, SPUR_UUID_SIZE) != 0)
        return spur_error_set(error, "its UUID differs from the first packet's");
    if (memcmp(header + AT_SCHEMES, "\0\0\0", 3) != 0)
        return spur_error_set(error, "CTF defines no compression, encryption or checksum scheme");
    return true;
}

/* Returns the size of the packet, or 0. The file may end within its padding. */
static size_t unwrap_packet(const uint8_t *packet, size_t available, struct spur_buffer *text,
                            const struct spur_metadata_packets *packets, struct spur_error *error)
{
    if (!check_header(packet, packets, error))
        return 0;
    size_t header_bytes = HEADER_BYTES;
    if (packet[AT_MAJOR] == 2 && available >= LONG_HEADER_BYTES &&
        load_u32(packet + AT_HEADER_BITS, packets->big_endian) == LONG_HEADER_BYTES * 8)
        header_bytes = LONG_HEADER_BYTES;

    uint32_t content_bits = load_u32(packet + AT_CONTENT_BITS, packets->big_endian);
    uint32_t packet_bits = load_u32(packet + AT_PACKET_BITS, packets->big_endian);
    if (content_bits % 8 || packet_bits % 8 || content_bits < header_bytes * 8 ||
        content_bits > packet_bits) {
        spur_error_set(error, "impossible sizes: %u bits of content in %u", content_bits,
                       packet_bits);
        return 0;
    }
    if (content_bits / 8 > available) {
        spur_error_set(error, "cut off after %zu of %u bytes", available, content_bits / 8);
        return 0;
    }
    spur_buffer_append(text, packet + header_bytes, content_bits / 8 - header_bytes);
    return packet_bits / 8 < available ? packet_bits / 8 : available;
}

bool spur_metadata_unwrap(const void *bytes, size_t size, struct spur_buffer *text,
                          struct spur_metadata_packets *packets, struct spur_error *error)
{
    const uint8_t *file = bytes;
    if (size < HEADER_BYTES)
        return spur_error_set(error, "metadata packet at byte 0: its header is cut off");
    packets->big_endian = load_u32(file, true) == PACKET_MAGIC;
    memcpy(packets->uuid, file + AT_UUID, SPUR_UUID_SIZE);

    size_t offset = 0;
    while (size - offset >= HEADER_BYTES) {
        size_t packet_size = unwrap_packet(file + offset, size - offset, text, packets, error);
        if (!packet_size)
            return spur_error_prefix(error, "metadata packet at byte %zu", offset);
        offset += packet_size;
    }
    packets->stray_bytes = size - offset;
    return !text->failed || spur_error_no_memory(error);
}
