#include "convert/job.h"

#include "convert/destination.h"
#include "convert/pieces.h"
#include "read/cursor.h"
#include "timeline/targets.h"

enum {
    BATCH_EVENTS = 384
};

const char *const spur_convert_format_names[] = {NULL, "ctf1", "ctf2", "fxt", "json"};

struct run {
    const struct spur_convert_job *job;
    struct spur_convert_result *result;
    struct spur_error *error;
    struct spur_target_options options;
    struct spur_target target;
    struct spur_pieces pieces;
    struct spur_time_range times; /* of all that is read, for progress; empty if not known */
    double fraction;
};

static bool show_progress(void *context, uint64_t more_events, double fraction,
                          struct spur_error *error)
{
    struct run *run = context;
    const struct spur_convert_watcher *watcher = &run->job->watcher;
    run->result->event_count += more_events;
    run->fraction = fraction < 1 ? fraction : 1;
    return watcher->progress(watcher->context, run->result->event_count, run->fraction) ||
           spur_error_set(error, "stopped; nothing was written");
}

static void show_report(void *context, const struct spur_report *report)
{
    const struct run *run = context;
    run->job->watcher.report(run->job->watcher.context, report);
}

static double fraction_after(const struct run *run, const struct spur_batch *batch)
{
    double begin = (double)run->times.begin_ns, end = (double)run->times.end_ns;
    if (!batch->event_count || end <= begin)
        return run->fraction;
    return ((double)batch->events[batch->event_count - 1]->time_ns - begin) / (end - begin);
}

static bool write_events(struct run *run, const struct spur_event *const *events, size_t count)
{
    run->result->event_count += count;
    return spur_pieces_write(&run->pieces, events, count, run->error);
}

static bool write_batch(struct run *run, const struct spur_batch *batch)
{
    size_t done = 0;
    for (size_t i = 0; i < batch->report_count; i++) {
        const struct spur_report *report = batch->reports[i];
        show_report(run, report);
        if (!write_events(run, batch->events + done, report->event_index - done) ||
            (report->kind != SPUR_REPORT_NOTICE &&
             !spur_pieces_report(&run->pieces, report, run->error)))
            return false;
        done = report->event_index;
    }
    return write_events(run, batch->events + done, batch->event_count - done);
}

static bool pass_batch(struct run *run, const struct spur_batch *batch)
{
    return spur_pieces_pass(&run->pieces, batch->events, batch->event_count, run->error);
}

static bool read_all(struct run *run, const struct spur_cursor_options *options,
                     bool (*take)(struct run *run, const struct spur_batch *batch))
{
    struct spur_cursor *cursor = spur_cursor_open(run->job->reader, options, run->error);
    if (!cursor)
        return false;
    struct spur_batch_store *store = spur_cursor_add_store(cursor, BATCH_EVENTS);
    bool going = store || spur_error_no_memory(run->error);
    enum spur_read_status status = SPUR_READ_FAILED;
    const struct spur_batch *batch;
    while (going &&
           (status = spur_cursor_fill(cursor, store, &batch, run->error)) == SPUR_READ_BATCH)
        going = take(run, batch) && show_progress(run, 0, fraction_after(run, batch), run->error);
    spur_cursor_close(cursor);
    return status == SPUR_READ_END;
}

static bool pass_earlier_events(struct run *run)
{
    struct spur_cursor_options options = run->job->selection;
    if (!run->job->carries || !options.range || options.range->begin_ns == INT64_MIN)
        return true;
    options.range = &(struct spur_time_range){INT64_MIN, options.range->begin_ns - 1};
    return read_all(run, &options, pass_batch);
}

static bool create_target(struct run *run)
{
    run->result->format = run->job->format;
#ifdef SPUR_HAS_TIMELINE
    if (run->job->format == SPUR_CONVERT_FXT)
        return spur_timeline_fxt_target(&run->target, &run->options, run->error);
    if (run->job->format == SPUR_CONVERT_JSON)
        return spur_timeline_json_target(&run->target, &run->options, run->error);
#endif
    return spur_error_set(run->error, "this build cannot write that format");
}

static bool fill_draft(struct run *run)
{
    const struct spur_convert_job *job = run->job;
    if (spur_reader_time_range(job->reader, &run->times) && job->selection.range &&
        job->selection.range->end_ns < run->times.end_ns)
        run->times.end_ns = job->selection.range->end_ns;
    return create_target(run) && pass_earlier_events(run) &&
           read_all(run, &job->selection, write_batch) &&
           spur_pieces_finish(&run->pieces, run->error) && show_progress(run, 0, 1, run->error);
}

static void show_shortfalls(const struct run *run)
{
    const struct spur_shortfall *list;
    size_t count = run->target.shortfalls(run->target.state, &list);
    for (size_t i = 0; i < count; i++)
        if (list[i].count)
            run->job->watcher.shortfall(run->job->watcher.context, &list[i]);
}

bool spur_convert(const struct spur_convert_job *job, struct spur_convert_result *result,
                  struct spur_error *error)
{
    const char *ending = job->format == SPUR_CONVERT_FXT    ? ".fxt"
                         : job->format == SPUR_CONVERT_JSON ? ".json"
                                                            : "";
    struct spur_destination destination = {
        job->output, !*ending || job->piece_bytes || job->piece_ns, job->may_replace};
    struct run run = {job, result, error, .fraction = -1};
    run.options = (struct spur_target_options){job->reader,      job->span_rules, job->carries,
                                               job->piece_bytes, job->piece_ns,   &job->selection};
    *result = (struct spur_convert_result){0};

    bool done = spur_destination_prepare(&destination, job->reader, error);
    run.pieces = (struct spur_pieces){job, &run.target, destination.draft, ending};
    done = done && fill_draft(&run) && spur_destination_commit(&destination, error);
    result->piece_count = run.pieces.count;
    if (done)
        show_shortfalls(&run);
    else
        spur_destination_reword(&destination, error);
    if (run.target.state)
        run.target.destroy(run.target.state);
    spur_pieces_release(&run.pieces);
    spur_destination_release(&destination);
    return done;
}
