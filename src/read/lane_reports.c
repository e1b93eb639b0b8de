/* What a lane has to say about loss and damage. */
#include "read/lane.h"

#include "read/fxt_origin.h"

#include <inttypes.h>

bool spur_lane_fail_no_memory(struct spur_lane *lane)
{
    lane->host->failed = true;
    return spur_error_no_memory(&lane->host->error);
}

static void add_report(struct spur_lane *lane, struct spur_report report)
{
    struct spur_lane_host *host = lane->host;
    report.stream = lane->stream;
    struct spur_report *kept =
        report.message ? spur_arena_copy(host->storage, &report, sizeof report) : NULL;
    if (kept)
        host->reports[host->report_count++] = kept;
    else
        spur_lane_fail_no_memory(lane);
}

void spur_lane_report_damage(struct spur_lane *lane, uint64_t offset_bytes, const char *problem)
{
    struct spur_report report;
    spur_report_damage(&report, lane->host->storage, lane->stream->trace->files[lane->file].path,
                       offset_bytes, problem);
    add_report(lane, report);
    lane->host->found_damage = true;
}

static uint64_t lost_events(const struct spur_lane *lane)
{
    return spur_counter_growth(lane->past.discarded, lane->info.discarded,
                               lane->info.discarded_mask);
}

/* Packets that are missing because of damage have been reported as that. */
static uint64_t lost_packets(const struct spur_lane *lane)
{
    uint64_t step = spur_counter_growth(lane->past.sequence_number, lane->info.sequence_number,
                                        lane->info.sequence_mask);
    return step && lane->past.is_adjacent ? step - 1 : 0;
}

bool spur_lane_has_losses(const struct spur_lane *lane)
{
    return lane->past.is_known && (lost_events(lane) || lost_packets(lane));
}

/* False if nothing of the loss is in range. How much of a part is, nobody knows. */
static bool clip(struct spur_report *report, struct spur_time_range range)
{
    if (report->range.end_ns < range.begin_ns || report->range.begin_ns > range.end_ns)
        return false;
    if (report->range.begin_ns < range.begin_ns) {
        report->range.begin_ns = range.begin_ns;
        report->count = 0;
    }
    if (report->range.end_ns > range.end_ns) {
        report->range.end_ns = range.end_ns;
        report->count = 0;
    }
    return true;
}

static void report_loss(struct spur_lane *lane, enum spur_report_kind kind, uint64_t count,
                        uint64_t end_cycles)
{
    const unsigned both = SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP;
    struct spur_report report = {.kind = kind,
                                 .count = lane->stream->trace->fxt ? 0 : count,
                                 .has_range = (lane->info.roles & both) == both};
    if (report.has_range)
        report.range =
            (struct spur_time_range){spur_clock_ns(&lane->plan->clock, lane->past.end_cycles),
                                     spur_clock_ns(&lane->plan->clock, end_cycles)};
    if (!count ||
        (report.has_range && !clip(&report, lane->loss_range ? *lane->loss_range : lane->range)))
        return;

    const char *thing = kind == SPUR_REPORT_LOST_EVENTS ? "event" : "packet";
    struct spur_error line;
    uint32_t provider;
    if (lane->stream->trace->fxt && spur_fxt_origin_provider_of_losses(lane->stream, &provider))
        spur_error_set(
            &line, "%s: provider %" PRIu32 "'s buffer was full, so it may have discarded events",
            lane->stream->path, provider);
    else if (report.count)
        spur_error_set(&line, "%s: the tracer discarded %" PRIu64 " %s%s", lane->stream->path,
                       count, thing, count == 1 ? "" : "s");
    else
        spur_error_set(&line, "%s: the tracer may have discarded %ss", lane->stream->path, thing);
    report.message = spur_arena_copy(lane->host->storage, line.message, strlen(line.message));
    add_report(lane, report);
}

void spur_lane_report_losses(struct spur_lane *lane)
{
    report_loss(lane, SPUR_REPORT_LOST_EVENTS, lost_events(lane), lane->info.end_cycles);
    report_loss(lane, SPUR_REPORT_LOST_PACKETS, lost_packets(lane), lane->info.begin_cycles);
}
