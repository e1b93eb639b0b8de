/* The path of one event: spur__begin() and spur__commit() nearly always, spur__emit() otherwise. */
#include "tracer/emit.h"

#include "tracer/card.h"
#include "tracer/routes.h"
#include "tracer/state_log.h"
#include "tracer/store.h"

#include <errno.h>

static __attribute__((noinline)) struct spur__room
begin_with_slow_clock(struct spur_writer *writer, struct spur__room room, uint32_t id)
{
    uint64_t now = spur_writer_next_time(writer);
    if (spur_is_within_short_header(writer, now))
        return spur_begin_at(writer, room, id, now);
    spur_end_event_in((const void *)room.end);
    return (struct spur__room){0};
}

static SPUR_ALWAYS_INLINE struct spur__room begin_with(struct spur_writer *writer, uint32_t id,
                                                       size_t least_room)
{
    /* First, so that the loads below overlap with it. */
    const uint64_t counter = SPUR_UNLIKELY(!writer->anchor_reach) ? 0 : spur_read_ticks();
    const struct spur__room room = spur_find_room(writer, writer->lane, least_room);
    uint64_t now;
    if (SPUR_UNLIKELY(!room.at))
        return room;
    return spur_tell_time(writer, counter, &now) ? spur_begin_at(writer, room, id, now)
                                                 : begin_with_slow_clock(writer, room, id);
}

__attribute__((noinline)) struct spur__room spur_private_begin_elsewhere(uint64_t word,
                                                                         uintptr_t ip, size_t size)
{
    struct spur_writer *first = spur_thread.writer, *writer = word & SPUR_WORD_LIST ? NULL : first;
    while (writer && (writer->key != spur_word_key(word) ||
                      writer->channel != SPUR_CHANNEL_EVENTS || writer->depth))
        writer = spur_next_writer(writer, first);
    if (!writer || !writer->attachment)
        return spur_no_room(NULL);
    spur_writer_catch_up(writer, first->last_ns);
    spur_thread.writer = writer;

    const uint32_t context_size = writer->layout.size;
    struct spur__room room =
        begin_with(writer, word, SPUR_SHORT_HEADER_SIZE + context_size + SPUR_CONTEXT_STEP + size);
    if (room.at) {
        spur_put_context(room.at, writer, ip);
        room.at += context_size;
    }
    return room;
}

static __attribute__((noinline)) struct spur__room begin_with_context(uint64_t word, const void *ip)
{
    const uintptr_t frame = spur_thread.event_frame;
    const struct spur__room room = spur_begin_briefly(word, &ip, 0);
    if (room.at)
        return room;
    spur_set_event_frame(frame);
    return spur_private_begin_elsewhere(word, (uintptr_t)ip, 0);
}

struct spur__room spur__begin(const struct spur_tracepoint *tracepoint)
{
    if (SPUR_UNLIKELY(spur_thread.event_frame))
        return (struct spur__room){0};
    spur_set_event_frame(SPUR_FRAME);

    const uint64_t word = spur_word_of(spur_switch_of(tracepoint));
    struct spur_writer *writer = spur_thread.writer;
    if (SPUR_UNLIKELY((word ^ writer->plain_key) > SPUR_WORD_ID_MASK))
        return word & SPUR_WORD_LIST ? spur_no_room(NULL)
                                     : begin_with_context(word, (const void *)SPUR_CALLER);
    return begin_with(writer, word, SPUR_SHORT_HEADER_SIZE);
}

void spur__commit(unsigned char *at, unsigned char *end) // NOLINT(readability-non-const-parameter)
{
    spur_end_event(at, end);
}

struct choice {
    struct spur_subject subject;
    struct spur_takers takers;
};

static inline void choose(void *context)
{
    struct choice *choice = context;
    spur_find_takers(&choice->subject, &choice->takers);
}

/* Not inlined, so that its large frame does not count in spur_is_abandoned(). */
static __attribute__((noinline)) void emit_to_seats(const struct spur_tracepoint *tracepoint,
                                                    const void *values, uintptr_t ip,
                                                    bool interrupts_another)
{
    struct choice choice; /* the subject's scratch is left as it is */
    choice.subject.tracepoint = tracepoint;
    choice.subject.values = values;
    choice.subject.ip = ip;
    choice.subject.is_foreign = false;
    const bool is_state = tracepoint->flags & SPUR_TRACEPOINT_STATE;
    if (is_state && spur_own_card.states[0].size &&
        atomic_load_explicit(&spur_switch_of(tracepoint)->is_retained, memory_order_relaxed))
        spur_state_log_add(tracepoint, values, ip, choose, &choice);
    else
        choose(&choice);

    for (unsigned i = 0; i < choice.takers.count; i++)
        spur_store_event(&(struct spur_outgoing){
            tracepoint,
            values,
            ip,
            {spur_word_key(choice.takers.words[i]),
             is_state ? SPUR_CHANNEL_STATE : SPUR_CHANNEL_EVENTS, interrupts_another},
            choice.takers.words[i] & SPUR_WORD_ID_MASK});
}

void spur_emit_from(const struct spur_tracepoint *tracepoint, const void *values, uintptr_t ip)
{
    if (!__atomic_load_n((const uint32_t *)(const void *)spur_switch_of(tracepoint),
                         __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    const uintptr_t outer = spur_enter_event();
    emit_to_seats(tracepoint, values, ip, outer != 0);
    spur_set_event_frame(outer);
    errno = saved_errno;
}

void spur__emit(const struct spur_tracepoint *tracepoint, const void *values,
                unsigned char *end) // NOLINT(readability-non-const-parameter)
{
    if (end)
        spur_end_event_in((const struct spur_chunk *)(void *)end);
    spur_emit_from(tracepoint, values, SPUR_CALLER);
}
