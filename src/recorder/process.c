#include "recorder/process.h"

#include "wire/clock.h"

#include <stdlib.h>
#include <string.h>

/* A private, checked copy of a chunk's trailer. */
struct spur_finished_chunk {
    struct spur_piece piece;         /* without parts */
    uint32_t lane, position, extent; /* position: in the pool's `held` */
};

/* Consecutive chunks of one lane that make one piece. */
struct spur_chunk_run {
    struct spur_piece piece;
    size_t first, count;
};

static struct spur_lane_progress *progress_of(struct spur_process *process, uint32_t lane)
{
    if (!SPUR_ARRAY_RESERVE(process->lanes, process->lane_capacity, (size_t)lane + 1))
        return NULL;
    while (process->lane_count <= lane)
        process->lanes[process->lane_count++] =
            (struct spur_lane_progress){.end_ns = process->attached_ns};
    return &process->lanes[lane];
}

/* The chunk's lane, or NULL if its writer has not started it. */
static struct spur_lane *lane_of(struct spur_pool *pool, const struct spur_chunk *chunk)
{
    /* Acquire: pairs with the writer's release, and makes the trailer and `open` visible. */
    if (!atomic_load_explicit(&chunk->started, memory_order_acquire))
        return NULL;
    uint32_t lane = *(const volatile uint32_t *)&chunk->lane;
    pool->is_corrupt |= lane >= pool->view.geometry.lane_count;
    return lane < pool->view.geometry.lane_count ? &pool->view.lanes[lane] : NULL;
}

static bool is_left_by_writer(const struct spur_lane *lane, const struct spur_held_chunk *held)
{
    /* Acquire, twice: pairs with the writer's release on closing the chunk or leaving the lane. */
    uint32_t open = atomic_load_explicit(&lane->open, memory_order_acquire);
    if (open == held->index + 1)
        return false;
    return !held->is_revoked || open || !atomic_load_explicit(&lane->busy, memory_order_acquire);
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
    copy->piece = (struct spur_piece){
        .is_state = chunk->channel == SPUR_CHANNEL_STATE,
        .pid = process->identity.pid,
        .tid = chunk->tid,
        .begin_ns = chunk->begin_ns,
        .end_ns = atomic_load_explicit(&chunk->end_ns, memory_order_relaxed),
        .event_count = committed >> 32,
        .lost_count = lost_before - progress->lost,
        .size = capacity - (uint32_t)committed,
    };
    for (size_t i = 0; i + 1 < SPUR_THREAD_NAME_SIZE && chunk->thread_name[i]; i++)
        copy->piece.thread_name[i] = chunk->thread_name[i];

    const struct spur_piece *piece = &copy->piece;
    return copy->extent >= 1 && copy->extent <= pool->held_count - copy->position &&
           (uint32_t)committed <= capacity &&
           piece->event_count * SPUR_SHORT_HEADER_SIZE <= piece->size && piece->begin_ns &&
           piece->begin_ns <= piece->end_ns && piece->end_ns <= INT64_MAX / 2 &&
           lost_before >= progress->lost;
}

static size_t collect_finished(struct spur_process *process, struct spur_drain *drain, bool is_last)
{
    struct spur_pool *pool = &process->pool;
    size_t count = 0;
    for (uint32_t position = 0; position < pool->held_count; position++) {
        const struct spur_held_chunk *held = &pool->held[position];
        const struct spur_chunk *chunk = spur_pool_chunk(&pool->view, held->index);
        const struct spur_lane *lane = lane_of(pool, chunk);
        if (!lane || !(is_last || is_left_by_writer(lane, held)))
            continue;
        /* The sequence holds a chunk back while an earlier one of its lane looked unfinished. */
        struct spur_finished_chunk *copy = &drain->chunks[count];
        *copy = (struct spur_finished_chunk){.lane = lane - pool->view.lanes, .position = position};
        struct spur_lane_progress *progress = progress_of(process, copy->lane);
        if (!progress || (!is_last && chunk->sequence != progress->next_sequence))
            continue;
        if (!copy_trailer(process, progress, copy)) {
            pool->is_corrupt = true;
            continue;
        }

        /* Losses lie between the lane's previous chunk and this one. */
        if (copy->piece.lost_count && progress->end_ns < copy->piece.begin_ns)
            copy->piece.begin_ns = progress->end_ns + 1;
        progress->next_sequence++;
        progress->lost += copy->piece.lost_count;
        progress->end_ns = copy->piece.end_ns;
        position += copy->extent - 1;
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
    return COMPARE(a->piece.begin_ns, b->piece.begin_ns);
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
            run->count++;
        } else {
            drain->runs[count++] = (struct spur_chunk_run){*next, i, 1};
        }
    }
    qsort(drain->runs, count, sizeof *drain->runs, compare_by_begin);
    return count;
}

static void pass_on(struct spur_pool *pool, struct spur_drain *drain, struct spur_chunk_run *run,
                    struct spur_store *store, bool is_last)
{
    uint32_t count = 0;
    for (size_t i = run->first; i < run->first + run->count; i++) {
        const struct spur_finished_chunk *chunk = &drain->chunks[i];
        size_t left = chunk->piece.size;
        for (uint32_t j = 0; j < chunk->extent; j++, count++) {
            struct spur_held_chunk *held = &pool->held[chunk->position + j];
            size_t size = left < pool->view.chunk_capacity ? left : pool->view.chunk_capacity;
            drain->parts[count] =
                (struct iovec){spur_pool_chunk_data(&pool->view, held->index), size};
            drain->indexes[count] = held->index;
            held->is_gone = true;
            left -= size;
        }
    }
    run->piece.parts = drain->parts;
    run->piece.part_count = count;
    if (run->piece.event_count || run->piece.lost_count)
        pool->is_corrupt |= !spur_store_take(store, &run->piece);
    if (!is_last)
        spur_pool_recycle(pool, drain->indexes, count);
}

static void pass_on_last_losses(struct spur_process *process, struct spur_store *store)
{
    const struct spur_pool_view *view = &process->pool.view;
    for (uint32_t i = 0, used = spur_pool_lanes_used(&process->pool); i < used; i++) {
        const struct spur_lane_progress *progress = progress_of(process, i);
        uint64_t lost = atomic_load(&view->lanes[i].lost);
        if (progress && lost > progress->lost)
            spur_store_take_losses(store, 0, process->identity.pid,
                                   atomic_load(&view->lanes[i].tid), lost - progress->lost,
                                   progress->end_ns);
    }
}

bool spur_drain_reserve(struct spur_drain *drain, size_t chunk_count)
{
    drain->chunks = reallocarray(NULL, chunk_count, sizeof *drain->chunks);
    drain->runs = reallocarray(NULL, chunk_count, sizeof *drain->runs);
    drain->parts = reallocarray(NULL, chunk_count, sizeof *drain->parts);
    drain->indexes = reallocarray(NULL, chunk_count, sizeof *drain->indexes);
    return drain->chunks && drain->runs && drain->parts && drain->indexes;
}

uint64_t spur_process_drain(struct spur_process *process, struct spur_drain *drain,
                            struct spur_store *store, bool is_last)
{
    struct spur_pool *pool = &process->pool;
    spur_pool_sync(pool);
    uint64_t bytes = 0;
    for (size_t i = 0, count = form_runs(drain, collect_finished(process, drain, is_last));
         i < count; i++) {
        pass_on(pool, drain, &drain->runs[i], store, is_last);
        bytes += drain->runs[i].piece.size;
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < pool->held_count; i++)
        if (!pool->held[i].is_gone)
            pool->held[kept++] = pool->held[i];
    pool->held_count = kept;

    if (is_last && !pool->is_corrupt)
        pass_on_last_losses(process, store);
    return bytes;
}

bool spur_process_revoke(struct spur_process *process)
{
    struct spur_pool *pool = &process->pool;
    bool any = false;
    for (uint32_t i = 0; i < pool->held_count; i++) {
        struct spur_held_chunk *held = &pool->held[i];
        struct spur_lane *lane = lane_of(pool, spur_pool_chunk(&pool->view, held->index));
        uint32_t open = held->index + 1;
        if (lane && atomic_compare_exchange_strong(&lane->open, &open, 0))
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
