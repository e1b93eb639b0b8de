#include "tracer/writer.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    /* More than real nesting reaches, so a thread gets here only by longjmp out of events. */
    MAX_WRITERS_PER_THREAD = 8,
    /* Short enough that an error of 50 ppm in the scale stays under the counter's own noise. */
    ANCHOR_REACH_NS = 500000,
    GOOD_ANCHOR_NS = 150,
    USABLE_ANCHOR_NS = 2000,
};

static struct spur_writer no_writer;
_Thread_local struct spur_writer *spur_current_writer = &no_writer;

static pthread_key_t exit_key;
static _Atomic bool has_exit_key;

static struct spur_writer *own_writers(void)
{
    struct spur_writer *writer = spur_current_writer;
    return writer->lane ? writer : NULL;
}

/* Ends at `first`, or at the NULL that a fork in a signal handler leaves. */
static struct spur_writer *next_in_ring(const struct spur_writer *writer,
                                        const struct spur_writer *first)
{
    return writer->sibling == first ? NULL : writer->sibling;
}

static void give_back_writers(void *unused)
{
    (void)unused;
    sigset_t signals;
    spur_block_signals(&signals);
    struct spur_writer *first = own_writers(), *next;
    spur_current_writer = &no_writer;
    for (struct spur_writer *writer = first; writer; writer = next) {
        next = next_in_ring(writer, first);
        spur_lane_close_chunk(writer->lane);
        spur_lane_leave(writer->lane);
        size_t index = writer - writer->attachment->writers;
        /* Release: pairs with the acquire in claim_lane(), and hands over the writer's fields. */
        atomic_fetch_and_explicit(&writer->attachment->claimed[index / 32], ~(1u << index % 32),
                                  memory_order_release);
    }
    spur_restore_signals(&signals);
}

int spur_writers_prepare(void)
{
    int failure = pthread_key_create(&exit_key, give_back_writers);
    atomic_store(&has_exit_key, !failure);
    return failure;
}

/* A plugin that links the static library can be unloaded before its threads end. */
static __attribute__((destructor(101))) void forget_exit_key(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}

/* The lowest free lane, so that the recorder has few to look at. */
static bool claim_lane(struct spur_attachment *attachment, uint32_t *index)
{
    for (uint32_t word = 0; word < attachment->pool.geometry.lane_count / 32; word++) {
        uint32_t taken = atomic_load_explicit(&attachment->claimed[word], memory_order_relaxed);
        while (taken != UINT32_MAX) {
            uint32_t bit = __builtin_ctz(~taken);
            /* Acquire: pairs with the release in give_back_writers(). */
            taken = atomic_fetch_or_explicit(&attachment->claimed[word], 1u << bit,
                                             memory_order_acquire);
            if (!(taken & 1u << bit)) {
                *index = word * 32 + bit;
                return true;
            }
        }
    }
    return false;
}

static struct spur_writer *add_writer(struct spur_attachment *attachment, enum spur_channel channel)
{
    uint32_t index;
    if (!claim_lane(attachment, &index))
        return NULL;
    _Atomic uint32_t *used = &attachment->pool.header->lanes_used;
    for (uint32_t seen = atomic_load(used); seen <= index;)
        atomic_compare_exchange_weak(used, &seen, index + 1);

    /* The sequence and the last time go with the lane, from one thread to the next. */
    struct spur_writer *writer = &attachment->writers[index], *first = own_writers();
    writer->lane = &attachment->pool.lanes[index];
    writer->attachment = attachment;
    writer->channel = channel;
    writer->last_chosen = 0;
    writer->tid = gettid();
    atomic_store_explicit(&writer->lane->tid, writer->tid, memory_order_relaxed);
    writer->sibling = first ? first->sibling : writer;
    if (first) {
        first->sibling = writer;
    } else {
        spur_current_writer = writer;
        if (atomic_load(&has_exit_key))
            pthread_setspecific(exit_key, writer);
    }
    return writer;
}

/* What the thread's ring offers for one channel. */
struct survey {
    struct spur_writer *idle, *longest_busy;
    unsigned busy_count;
    bool any_busy;
    uint64_t last_ns, last_chosen;
};

static struct survey survey_writers(enum spur_channel channel)
{
    struct survey survey = {0};
    struct spur_writer *first = own_writers();
    for (struct spur_writer *writer = first; writer; writer = next_in_ring(writer, first)) {
        const struct spur_lane *lane = writer->lane;
        if (!lane)
            return (struct survey){0};
        bool is_busy = atomic_load_explicit(&lane->busy, memory_order_relaxed);
        survey.any_busy |= is_busy;
        if (writer->last_ns > survey.last_ns)
            survey.last_ns = writer->last_ns;
        if (writer->last_chosen > survey.last_chosen)
            survey.last_chosen = writer->last_chosen;
        if (writer->channel != channel)
            continue;
        if (!is_busy && !survey.idle)
            survey.idle = writer;
        survey.busy_count += is_busy;
        if (is_busy &&
            (!survey.longest_busy || writer->last_chosen < survey.longest_busy->last_chosen))
            survey.longest_busy = writer;
    }
    return survey;
}

/* Makes one more writer idle. Signals are blocked, so the ring holds still. */
static bool provide_writer(enum spur_channel channel)
{
    struct spur_attachment *attachment = spur_link_attachment();
    if (!attachment)
        return false;
    if (!own_writers() && channel != SPUR_CHANNEL_EVENTS &&
        !add_writer(attachment, SPUR_CHANNEL_EVENTS))
        return false;
    struct survey survey = survey_writers(channel);
    if (survey.busy_count < MAX_WRITERS_PER_THREAD)
        return add_writer(attachment, channel) != NULL;
    spur_lane_close_chunk(survey.longest_busy->lane);
    spur_lane_leave(survey.longest_busy->lane);
    return true;
}

bool spur_writer_hold(struct spur_hold *hold, enum spur_channel channel)
{
    for (;;) {
        struct survey survey = survey_writers(channel);
        struct spur_writer *writer = survey.idle;
        if (writer)
            *hold = (struct spur_hold){writer, writer->lane, writer->attachment, survey.any_busy};
        if (writer && hold->lane && hold->attachment) {
            spur_lane_enter(hold->lane);
            spur_writer_catch_up(writer, survey.last_ns);
            writer->last_chosen = survey.last_chosen + 1;
            return true;
        }

        sigset_t signals;
        spur_block_signals(&signals);
        bool provided = provide_writer(channel);
        spur_restore_signals(&signals);
        if (!provided)
            return false;
    }
}

static uint64_t renew_anchor(struct spur_writer *writer)
{
    /* Relaxed: the scale stands alone. */
    uint64_t scale = atomic_load_explicit(&spur_link_directory->tick_scale, memory_order_relaxed);
    writer->anchor_reach = 0;
    if (!scale)
        return spur_now_ns();

    uint64_t reach = ((uint64_t)ANCHOR_REACH_NS << 32) / scale;
    struct spur_clock_pair pair =
        spur_clock_pair_sample(3, reach / (ANCHOR_REACH_NS / GOOD_ANCHOR_NS) + 1);
    if (pair.window_ticks <= reach / (ANCHOR_REACH_NS / USABLE_ANCHOR_NS)) {
        writer->anchor_ticks = pair.ticks;
        writer->anchor_ns = pair.ns;
        writer->tick_scale = scale;
        writer->anchor_reach = reach;
    }
    return pair.ns;
}

uint64_t spur_writer_next_time(struct spur_writer *writer)
{
    uint64_t ticks = writer->anchor_reach ? spur_read_ticks() - writer->anchor_ticks : 0;
    uint64_t now = ticks < writer->anchor_reach
                       ? writer->anchor_ns + (ticks * writer->tick_scale >> 32)
                       : renew_anchor(writer);
    return now > writer->last_ns ? now : writer->last_ns + 1;
}

void spur_writers_close_chunks(void)
{
    struct spur_writer *first = own_writers();
    for (struct spur_writer *writer = first; writer; writer = next_in_ring(writer, first)) {
        struct spur_lane *lane = writer->lane;
        if (lane && !atomic_load_explicit(&lane->busy, memory_order_relaxed))
            spur_lane_close_chunk(lane);
    }
}

int32_t spur_thread_id(void)
{
    const struct spur_writer *writer = own_writers();
    return writer ? writer->tid : gettid();
}
