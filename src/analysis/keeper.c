#include "analysis/keeper.h"

#include "analysis/key.h"
#include "read/fxt_origin.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct spur_keeper_entry {
    struct spur_kept kept;
    struct spur_kept *previous;
    size_t size;
    UT_hash_handle hh; /* its table is NULL if the entry has no key */
    char key[];
};

struct spur_keeper_term {
    int64_t end_ns;
    struct spur_kept *kept;
};

/* What a key says about the thing whose address follows. */
enum topic {
    TOPIC_STATE,
    TOPIC_COUNTER,
    TOPIC_NAME,
    TOPIC_ORIGIN,
    TOPIC_RUNNING,
    TOPIC_OBJECT,
};

static struct spur_keeper_entry *entry_of(struct spur_kept *kept)
{
    return (struct spur_keeper_entry *)kept;
}

void spur_keeper_drop(struct spur_keeper *keeper, struct spur_kept *kept)
{
    struct spur_keeper_entry *entry = entry_of(kept);
    if (!entry)
        return;
    *(entry->previous ? &entry->previous->next : &keeper->first) = kept->next;
    *(kept->next ? &entry_of(kept->next)->previous : &keeper->last) = entry->previous;
    if (entry->hh.tbl && keeper->by_key)
        HASH_DEL(keeper->by_key, entry);
    keeper->bytes -= entry->size;
    keeper->copier.release(keeper->copier.context, kept->copy);
    free(entry);
}

void spur_keeper_release(struct spur_keeper *keeper)
{
    HASH_CLEAR(hh, keeper->by_key);
    for (struct spur_kept *kept = keeper->first, *next; kept; kept = next) {
        next = kept->next;
        spur_keeper_drop(keeper, kept);
    }
    spur_buffer_release(&keeper->key);
    free(keeper->terms);
}

static struct spur_kept *add(struct spur_keeper *keeper, const struct spur_event *event,
                             struct spur_bytes key)
{
    size_t size = 0;
    struct spur_keeper_entry *entry = calloc(1, sizeof *entry + key.size);
    void *copy = entry ? keeper->copier.copy(keeper->copier.context, event, &size) : NULL;
    if (!copy) {
        free(entry);
        keeper->failed = true;
        return NULL;
    }
    entry->kept.copy = copy;
    entry->previous = keeper->last;
    *(keeper->last ? &keeper->last->next : &keeper->first) = &entry->kept;
    keeper->last = &entry->kept;
    entry->size = sizeof *entry + key.size + size;
    keeper->bytes += entry->size;
    if (keeper->bytes > SPUR_CARRY_MAX_BYTES) {
        keeper->left_out++;
        spur_keeper_drop(keeper, &entry->kept);
        return NULL;
    }
    if (key.size) {
        memcpy(entry->key, key.data, key.size);
        HASH_ADD_KEYPTR(hh, keeper->by_key, entry->key, key.size, entry);
        keeper->failed |= !entry->hh.tbl;
    }
    return &entry->kept;
}

struct spur_kept *spur_keeper_add(struct spur_keeper *keeper, const struct spur_event *event)
{
    return add(keeper, event, (struct spur_bytes){0});
}

static struct spur_kept *take_first_term(struct spur_keeper *keeper)
{
    struct spur_keeper_term *terms = keeper->terms;
    struct spur_kept *kept = terms->kept;
    size_t count = --keeper->term_count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && terms[child + 1].end_ns < terms[child].end_ns;
        if (terms[count].end_ns <= terms[child].end_ns)
            break;
        terms[at] = terms[child];
    }
    terms[at] = terms[count];
    terms[count].kept = NULL;
    return kept;
}

void spur_keeper_advance(struct spur_keeper *keeper, int64_t time_ns)
{
    while (keeper->term_count && keeper->terms->end_ns <= time_ns)
        spur_keeper_drop(keeper, take_first_term(keeper));
}

static void keep_complete(struct spur_keeper *keeper, const struct spur_tracker_step *step)
{
    struct spur_keeper_term term;
    int64_t duration_ns = (int64_t)(step->record.end_ticks - step->record.ticks);
    spur_keeper_advance(keeper, step->event->time_ns);
    if (duration_ns <= 0 || __builtin_add_overflow(step->event->time_ns, duration_ns, &term.end_ns))
        return;
    keeper->failed |=
        !SPUR_ARRAY_RESERVE(keeper->terms, keeper->term_capacity, keeper->term_count + 1);
    if (keeper->failed || !(term.kept = spur_keeper_add(keeper, step->event)))
        return;
    size_t at = keeper->term_count++;
    for (; at && keeper->terms[(at - 1) / 2].end_ns > term.end_ns; at = (at - 1) / 2)
        keeper->terms[at] = keeper->terms[(at - 1) / 2];
    keeper->terms[at] = term;
}

static void start_key(struct spur_keeper *keeper, enum topic topic, const void *thing)
{
    keeper->key.size = 0;
    spur_key_add_number(&keeper->key, topic);
    spur_key_add_number(&keeper->key, (uintptr_t)thing);
}

static void drop_by_key(struct spur_keeper *keeper)
{
    struct spur_keeper_entry *entry;
    keeper->failed |= keeper->key.failed;
    HASH_FIND(hh, keeper->by_key, keeper->key.bytes, keeper->key.size, entry);
    spur_keeper_drop(keeper, entry ? &entry->kept : NULL);
}

static bool record_lasts(enum spur_fxt_kind kind)
{
    return kind == SPUR_FXT_COUNTER || kind == SPUR_FXT_KERNEL_OBJECT ||
           kind == SPUR_FXT_USERSPACE_OBJECT || kind == SPUR_FXT_CONTEXT_SWITCH ||
           kind == SPUR_FXT_LEGACY_CONTEXT_SWITCH || kind == SPUR_FXT_DURATION_COMPLETE;
}

bool spur_meaning_lasts(const struct spur_meaning *meaning)
{
    switch (meaning->sense) {
    case SPUR_SENSE_COUNTER:
    case SPUR_SENSE_TASK:
    case SPUR_SENSE_EXEC:
    case SPUR_SENSE_EXIT:
    case SPUR_SENSE_SWITCH:
        return true;
    case SPUR_SENSE_FXT:
        return record_lasts(spur_fxt_origin_kind(meaning->origin));
    default:
        return meaning->is_state;
    }
}

static void make_record_key(struct spur_keeper *keeper, const struct spur_tracker_step *step)
{
    const struct spur_fxt_record *record = &step->record;
    bool is_counter = record->kind == SPUR_FXT_COUNTER;
    if (spur_fxt_is_scheduling(record->kind)) {
        start_key(keeper, TOPIC_RUNNING, step->cpu);
        return;
    }
    start_key(keeper, is_counter ? TOPIC_COUNTER : TOPIC_OBJECT, step->thread->process);
    spur_key_add_number(&keeper->key, record->id);
    spur_key_add_number(&keeper->key, (uint64_t)record->kind << 32 | record->type);
    if (is_counter)
        spur_key_add_text(&keeper->key, record->name);
    for (size_t i = 0; is_counter && i < record->argument_count; i++)
        spur_key_add_text(&keeper->key, record->arguments[i].name);
}

/* Nothing tells which state replaces which, so only a repeat does. */
static void make_key(struct spur_keeper *keeper, const struct spur_tracker_step *step)
{
    const struct spur_meaning *meaning = step->meaning;
    if (meaning->origin) {
        make_record_key(keeper, step);
    } else if (meaning->sense == SPUR_SENSE_THREAD_NAME) {
        start_key(keeper, TOPIC_NAME, step->thread);
    } else if (meaning->is_state) {
        const struct spur_event_type *type = step->event->type;
        start_key(keeper, TOPIC_STATE, meaning->is_kernel ? NULL : step->thread->process);
        spur_key_add_number(&keeper->key, type->index);
        spur_key_add_value(&keeper->key, spur_event_get(step->event, type->payload));
    } else if (meaning->sense == SPUR_SENSE_COUNTER) {
        start_key(keeper, TOPIC_COUNTER, step->thread->process);
        spur_key_add_text(&keeper->key, spur_text_in(step->event, meaning->label));
    } else if (meaning->sense == SPUR_SENSE_SWITCH) {
        start_key(keeper, TOPIC_RUNNING, step->cpu);
    } else {
        start_key(keeper, meaning->sense == SPUR_SENSE_TASK ? TOPIC_ORIGIN : TOPIC_NAME,
                  step->task);
    }
}

void spur_keeper_note(struct spur_keeper *keeper, const struct spur_tracker_step *step)
{
    if (step->meaning->sense == SPUR_SENSE_EXIT) {
        for (enum topic topic = TOPIC_NAME; topic <= TOPIC_ORIGIN; topic++) {
            start_key(keeper, topic, step->task);
            drop_by_key(keeper);
        }
        return;
    }
    if (step->meaning->origin && step->record.kind == SPUR_FXT_DURATION_COMPLETE) {
        keep_complete(keeper, step);
        return;
    }
    make_key(keeper, step);
    drop_by_key(keeper);
    add(keeper, step->event, spur_bytes_in_buffer(&keeper->key));
}
