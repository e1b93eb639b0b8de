/* Whether the times of a reader's traces can be compared. */
#include "read/opening.h"

#include <inttypes.h>
#include <stdlib.h>

#define NS_PER_HOUR UINT64_C(3600000000000)

static bool is_same_known(const struct spur_identity *a, const struct spur_identity *b)
{
    return a->uid && !spur_compare_texts(a->uid, b->uid) &&
           !spur_compare_texts(a->name_space, b->name_space);
}

static bool are_related(const struct spur_clock_class *a, const struct spur_clock_class *b)
{
    if (!a || !b)
        return a == b;
    if (a->origin_is_epoch || b->origin_is_epoch)
        return a->origin_is_epoch && b->origin_is_epoch;
    return is_same_known(&a->origin, &b->origin) || is_same_known(&a->identity, &b->identity);
}

/* FXT names no origin, so it is taken to have that of any clock. */
static bool go_together(const struct spur_stream *a, const struct spur_stream *b)
{
    const struct spur_clock_class *first = a->plan->stream_class->clock;
    const struct spur_clock_class *second = b->plan->stream_class->clock;
    return a->trace->fxt || b->trace->fxt ? first && second : are_related(first, second);
}

/* Within one trace, the producer is trusted to have meant its streams to go together. */
static bool check_clocks(const struct spur_reader *reader, struct spur_error *error)
{
    for (size_t i = 1, model = 0; i < reader->stream_count; i++) {
        const struct spur_stream *first = reader->streams[model], *other = reader->streams[i];
        if (other->trace != first->trace && !go_together(first, other))
            return spur_error_set(error,
                                  "the clocks of %s and %s are unrelated; read them apart, or "
                                  "merge them anyway with --clock-force-correlate",
                                  first->trace->path, other->trace->path);
        model = first->trace->fxt ? i : model;
    }
    return true;
}

struct extent {
    struct spur_time_range range;
    const struct spur_trace *trace; /* NULL if it has no times */
};

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->range.begin_ns > b->range.begin_ns) - (a->range.begin_ns < b->range.begin_ns);
}

static void measure(const struct spur_reader *reader, struct extent *extents)
{
    for (size_t i = 0; i < reader->stream_count; i++) {
        const struct spur_stream *stream = reader->streams[i];
        struct extent *extent = &extents[stream->trace->index];
        struct spur_time_range range;
        if (!spur_stream_time_range(stream, &range))
            continue;
        if (!extent->trace || range.begin_ns < extent->range.begin_ns)
            extent->range.begin_ns = range.begin_ns;
        if (!extent->trace || range.end_ns > extent->range.end_ns)
            extent->range.end_ns = range.end_ns;
        extent->trace = stream->trace;
    }
}

/* Gives notice of the first long gap in time that has an FXT trace on either side. */
static bool mind_gaps(struct spur_reader *reader, const struct extent *extents,
                      struct spur_error *error)
{
    const struct extent *latest = NULL;
    for (const struct extent *next = extents; next < extents + reader->trace_count; next++) {
        if (!next->trace)
            continue;
        uint64_t hours =
            latest && next->range.begin_ns > latest->range.end_ns
                ? ((uint64_t)next->range.begin_ns - (uint64_t)latest->range.end_ns) / NS_PER_HOUR
                : 0;
        if (hours && (latest->trace->fxt || next->trace->fxt)) {
            struct spur_error line;
            spur_error_set(&line,
                           "it ends %" PRIu64 " h before %s begins; FXT does not say where its "
                           "clock starts, so their times may be unrelated",
                           hours, next->trace->path);
            return spur_reader_add_notice(reader, latest->trace->path, line.message, error);
        }
        latest = !latest || next->range.end_ns > latest->range.end_ns ? next : latest;
    }
    return true;
}

bool spur_check_correlation(struct spur_reader *reader, struct spur_error *error)
{
    if (!check_clocks(reader, error))
        return false;
    if (!reader->fxt_stores)
        return true;
    struct extent *extents = calloc(reader->trace_count, sizeof *extents);
    if (!extents)
        return spur_error_no_memory(error);
    measure(reader, extents);
    qsort(extents, reader->trace_count, sizeof *extents, compare_extents);
    bool checked = mind_gaps(reader, extents, error);
    free(extents);
    return checked;
}
