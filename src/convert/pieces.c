#include "convert/pieces.h"

#include "base/buffer.h"
#include "read/event.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_split(const struct spur_pieces *pieces)
{
    return pieces->job->piece_bytes || pieces->job->piece_ns;
}

static int64_t asked_begin_ns(const struct spur_pieces *pieces)
{
    const struct spur_time_range *range = pieces->job->selection.range;
    return range ? range->begin_ns : INT64_MIN;
}

static bool open_piece(struct spur_pieces *pieces, int64_t begin_ns, struct spur_error *error)
{
    char numbered[PATH_MAX + 64];
    if (is_split(pieces) && !pieces->count && mkdir(pieces->path, 0777) != 0)
        return spur_error_from_errno(error, "cannot create %s", pieces->path);
    snprintf(numbered, sizeof numbered, SPUR_PIECE_PATH, pieces->path, ++pieces->count,
             pieces->ending);
    pieces->begin_ns = pieces->latest_ns = begin_ns;
    return pieces->target->open_piece(pieces->target->state,
                                      is_split(pieces) ? numbered : pieces->path, begin_ns, error);
}

/* The start of the stretch that holds the time, of those that follow each other from an origin. */
static int64_t stretch_of(int64_t time_ns, int64_t origin_ns, uint64_t length_ns)
{
    return time_ns - (int64_t)(((uint64_t)time_ns - (uint64_t)origin_ns) % length_ns);
}

static int64_t first_begin_ns(const struct spur_pieces *pieces, int64_t first_ns)
{
    int64_t asked_ns = asked_begin_ns(pieces);
    if (pieces->job->piece_ns)
        return asked_ns == INT64_MIN ? first_ns
                                     : stretch_of(first_ns, asked_ns, pieces->job->piece_ns);
    for (size_t i = 0; i < pieces->waiting_count; i++)
        if (pieces->waiting[i].has_range && pieces->waiting[i].range.begin_ns < first_ns)
            first_ns = pieces->waiting[i].range.begin_ns;
    return pieces->has_passed_events ? asked_ns : first_ns;
}

bool spur_pieces_pass(struct spur_pieces *pieces, const struct spur_event *const *events,
                      size_t count, struct spur_error *error)
{
    pieces->has_passed_events |= count > 0;
    return pieces->target->pass(pieces->target->state, events, count, error);
}

bool spur_pieces_start(struct spur_pieces *pieces, int64_t first_ns, struct spur_error *error)
{
    bool going = open_piece(pieces, first_begin_ns(pieces, first_ns), error);
    for (size_t i = 0; going && i < pieces->waiting_count; i++)
        going = spur_pieces_report(pieces, &pieces->waiting[i], error);
    return going;
}

static bool is_after_piece(const struct spur_pieces *pieces, int64_t time_ns)
{
    uint64_t piece_ns = pieces->job->piece_ns;
    return piece_ns && time_ns > pieces->begin_ns &&
           (uint64_t)time_ns - (uint64_t)pieces->begin_ns >= piece_ns;
}

static bool go_to_next_piece(struct spur_pieces *pieces, int64_t time_ns, struct spur_error *error)
{
    uint64_t piece_ns = pieces->job->piece_ns;
    int64_t end_ns = piece_ns ? pieces->begin_ns + (int64_t)(piece_ns - 1) : pieces->latest_ns;
    int64_t begin_ns = piece_ns ? stretch_of(time_ns, pieces->begin_ns, piece_ns) : time_ns;
    return pieces->target->close_piece(pieces->target->state, end_ns, false, error) &&
           open_piece(pieces, begin_ns, error);
}

bool spur_pieces_write(struct spur_pieces *pieces, const struct spur_event *const *events,
                       size_t count, struct spur_error *error)
{
    if (count && !pieces->count && !spur_pieces_start(pieces, events[0]->time_ns, error))
        return false;
    while (count) {
        size_t run = pieces->job->piece_ns ? 0 : count, taken = 0;
        while (run < count && !is_after_piece(pieces, events[run]->time_ns))
            run++;
        if (run && !pieces->target->write(pieces->target->state, events, run, &taken, error))
            return false;
        int64_t latest_ns = pieces->latest_ns;
        for (size_t i = 0; i < taken; i++)
            latest_ns = events[i]->time_ns > latest_ns ? events[i]->time_ns : latest_ns;
        pieces->latest_ns = latest_ns;
        events += taken;
        count -= taken;
        if (count && !go_to_next_piece(pieces, events[0]->time_ns, error))
            return false;
    }
    return true;
}

static bool keep_text(struct spur_pieces *pieces, const char **text)
{
    return !*text || (*text = spur_arena_copy(&pieces->messages, *text, strlen(*text)));
}

bool spur_pieces_report(struct spur_pieces *pieces, const struct spur_report *report,
                        struct spur_error *error)
{
    if (pieces->count)
        return pieces->target->report(pieces->target->state, report, error);
    struct spur_report kept = *report;
    if (!keep_text(pieces, &kept.message) || !keep_text(pieces, &kept.path) ||
        !SPUR_ARRAY_RESERVE(pieces->waiting, pieces->waiting_capacity, pieces->waiting_count + 1))
        return spur_error_no_memory(error);
    pieces->waiting[pieces->waiting_count++] = kept;
    return true;
}

bool spur_pieces_finish(struct spur_pieces *pieces, struct spur_error *error)
{
    bool has_losses = false;
    for (size_t i = 0; i < pieces->waiting_count; i++)
        has_losses |= pieces->waiting[i].kind != SPUR_REPORT_DAMAGE;
    if (!pieces->count && is_split(pieces) && !has_losses)
        return mkdir(pieces->path, 0777) == 0 ||
               spur_error_from_errno(error, "cannot create %s", pieces->path);
    struct spur_time_range range = {0};
    spur_reader_time_range(pieces->job->reader, &range);
    int64_t asked_ns = asked_begin_ns(pieces);
    if (!pieces->count &&
        !spur_pieces_start(pieces, asked_ns > range.begin_ns ? asked_ns : range.begin_ns, error))
        return false;
    return pieces->target->close_piece(pieces->target->state, pieces->latest_ns, true, error);
}

void spur_pieces_release(struct spur_pieces *pieces)
{
    free(pieces->waiting);
    spur_arena_release(&pieces->messages);
}
