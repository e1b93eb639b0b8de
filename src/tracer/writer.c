#include "tracer/writer.h"

#include "tracer/guard.h"
#include "tracer/memory.h"
#include "tracer/threads.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

enum {
    /* More than real nesting reaches, so a thread gets here only by longjmp out of events. */
    MAX_WRITERS_PER_THREAD = 8,
    LEAST_CLAIMS_PER_SWEEP = 8,
    /* Short enough that an error of 50 ppm in the scale stays under the counter's own noise. */
    ANCHOR_REACH_NS = 500000,
    GOOD_ANCHOR_NS = 150,
    USABLE_ANCHOR_NS = 2000,
};

static struct spur_writer no_writer;
_Thread_local struct spur_thread spur_thread = {&no_writer};
extern _Thread_local struct spur_thread spur_private_thread
    __attribute__((alias("spur_thread"), visibility("default")));

static pthread_key_t exit_key;
static _Atomic bool has_exit_key; /* setting it pairs with add_writer(), and publishes the key */

static struct spur_writer *own_writers(void)
{
    struct spur_writer *writer = spur_thread.writer;
    return writer->lane ? writer : NULL;
}

static struct spur_writer *writer_at(const struct spur_attachment *attachment, size_t index)
{
    return (struct spur_writer *)(void *)(attachment->writers + index * attachment->writer_size);
}

static void free_lane(struct spur_writer *writer, bool is_served)
{
    struct spur_attachment *attachment = writer->attachment;
    if (is_served) {
        spur_lane_close_chunk(writer->lane);
        spur_lane_leave(writer->lane);
    }
    size_t index = writer->lane - attachment->pool.lanes;
    /* Release: pairs with the acquire in claim_lane_except(), and hands over the writer. */
    atomic_fetch_and_explicit(&attachment->claimed[index / 32], ~(1u << index % 32),
                              memory_order_release);
    spur_attachment_drop(attachment);
}

static void give_back(struct spur_writer *writer, bool is_served)
{
    struct spur_writer *before = writer;
    while (before->sibling != writer)
        before = before->sibling;
    before->sibling = writer->sibling;
    spur_writer_catch_up(before, writer->last_ns);
    if (spur_thread.writer == writer)
        spur_thread.writer = before == writer ? &no_writer : before;
    atomic_store(&writer->owner, 0);
    free_lane(writer, is_served);
}

/*
 * A thread can emit after its destructors have run, as libc's last calls of free() do when they are
 * traced. Looking for such writers only now and then costs each claim about two system calls.
 */
static void sweep_when_due(struct spur_attachment *attachment)
{
    const uint32_t used = MIN(atomic_load(&attachment->pool.header->lanes_used),
                              attachment->pool.geometry.lane_count);
    if (atomic_fetch_add(&attachment->claims_since_sweep, 1) < LEAST_CLAIMS_PER_SWEEP + used / 2)
        return;
    atomic_store(&attachment->claims_since_sweep, 0);
    for (uint32_t i = 0; i < used; i++)
        if (spur_disown_if_ended(&writer_at(attachment, i)->owner))
            free_lane(writer_at(attachment, i), spur_attachment_is_served(attachment));
}

static void give_back_all(void *unused)
{
    (void)unused;
    int saved_errno = errno;
    struct spur_guard guard;
    spur_guard_begin(&guard);
    for (struct spur_writer *writer; (writer = own_writers());)
        give_back(writer, spur_attachment_is_served(writer->attachment));
    spur_guard_end(&guard);
    errno = saved_errno;
}

static void give_back_unserved(void)
{
    for (struct spur_writer *first = own_writers(), *writer = first; writer;) {
        if (spur_attachment_is_served(writer->attachment)) {
            writer = spur_next_writer(writer, first);
        } else {
            give_back(writer, false);
            writer = first = own_writers();
        }
    }
}

bool spur_writers_prepare(void)
{
    atomic_store(&has_exit_key, pthread_key_create(&exit_key, give_back_all) == 0);
    return atomic_load(&has_exit_key);
}

/* A plugin that links the static library can be unloaded before its threads end. */
static __attribute__((destructor(101))) void forget_exit_key(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}

/* The lowest free lane, so that the recorder has few to look at. `shunned` is for each 32. */
static bool claim_lane_except(struct spur_attachment *attachment, uint32_t shunned, uint32_t *index)
{
    for (uint32_t word = 0; word < attachment->pool.geometry.lane_count / 32; word++) {
        uint32_t taken = atomic_load_explicit(&attachment->claimed[word], memory_order_relaxed);
        while ((taken | shunned) != UINT32_MAX) {
            uint32_t bit = __builtin_ctz(~(taken | shunned));
            if (attachment->terms.is_file &&
                !spur_find_disk_space(&attachment->pool.lanes[word * 32 + bit], 1))
                return false;
            /* Acquire: pairs with the release in free_lane(). */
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

/* Each event stores to its lane and its writer, so threads keep off each other's cache lines. */
static bool claim_lane(struct spur_attachment *attachment, uint32_t *index)
{
    const uint32_t odd_lanes = 0xaaaaaaaa;
    return (SPUR_CACHE_LINE_SIZE > sizeof(struct spur_pool_lane) &&
            claim_lane_except(attachment, odd_lanes, index)) ||
           claim_lane_except(attachment, 0, index);
}

/* False if only a call can tell the number. */
static bool find_cpu_source(ptrdiff_t *source)
{
    /* Any readable word will do for a writer that does not need it. */
    *source = (char *)&spur_thread - (char *)__builtin_thread_pointer();
#ifdef RSEQ_SIG
    const struct rseq *area = (const void *)((char *)__builtin_thread_pointer() + __rseq_offset);
    if (__rseq_size && (int32_t)area->cpu_id >= 0) {
        *source = __rseq_offset + offsetof(struct rseq, cpu_id);
        return true;
    }
#endif
    return false;
}

static void set_keys(struct spur_writer *writer, const struct spur_attachment *attachment)
{
    const uint64_t fast_key =
        writer->channel == SPUR_CHANNEL_EVENTS && !writer->depth ? attachment->key : UINT64_MAX;
    writer->layout = attachment->layout;
    writer->has_usual_layout =
        memcmp(&writer->layout, &SPUR_USUAL_CONTEXT_LAYOUT, sizeof writer->layout) == 0;
    const bool is_brief =
        writer->layout.size + sizeof(uint64_t) <= SPUR_BRIEF_CONTEXT_ROOM &&
        (find_cpu_source(&writer->cpu_source) || writer->layout.cpu_offset == writer->layout.size);
    writer->key = attachment->key;
    writer->plain_key = writer->layout.size ? UINT64_MAX : fast_key;
    writer->brief_key = UINT64_MAX;
    writer->due_brief_key = is_brief ? fast_key : UINT64_MAX;
}

static bool add_writer(struct spur_attachment *attachment, enum spur_channel channel, uint8_t depth)
{
    uint32_t index;
    sweep_when_due(attachment);
    if (!claim_lane(attachment, &index))
        return false;
    _Atomic uint32_t *used = &attachment->pool.header->lanes_used;
    for (uint32_t seen = atomic_load(used); seen <= index;)
        atomic_compare_exchange_weak(used, &seen, index + 1);

    /* The sequence and the last time go with the lane, from one thread to the next. */
    struct spur_writer *writer = writer_at(attachment, index), *first = own_writers();
    writer->lane = &attachment->pool.lanes[index];
    writer->attachment = attachment;
    writer->channel = channel;
    writer->depth = depth;
    set_keys(writer, attachment);
    writer->last_chosen = writer->name_expires_ns = 0;
    writer->tid = gettid();
    atomic_store(&writer->owner, spur_own_thread());
    /* Relaxed: the release in count_in() publishes it. */
    atomic_store_explicit(&writer->lane->tid, writer->tid, memory_order_relaxed);
    writer->sibling = first ? first->sibling : writer;
    if (first) {
        first->sibling = writer;
    } else {
        spur_thread.writer = writer;
        if (atomic_load(&has_exit_key))
            pthread_setspecific(exit_key, writer);
    }
    return true;
}

/* What the thread's ring offers for one hold. */
struct survey {
    struct spur_writer *idle, *longest_busy;
    unsigned busy_count;
    uint64_t last_ns, last_chosen;
};

static inline __attribute__((always_inline)) struct survey
survey_writers(const struct spur_hold *hold)
{
    struct survey survey = {0};
    struct spur_writer *first = own_writers();
    for (struct spur_writer *writer = first; writer; writer = spur_next_writer(writer, first)) {
        const struct spur_pool_lane *lane = writer->lane;
        const struct spur_attachment *attachment = writer->attachment;
        if (!lane || !attachment)
            return (struct survey){0};
        if (writer->last_ns > survey.last_ns)
            survey.last_ns = writer->last_ns;
        if (writer->last_chosen > survey.last_chosen)
            survey.last_chosen = writer->last_chosen;
        if (writer->key != hold->key || writer->channel != hold->channel ||
            !spur_attachment_is_served(attachment))
            continue;
        bool is_busy = atomic_load_explicit(&lane->busy, memory_order_relaxed);
        if (!is_busy && (!survey.idle || writer->depth < survey.idle->depth))
            survey.idle = writer;
        survey.busy_count += is_busy;
        if (is_busy &&
            (!survey.longest_busy || writer->last_chosen < survey.longest_busy->last_chosen))
            survey.longest_busy = writer;
    }
    return survey;
}

/* Makes one more writer idle. Signals are blocked, so the ring holds still. */
static enum spur_outlook provide_writer(const struct spur_hold *hold)
{
    if (!hold->interrupts_another)
        give_back_unserved();
    struct survey survey = survey_writers(hold);
    if (survey.idle) /* a handler has been here first */
        return SPUR_OUTLOOK_GOOD;
    if (survey.busy_count >= MAX_WRITERS_PER_THREAD) {
        spur_lane_close_chunk(survey.longest_busy->lane);
        spur_lane_leave(survey.longest_busy->lane);
        return SPUR_OUTLOOK_GOOD;
    }
    struct spur_attachment *attachment;
    enum spur_outlook outlook = spur_attachment_hold(hold->key, &attachment);
    if (outlook != SPUR_OUTLOOK_GOOD || add_writer(attachment, hold->channel, survey.busy_count))
        return outlook;
    spur_attachment_drop(attachment);
    return SPUR_OUTLOOK_LOST;
}

enum spur_outlook spur_writer_hold(struct spur_hold *hold)
{
    for (;;) {
        const struct survey survey = survey_writers(hold);
        struct spur_writer *writer = hold->writer = survey.idle;
        if (writer && (hold->lane = writer->lane) && (hold->attachment = writer->attachment)) {
            spur_lane_enter(hold->lane);
            spur_writer_catch_up(writer, survey.last_ns);
            writer->last_chosen = survey.last_chosen + 1;
            return SPUR_OUTLOOK_GOOD;
        }

        enum spur_outlook outlook = spur_attachment_outlook(hold->key);
        if (outlook == SPUR_OUTLOOK_GOOD) {
            struct spur_guard guard;
            spur_guard_begin(&guard);
            outlook = provide_writer(hold);
            spur_guard_end(&guard);
        }
        if (outlook != SPUR_OUTLOOK_GOOD)
            return outlook;
    }
}

static uint64_t renew_anchor(struct spur_writer *writer)
{
    const struct spur_attachment *attachment = writer->attachment;
    writer->anchor_reach = 0;
    if (!attachment) /* a handler forked, and this is the child */
        return spur_now_ns();
    /* Relaxed: the scale stands alone. */
    uint64_t scale = atomic_load_explicit(&attachment->beacon->tick_scale, memory_order_relaxed);
    /* This sends the event the slow way, where the recorder's end is dealt with. */
    if (!spur_attachment_has_recorder(attachment) && !attachment->terms.is_file)
        writer->short_headers_end_ns = 0;
    if (!scale)
        return spur_now_ns() + attachment->clock_offset_ns;

    uint64_t reach = ((uint64_t)ANCHOR_REACH_NS << 32) / scale;
    struct spur_clock_pair pair =
        spur_clock_pair_sample(3, reach / (ANCHOR_REACH_NS / GOOD_ANCHOR_NS) + 1);
    pair.ns += attachment->clock_offset_ns;
    if (pair.window_ticks <= reach / (ANCHOR_REACH_NS / USABLE_ANCHOR_NS)) {
        writer->anchor_ticks = pair.ticks;
        writer->anchor_ns = pair.ns;
        writer->tick_scale = scale;
        writer->anchor_reach = reach;
        writer->brief_key = writer->due_brief_key;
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
    /* A handler's event could unmap a writer. */
    sigset_t signals;
    spur_block_signals(&signals);
    struct spur_writer *first = own_writers();
    for (struct spur_writer *writer = first; writer; writer = spur_next_writer(writer, first)) {
        struct spur_pool_lane *lane = writer->lane;
        writer->name_expires_ns = 0;
        if (spur_attachment_is_served(writer->attachment) &&
            !atomic_load_explicit(&lane->busy, memory_order_relaxed))
            spur_lane_close_chunk(lane);
    }
    spur_restore_signals(&signals);
}

int32_t spur_thread_id(void)
{
    const struct spur_writer *writer = own_writers();
    return writer ? writer->tid : gettid();
}
