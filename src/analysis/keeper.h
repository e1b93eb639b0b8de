/* Copies of the events that later pieces need, in the order in which they came. */
#pragma once

#include "analysis/carry.h"
#include "analysis/tracker.h"

/* Zero it and set the copier. */
struct spur_keeper {
    struct spur_copier copier;
    struct spur_kept *first, *last;
    struct spur_keeper_entry *by_key;
    struct spur_buffer key;
    struct spur_keeper_term *terms; /* a heap, with the one that ends first on top */
    size_t term_count, term_capacity;
    uint64_t bytes, left_out;
    bool failed; /* for lack of memory */
};

void spur_keeper_release(struct spur_keeper *keeper);

/* Keeps an event until it is dropped. NULL if it does not fit. */
struct spur_kept *spur_keeper_add(struct spur_keeper *keeper, const struct spur_event *event);

/* Accepts NULL. */
void spur_keeper_drop(struct spur_keeper *keeper, struct spur_kept *kept);

/* Drops the complete events of FXT that are over at that time. */
void spur_keeper_advance(struct spur_keeper *keeper, int64_t time_ns);

/* Whether events of this meaning stay true until another replaces them, or their time is up. */
bool spur_meaning_lasts(const struct spur_meaning *meaning);

/* Keeps an event that lasts, once it has been followed, in place of the one that it replaces. */
void spur_keeper_note(struct spur_keeper *keeper, const struct spur_tracker_step *step);
