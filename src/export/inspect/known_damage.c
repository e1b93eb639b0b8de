#include "export/inspect/known_damage.h"

#include "read/reader.h"

static void warn(struct spur_inspection *inspection, const struct spur_report *report)
{
    inspection->found_fault |= report->kind == SPUR_REPORT_DAMAGE;
    inspection->warn(report->message);
}

static bool warn_of_packets(struct spur_inspection *inspection, const struct spur_stream *stream)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < stream->packet_count; i++) {
        const struct spur_packet_entry *packet = &stream->packets[i];
        if (!packet->damage)
            continue;
        struct spur_arena arena = {0};
        struct spur_report report;
        is_done = spur_report_damage(&report, &arena, stream->trace->files[packet->file].path,
                                     packet->offset_bytes, packet->damage);
        if (is_done)
            warn(inspection, &report);
        spur_arena_release(&arena);
    }
    return is_done;
}

bool spur_warn_of_known_damage(struct spur_inspection *inspection)
{
    const struct spur_reader *reader = inspection->reader;
    fflush(inspection->out);
    for (size_t i = 0; i < reader->finding_count; i++)
        warn(inspection, &reader->findings[i]);
    for (size_t i = 0; i < reader->stream_count; i++)
        if (!warn_of_packets(inspection, reader->streams[i]))
            return false;
    return true;
}
