#include "tracer/attachment.h"

#include "tracer/guard.h"
#include "tracer/link.h"
#include "tracer/member.h"
#include "tracer/memory.h"
#include "tracer/stop_point.h"
#include "tracer/writer.h"
#include "wire/futex.h"
#include "wire/race_detector.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/param.h>

enum {
    RETRY_MS = 1000
};

struct place {
    struct spur_attachment *attachment;
    /*
     * Set under the lock and read without it. The store to `failed_key` pairs with the load in
     * spur_attachment_outlook(), and publishes the last three. `declined_offer` stands alone.
     */
    _Atomic uint64_t declined_offer, failed_key;
    _Atomic uint32_t failed_at_ms, failed_at_pulse;
    _Atomic bool was_refused;
};

/* Wiped on fork. */
static struct process {
    /* 1 when held, and 2 when also waited for. unlock() pairs with the exchanges in lock(). */
    _Atomic uint32_t lock;
    _Atomic bool owns_all; /* set before `all` gains one: pairs with a fork handler's loads */
    struct place places[SPUR_SEAT_COUNT][SPUR_SLOT_COUNT];
} * process;

/*
 * Kept on fork, and whole at every moment: each store here or to a `next` publishes an attachment
 * to spur_attachments_leave_parent(), which takes no lock.
 */
static struct spur_attachment *_Atomic all;

bool spur_attachments_prepare(void)
{
    process = spur_map_wiped_on_fork(sizeof *process);
    return process != NULL;
}

static void lock(void)
{
    uint32_t unheld = 0;
    if (!atomic_compare_exchange_strong(&process->lock, &unheld, 1))
        while (atomic_exchange(&process->lock, 2))
            spur_futex_wait(&process->lock, 2, SPUR_NS_PER_SECOND);
}

static void unlock(void)
{
    if (atomic_exchange(&process->lock, 0) == 2)
        spur_futex_wake(&process->lock, 1);
}

/*
 * A child forked by a signal handler returns into the event that was interrupted. It must finish
 * that in memory of its own, not in its parent's pool. The child may have emitted already, from a
 * signal or an earlier fork handler, and then the attachments are its own.
 */
void spur_attachments_leave_parent(void)
{
    struct spur_attachment *first = atomic_load(&all);
    if (atomic_load(&process->owns_all) || !atomic_compare_exchange_strong(&all, &first, NULL))
        return;
    for (struct spur_attachment *parent = first; parent; parent = atomic_load(&parent->next))
        spur_map_zeros(parent->pool.header, spur_pool_size(&parent->pool.geometry));
}

bool spur_attachment_has_recorder(const struct spur_attachment *attachment)
{
    /* Relaxed: nothing is read on the strength of it. */
    uint32_t owner = atomic_load_explicit(&attachment->beacon->recorder, memory_order_relaxed);
    return owner && !(owner & FUTEX_OWNER_DIED);
}

bool spur_attachment_is_served(const struct spur_attachment *attachment)
{
    /* The slot comes first, because the recorder may since have removed the pool's pages. */
    return spur_word_key(atomic_load(&spur_own_slot(attachment->key)->offer)) == attachment->key &&
           (attachment->terms.is_file || spur_attachment_has_recorder(attachment)) &&
           atomic_load(&attachment->pool.header->is_served);
}

static size_t attachment_size(const struct spur_pool_geometry *geometry)
{
    return sizeof(struct spur_attachment) + geometry->lane_count / 8;
}

static void unmap(struct spur_attachment *attachment)
{
    const struct spur_pool_geometry *geometry = &attachment->terms.geometry;
    if (attachment->pool.header)
        munmap(attachment->pool.header, spur_pool_size(geometry));
    if (attachment->beacon)
        munmap((void *)attachment->beacon, sizeof *attachment->beacon);
    if (attachment->writers)
        munmap(attachment->writers, geometry->lane_count * attachment->writer_size);
    munmap(attachment, attachment_size(geometry));
}

static void release(struct spur_attachment *attachment)
{
    if (--attachment->holders)
        return;
    struct spur_attachment *_Atomic *link = &all;
    while (atomic_load(link) != attachment)
        link = &atomic_load(link)->next;
    atomic_store(link, atomic_load(&attachment->next));
    unmap(attachment);
}

/* The contexts' whole size if it is not among them. */
static unsigned offset_of(const struct spur_contexts *contexts, enum spur_context wanted)
{
    unsigned offset = 0;
    for (unsigned i = 0; i < contexts->count && contexts->items[i] != wanted; i++)
        offset += spur_context_field_of(contexts->items[i])->size;
    return offset;
}

static void lay_out_contexts(struct spur_attachment *attachment)
{
    const struct spur_contexts *contexts = &attachment->terms.contexts;
    attachment->layout.size = offset_of(contexts, SPUR_CONTEXT_COUNT);
    attachment->layout.ip_offset = offset_of(contexts, SPUR_CONTEXT_IP);
    attachment->layout.cpu_offset = offset_of(contexts, SPUR_CONTEXT_CPU_ID);
    attachment->writer_size =
        spur_round_up(offsetof(struct spur_writer, context) +
                          MAX(attachment->layout.size, SPUR_BRIEF_CONTEXT_ROOM),
                      alignof(struct spur_writer));
}

static struct spur_attachment *map_pool(const struct spur_exchange *exchange)
{
    const struct spur_pool_geometry *geometry = &exchange->reply.terms.geometry;
    struct spur_attachment *attachment = spur_map_zeros(NULL, attachment_size(geometry));
    if (!attachment)
        return NULL;
    attachment->key = exchange->request.key;
    attachment->pid = exchange->request.pid;
    attachment->terms = exchange->reply.terms;
    lay_out_contexts(attachment);

    uint64_t size = spur_pool_size(geometry);
    void *pool = size <= SIZE_MAX / 2
                     ? spur_map_shared(exchange->descriptors[0], size, PROT_READ | PROT_WRITE)
                     : NULL;
    if (pool)
        attachment->pool = spur_pool_view_of(pool, geometry);
    attachment->must_hide_chunks =
        spur_has_race_detector() &&
        atomic_load(&spur_own_seat(attachment->key)->pid) != attachment->pid;
    attachment->beacon =
        spur_map_shared(exchange->descriptors[1], sizeof *attachment->beacon, PROT_READ);
    attachment->writers = spur_map_wiped_on_fork(geometry->lane_count * attachment->writer_size);
    if (pool && attachment->beacon && attachment->writers)
        return attachment;
    unmap(attachment);
    return NULL;
}

/* Returns 0 or an errno value, which is ECANCELED if the channel declines. */
static int fetch(uint64_t key, struct place *place)
{
    struct spur_exchange exchange = {.request = {.header.kind = SPUR_MESSAGE_ATTACH, .key = key}};
    const struct spur_reply *reply = &exchange.reply;
    exchange.request.takes_barriers =
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;
    spur_member_join();

    SPUR_STOP_POINT("attaching");
    uint64_t asked_ns = spur_now_ns();
    int failure = spur_link_call(spur_word_seat(key), &exchange);
    uint64_t answered_ns = spur_now_ns();
    if (failure)
        return failure;
    SPUR_STOP_POINT("attached");
    struct spur_attachment *attachment =
        reply->header.kind == SPUR_MESSAGE_ACCEPTED ? map_pool(&exchange) : NULL;
    spur_exchange_close_descriptors(&exchange);
    if (!attachment)
        return reply->header.kind == SPUR_MESSAGE_DECLINED ? ECANCELED : ENOMEM;

    if (reply->now_ns < asked_ns || reply->now_ns > answered_ns)
        attachment->clock_offset_ns = reply->now_ns - answered_ns;
    attachment->holders = 1;
    atomic_store(&attachment->next, atomic_load(&all));
    atomic_store(&all, attachment);
    place->attachment = attachment;
    return 0;
}

static uint32_t coarse_ms(void)
{
    return (uint32_t)(spur_system_clock_ns(CLOCK_MONOTONIC_COARSE) / SPUR_NS_PER_MS);
}

static struct place *place_of(uint64_t key)
{
    return &process->places[spur_word_seat(key)][spur_word_slot(key)];
}

enum spur_outlook spur_attachment_outlook(uint64_t key)
{
    const struct place *place = place_of(key);
    uint64_t offer = atomic_load(&spur_own_slot(key)->offer);
    if (spur_word_key(offer) != key || offer == atomic_load(&place->declined_offer))
        return SPUR_OUTLOOK_UNWANTED;
    if (atomic_load(&place->failed_key) == key &&
        (atomic_load(&place->was_refused) ||
         atomic_load(&place->failed_at_pulse) == atomic_load(&spur_own_seat(key)->pulse)) &&
        coarse_ms() - atomic_load(&place->failed_at_ms) < RETRY_MS)
        return SPUR_OUTLOOK_LOST;
    return SPUR_OUTLOOK_GOOD;
}

static enum spur_outlook try_to_fetch(uint64_t key, bool is_for_event)
{
    struct place *place = place_of(key);
    uint64_t offer = atomic_load(&spur_own_slot(key)->offer);
    uint32_t pulse = atomic_load(&spur_own_seat(key)->pulse);
    int failure = fetch(key, place);
    if (!failure)
        return SPUR_OUTLOOK_GOOD;
    if (failure == ECANCELED || failure == ECONNREFUSED) {
        atomic_store(&place->declined_offer, offer);
        if (failure == ECONNREFUSED)
            spur_card_silence(spur_word_seat(key), spur_word_term(key));
        return SPUR_OUTLOOK_UNWANTED;
    }
    /* A process that is out of descriptors tries again with its next event. */
    if (failure == EMFILE || failure == ENFILE)
        return SPUR_OUTLOOK_LOST;
    if (spur_link_is_private()) {
        atomic_fetch_add(&spur_own_slot(key)->lost, is_for_event);
        /* Turning off takes a mapping. Without one, each event would call the recorder again. */
        atomic_store(&place->declined_offer, offer);
        spur_link_turn_off(failure);
        return SPUR_OUTLOOK_UNWANTED;
    }
    /* A new pulse says that a silent recorder is back. Refusals, in any channel, change it too. */
    atomic_store(&place->was_refused, failure == ENOMEM);
    atomic_store(&place->failed_at_pulse, pulse);
    atomic_store(&place->failed_at_ms, coarse_ms());
    atomic_store(&place->failed_key, key);
    return SPUR_OUTLOOK_LOST;
}

static void release_unserved(void)
{
    for (struct spur_attachment *attachment = atomic_load(&all), *next; attachment;
         attachment = next) {
        struct place *place = place_of(attachment->key);
        next = atomic_load(&attachment->next);
        if (place->attachment == attachment && !spur_attachment_is_served(attachment)) {
            if (!spur_attachment_has_recorder(attachment))
                spur_card_silence(spur_word_seat(attachment->key), spur_word_term(attachment->key));
            place->attachment = NULL;
            release(attachment);
        }
    }
}

/* With the lock held. */
static enum spur_outlook provide(uint64_t key, bool is_for_event)
{
    spur_attachments_leave_parent();
    atomic_store(&process->owns_all, true);
    release_unserved();
    struct place *place = place_of(key);
    if (place->attachment)
        return place->attachment->key == key ? SPUR_OUTLOOK_GOOD : SPUR_OUTLOOK_UNWANTED;
    enum spur_outlook outlook = spur_attachment_outlook(key);
    return outlook == SPUR_OUTLOOK_GOOD ? try_to_fetch(key, is_for_event) : outlook;
}

enum spur_outlook spur_attachment_hold(uint64_t key, struct spur_attachment **attachment)
{
    lock();
    enum spur_outlook outlook = provide(key, true);
    if (outlook == SPUR_OUTLOOK_GOOD)
        (*attachment = place_of(key)->attachment)->holders++;
    unlock();
    return outlook;
}

void spur_attachment_drop(struct spur_attachment *attachment)
{
    lock();
    release(attachment);
    release_unserved();
    unlock();
}

void spur_attachments_fetch_all(void)
{
    struct spur_guard guard;
    spur_guard_begin(&guard);
    lock();
    for (unsigned i = 0; i < SPUR_SLOT_COUNT; i++) {
        uint64_t offer = atomic_load(&spur_own_card.header->seats[SPUR_SEAT_USER].slots[i].offer);
        if (offer)
            provide(spur_word_key(offer), false);
    }
    unlock();
    spur_guard_end(&guard);
}
