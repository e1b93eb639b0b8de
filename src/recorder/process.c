#include "recorder/process.h"

#include "base/buffer.h"
#include "recorder/cache.h"
#include "recorder/pool_pages.h"
#include "wire/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A private, checked copy of a chunk's trailer. */
struct spur_finished_chunk {
    struct spur_piece piece;         /* without parts */
    uint32_t lane, position, extent; /* position: in the pool's `held` */
    uint32_t from, to;    /* the bytes to take; `lead` stands in for their first header */
    uint32_t event_count; /* up to there */
    bool has_lead, is_partial;
    unsigned char lead[SPUR_LONG_HEADER_SIZE];
};

/* Consecutive chunks of one lane that make one piece. */
struct spur_chunk_run {
    struct spur_piece piece;
    size_t first, count;
};

static struct spur_lane_progress *progress_of(struct spur_process *process, uint32_t lane)
{
    while (process->lane_count <= lane)
        process->lanes[process->lane_count++] =
            (struct spur_lane_progress){.end_ns = process->attached_ns};
    return &process->lanes[lane];
}

/* The chunk's lane, or NULL if its writer has not started it. */
static struct spur_pool_lane *lane_of(struct spur_pool *pool, const struct spur_chunk *chunk)
{
    /* Acquire: pairs with the writer's release, and makes the trailer and `open` visible. */
    if (!atomic_load_explicit(&chunk->started, memory_order_acquire))
        return NULL;
    uint32_t lane = *(const volatile uint32_t *)&chunk->lane;
    pool->is_corrupt |= lane >= pool->view.geometry.lane_count;
    return lane < pool->view.geometry.lane_count ? &pool->view.lanes[lane] : NULL;
}

static bool is_left_by_writer(const struct spur_pool_lane *lane, const struct spur_held_chunk *held,
                              bool is_fenced)
{
    /* Acquire, twice: pairs with the writer's release on closing the chunk or leaving the lane. */
    uint32_t open = atomic_load_explicit(&lane->open, memory_order_acquire);
    if (open == held->index + 1)
        return false;
    return !held->is_revoked || open ||
           (is_fenced && !atomic_load_explicit(&lane->busy, memory_order_acquire));
}

/* Times in the future would make streams useless to others, and such counts overflow theirs. */
static bool is_possible(const struct spur_process *process, uint64_t end_ns, uint64_t lost)
{
    uint64_t latest_ns = spur_system_clock_ns(CLOCK_MONOTONIC_COARSE) + SPUR_NS_PER_SECOND;
    return end_ns <= latest_ns && lost <= latest_ns - process->attached_ns;
}

/* False when the trailer cannot be true. */
static bool copy_trailer(const struct spur_process *process,
                         const struct spur_lane_progress *progress,
                         struct spur_finished_chunk *copy)
{
    const struct spur_pool *pool = &process->pool;
    const volatile struct spur_chunk *chunk =
        spur_pool_chunk(&pool->view, pool->held[copy->position].index);
    /* Acquire: pairs with the release in a commit, and makes the events' bytes visible. */
    uint64_t committed = atomic_load_explicit(&chunk->committed, memory_order_acquire),
             lost_before = chunk->lost_before;
    copy->extent = chunk->extent;
    uint64_t capacity = (uint64_t)copy->extent * pool->view.chunk_capacity;
    copy->from = progress->taken_bytes;
    copy->to = capacity - (uint32_t)committed;
    copy->event_count = committed >> 32;
    copy->piece = (struct spur_piece){
        .is_state = chunk->channel == SPUR_CHANNEL_STATE,
        .pid = process->own_pid,
        .tid = chunk->tid,
        .begin_ns = chunk->begin_ns,
        .end_ns = atomic_load_explicit(&chunk->end_ns, memory_order_relaxed),
        .event_count = copy->event_count - progress->taken_events,
        .lost_count = lost_before > progress->lost ? lost_before - progress->lost : 0,
        .size = copy->to - copy->from,
    };
    for (size_t i = 0; i + 1 < SPUR_THREAD_NAME_SIZE && chunk->thread_name[i]; i++)
        copy->piece.thread_name[i] = chunk->thread_name[i];

    const struct spur_piece *piece = &copy->piece;
    return copy->extent >= 1 && copy->extent <= pool->view.geometry.max_extent &&
           copy->extent <= pool->held_count - copy->position && (uint32_t)committed <= capacity &&
           copy->from <= copy->to && (!copy->from || copy->extent == 1) &&
           progress->taken_events <= copy->event_count &&
           piece->event_count * SPUR_SHORT_HEADER_SIZE <= piece->size &&
           (piece->event_count != 0) == (piece->size != 0) &&
           (!copy->to || copy->to >= SPUR_LONG_HEADER_SIZE) && piece->begin_ns &&
           piece->begin_ns <= piece->end_ns && is_possible(process, piece->end_ns, lost_before);
}

/*
 * What follows a flushed part of a chunk needs a long header. And an event that was under way
 * during a flush moves up to that time, which its thread spent in it too, to keep the flush's word.
 */
static void replace_first_header(const struct spur_pool *pool, uint64_t complete_until_ns,
                                 struct spur_finished_chunk *copy)
{
    struct spur_piece *piece = &copy->piece;
    if (!piece->event_count || (!copy->from && piece->begin_ns > complete_until_ns))
        return;
    const unsigned char *header =
        spur_pool_chunk_data(&pool->view, pool->held[copy->position].index) + copy->from;
    uint32_t id, low_ns;
    uint16_t short_id;
    memcpy(&short_id, header, sizeof short_id);
    memcpy(copy->from ? &low_ns : &id, header + sizeof short_id, sizeof id);
    if (copy->from) {
        id = short_id;
        piece->begin_ns += (uint32_t)(low_ns - (uint32_t)piece->begin_ns);
    }
    if (piece->event_count == 1 && piece->begin_ns <= complete_until_ns)
        piece->begin_ns = complete_until_ns + 1;
    piece->end_ns = MAX(piece->end_ns, piece->begin_ns);

    spur_put_long_header(copy->lead, id, piece->begin_ns);
    copy->has_lead = true;
    copy->from += copy->from ? SPUR_SHORT_HEADER_SIZE : SPUR_LONG_HEADER_SIZE;
    piece->size = sizeof copy->lead + copy->to - copy->from;
}

/* Losses lie between the lane's previous piece and this one. */
static void advance(struct spur_lane_progress *progress, uint64_t complete_until_ns,
                    struct spur_finished_chunk *copy)
{
    struct spur_piece *piece = &copy->piece;
    if (piece->lost_count)
        piece->begin_ns = MIN(piece->begin_ns, MAX(progress->end_ns, complete_until_ns) + 1);
    progress->next_sequence += !copy->is_partial;
    progress->taken_events = copy->is_partial ? copy->event_count : 0;
    progress->taken_bytes = copy->is_partial ? copy->to : 0;
    progress->lost += piece->lost_count;
    progress->end_ns = piece->end_ns;
    piece->origin =
        (struct spur_piece_origin){NULL, copy->lane, progress->next_sequence, progress->lost};
}

static size_t collect(struct spur_process *process, struct spur_drain *drain,
                      enum spur_drain_depth depth)
{
    struct spur_pool *pool = &process->pool;
    const bool is_last = depth == SPUR_DRAIN_LAST,
               is_fenced = !process->fenced_ns || spur_now_ns() >= process->fenced_ns;
    size_t count = 0;
    if (is_fenced)
        process->fenced_ns = 0;
    for (uint32_t position = 0; position < pool->held_count; position++) {
        const struct spur_held_chunk *held = &pool->held[position];
        const struct spur_chunk *chunk = spur_pool_chunk(&pool->view, held->index);
        const struct spur_pool_lane *lane = lane_of(pool, chunk);
        bool is_partial = lane && !is_last && !is_left_by_writer(lane, held, is_fenced);
        if (!lane || (is_partial && !(depth == SPUR_DRAIN_ASKED && held->asked_ms)))
            continue;
        /* The sequence holds a chunk back while an earlier one of its lane looked unfinished. */
        struct spur_finished_chunk *copy = &drain->chunks[count];
        *copy = (struct spur_finished_chunk){.lane = lane - pool->view.lanes, .position = position};
        struct spur_lane_progress *progress = progress_of(process, copy->lane);
        if (!is_last && chunk->sequence != progress->next_sequence)
            continue;
        if (!copy_trailer(process, progress, copy)) {
            pool->is_corrupt = true;
            continue;
        }
        position += copy->extent - 1;
        if (is_partial && !copy->piece.event_count)
            continue;
        /* Chunks that one event spans get no second. */
        copy->is_partial = is_partial && copy->extent == 1;
        replace_first_header(pool, drain->complete_until_ns, copy);
        advance(progress, drain->complete_until_ns, copy);
        count++;
    }
    return count;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_by_lane(const void *left, const void *right)
{
    const struct spur_finished_chunk *a = left, *b = right;
    return a->lane != b->lane ? COMPARE(a->lane, b->lane) : COMPARE(a->position, b->position);
}

static int compare_by_begin(const void *left, const void *right)
{
    const struct spur_chunk_run *a = left, *b = right;
    return a->piece.begin_ns != b->piece.begin_ns ? COMPARE(a->piece.begin_ns, b->piece.begin_ns)
                                                  : COMPARE(a->first, b->first);
}

static bool continues(const struct spur_piece *run, const struct spur_piece *next, size_t limit)
{
    return next->tid == run->tid && next->is_state == run->is_state && !next->lost_count &&
           next->begin_ns > run->end_ns && run->size + next->size <= limit &&
           memcmp(next->thread_name, run->thread_name, SPUR_THREAD_NAME_SIZE) == 0;
}

/* Pieces need the fewest streams when they are placed in order of their beginning. */
static size_t form_runs(struct spur_drain *drain, size_t chunk_count)
{
    qsort(drain->chunks, chunk_count, sizeof *drain->chunks, compare_by_lane);
    size_t count = 0;
    for (size_t i = 0; i < chunk_count; i++) {
        const struct spur_piece *next = &drain->chunks[i].piece;
        struct spur_chunk_run *run = count ? &drain->runs[count - 1] : NULL;
        if (run && drain->chunks[i].lane == drain->chunks[i - 1].lane &&
            continues(&run->piece, next, drain->piece_limit)) {
            run->piece.end_ns = next->end_ns;
            run->piece.event_count += next->event_count;
            run->piece.size += next->size;
            run->piece.origin = next->origin;
            run->count++;
        } else {
            drain->runs[count++] = (struct spur_chunk_run){*next, i, 1};
        }
    }
    qsort(drain->runs, count, sizeof *drain->runs, compare_by_begin);
    return count;
}

static size_t list_parts(const struct spur_pool *pool, struct spur_finished_chunk *chunk,
                         struct iovec *parts)
{
    size_t count = 0;
    if (chunk->has_lead)
        parts[count++] = (struct iovec){chunk->lead, sizeof chunk->lead};
    for (uint32_t i = 0, from = chunk->from, left = chunk->to; left > from; i++, from = 0) {
        uint32_t to = MIN(left, pool->view.chunk_capacity);
        parts[count++] = (struct iovec){
            spur_pool_chunk_data(&pool->view, pool->held[chunk->position + i].index) + from,
            to - from};
        left -= to;
    }
    return count;
}

/* The outlet comes first, so that at any moment each event is either there or still in the pool. */
static void pass_on(struct spur_process *process, struct spur_drain *drain,
                    struct spur_chunk_run *run, bool recycles)
{
    struct spur_pool *pool = &process->pool;
    struct spur_finished_chunk *first = &drain->chunks[run->first], *end = first + run->count;
    run->piece.parts = drain->parts;
    for (struct spur_finished_chunk *chunk = first; chunk < end; chunk++)
        run->piece.part_count += list_parts(pool, chunk, drain->parts + run->piece.part_count);
    if ((run->piece.event_count || run->piece.lost_count) &&
        !process->outlet.take(process->outlet.context, &run->piece))
        pool->is_corrupt = true;

    uint32_t count = 0;
    for (const struct spur_finished_chunk *chunk = first; chunk < end; chunk++) {
        struct spur_held_chunk *held = &pool->held[chunk->position];
        for (uint32_t i = 0; !chunk->is_partial && i < chunk->extent; i++) {
            drain->indexes[count++] = held[i].index;
            held[i].is_gone = true;
        }
    }
    if (!recycles)
        return;
    spur_cache_evict(drain->parts, run->piece.part_count);
    spur_pool_recycle(pool, drain->indexes, count);
}

static void pass_on_losses(struct spur_process *process, uint64_t complete_until_ns)
{
    const struct spur_pool_view *view = &process->pool.view;
    for (uint32_t i = 0, used = spur_pool_lanes_used(&process->pool); i < used; i++) {
        /* An acquire at least: pairs with the release in count_in(), and makes `tid` visible. */
        uint64_t lost = atomic_load(&view->lanes[i].lost);
        struct spur_lane_progress *progress = lost ? progress_of(process, i) : NULL;
        if (!progress || lost <= progress->lost)
            continue;
        if (!is_possible(process, 0, lost)) {
            process->pool.is_corrupt = true;
            return;
        }
        uint64_t begin_ns = MAX(progress->end_ns, complete_until_ns) + 1, now = spur_now_ns();
        struct spur_piece piece = {.pid = process->own_pid,
                                   .tid = atomic_load(&view->lanes[i].tid),
                                   .begin_ns = begin_ns,
                                   .end_ns = MAX(begin_ns, now),
                                   .lost_count = lost - progress->lost,
                                   .origin = {NULL, i, progress->next_sequence, lost}};
        progress->lost = lost;
        process->outlet.take(process->outlet.context, &piece);
    }
}

bool spur_drain_reserve(struct spur_drain *drain, size_t chunk_count)
{
    drain->chunks = reallocarray(NULL, chunk_count, sizeof *drain->chunks);
    drain->runs = reallocarray(NULL, chunk_count, sizeof *drain->runs);
    drain->parts = reallocarray(NULL, 2 * chunk_count, sizeof *drain->parts);
    drain->indexes = reallocarray(NULL, chunk_count, sizeof *drain->indexes);
    return drain->chunks && drain->runs && drain->parts && drain->indexes;
}

uint64_t spur_process_drain(struct spur_process *process, struct spur_drain *drain,
                            enum spur_drain_depth depth)
{
    struct spur_pool *pool = &process->pool;
    spur_pool_sync(pool);
    uint64_t bytes = 0;
    const size_t count = collect(process, drain, depth), runs = count ? form_runs(drain, count) : 0;
    for (size_t i = 0; i < runs; i++)
        bytes += drain->runs[i].piece.size;
    for (size_t i = 0; i < runs; i++) {
        pass_on(process, drain, &drain->runs[i], depth != SPUR_DRAIN_LAST);
        /* Not only at the end, as a writer that is ahead would meet cold pages meanwhile. */
        if (depth != SPUR_DRAIN_LAST)
            spur_pool_warm_up(pool, bytes);
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < pool->held_count; i++)
        if (!pool->held[i].is_gone)
            pool->held[kept++] = pool->held[i];
    pool->held_count = kept;

    if (depth != SPUR_DRAIN_FINISHED && !pool->is_corrupt)
        pass_on_losses(process, drain->complete_until_ns);
    return bytes;
}

bool spur_process_revoke(struct spur_process *process, uint32_t now_ms)
{
    struct spur_pool *pool = &process->pool;
    bool any = false;
    for (uint32_t i = 0; i < pool->held_count; i++) {
        struct spur_held_chunk *held = &pool->held[i];
        struct spur_pool_lane *lane = lane_of(pool, spur_pool_chunk(&pool->view, held->index));
        uint32_t open = held->index + 1;
        if (!held->asked_ms)
            held->asked_ms = now_ms | 1;
        /*
         * One wait at a time, or a stream of revocations could keep all of them waiting. The
         * caller's barrier pairs the exchange with spur_lane_enter().
         */
        if (lane && !process->fenced_ns && atomic_compare_exchange_strong(&lane->open, &open, 0))
            any = held->is_revoked = true;
    }
    return any;
}

void spur_drain_release(struct spur_drain *drain)
{
    free(drain->chunks);
    free(drain->runs);
    free(drain->parts);
    free(drain->indexes);
}
