#include "live/served_metadata.h"

#include "archive/event_walk.h"
#include "ctf/metadata.h"
#include "wire/layout.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_BYTES = 32 << 20,
    MOST_EVENT_IDS = 1 << 20,
    CTF2_SEPARATOR = 0x1e,
};

/* Before 2.1, Babeltrace takes CTF 1.8 in parts only if they are packets. */
struct __attribute__((packed)) packet_head {
    uint32_t magic;
    uint8_t uuid[SPUR_UUID_SIZE];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
};

static bool read_text(const struct spur_served_metadata *metadata, uint64_t known_bytes,
                      struct spur_buffer *text)
{
    struct spur_error ignored;
    return spur_tail_read_metadata(metadata->tail, metadata->trace, MOST_BYTES,
                                   &(struct spur_metadata_stamp){known_bytes}, text, &ignored);
}

bool spur_served_metadata_send(struct spur_served_metadata *metadata, struct spur_buffer *bytes)
{
    struct spur_buffer text = {0};
    bool is_read = read_text(metadata, metadata->sent_bytes, &text);
    if (is_read && text.size > metadata->sent_bytes) {
        const size_t size = text.size - metadata->sent_bytes;
        const uint32_t bits = 8 * (sizeof(struct packet_head) + size);
        struct packet_head head = {0x75d11d57, .content_bits = bits, bits, .major = 1, 8};
        memcpy(head.uuid, metadata->uuid, sizeof head.uuid);
        if (*text.bytes != CTF2_SEPARATOR)
            spur_buffer_append(bytes, &head, sizeof head);
        spur_buffer_append(bytes, text.bytes + metadata->sent_bytes, size);
        metadata->sent_bytes = text.size;
    }
    spur_buffer_release(&text);
    return is_read;
}

static bool fill_table(struct spur_walk_table *table, struct spur_trace_class *trace_class,
                       uint64_t stream_class_id)
{
    struct spur_error ignored;
    const struct spur_stream_class *stream =
        spur_trace_class_find_stream(trace_class, stream_class_id);
    for (size_t i = 0; stream && i < stream->event_class_count; i++) {
        const struct spur_event_class *event = stream->event_classes[i];
        if (event->id >= MOST_EVENT_IDS ||
            !spur_walk_table_add(table, &trace_class->arena, event->id, stream->common_context,
                                 event->payload, &ignored))
            return false;
    }
    return stream;
}

static bool delay_events(struct spur_packet_head *packet, const struct spur_walk_table *table,
                         uint64_t ns)
{
    const uint16_t long_id = SPUR_LONG_HEADER_ID;
    const uint32_t low = ns;
    unsigned char *events = (unsigned char *)(packet + 1);
    struct spur_event_walk walk = {
        table, events, (unsigned char *)packet + packet->content_bits / 8, packet->begin_ns};
    while (walk.next < walk.end) {
        unsigned char *header = events + (walk.next - events);
        if (!spur_event_walk_step(&walk))
            return false;
        if (walk.ns >= ns)
            break;
        if (memcmp(header, &long_id, sizeof long_id) == 0)
            memcpy(header + SPUR_SHORT_HEADER_SIZE, &ns, sizeof ns);
        else
            memcpy(header + sizeof long_id, &low, sizeof low);
    }
    return true;
}

bool spur_served_metadata_delay(const struct spur_served_metadata *metadata,
                                struct spur_packet_head *packet, uint64_t ns)
{
    struct spur_error ignored;
    struct spur_buffer text = {0};
    struct spur_walk_table table = {0};
    struct spur_trace_class *trace_class =
        read_text(metadata, 0, &text) ? spur_metadata_parse(text.bytes, text.size, &ignored) : NULL;
    bool is_delayed = trace_class && fill_table(&table, trace_class, packet->stream_class_id) &&
                      delay_events(packet, &table, ns);
    packet->begin_ns = MAX(packet->begin_ns, ns);
    packet->end_ns = MAX(packet->end_ns, ns);
    spur_walk_table_release(&table);
    spur_trace_class_destroy(trace_class);
    spur_buffer_release(&text);
    return is_delayed;
}
