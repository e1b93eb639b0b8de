/*
 * Which earlier events a piece of a trace needs in order to stand alone: state, the names of
 * processes and threads, last counter values, what runs on each CPU, and the begins of open spans.
 * The caller makes the copies, in whatever form it will write them.
 */
#pragma once

#include "analysis/span_rule.h"

#include <spur/read.h>

/* Of all copies together. Events past it are counted instead. */
#define SPUR_CARRY_MAX_BYTES (UINT64_C(64) << 20)

struct spur_carry;

struct spur_copier {
    void *context;

    /* Sets `*size` to the memory that the copy takes. NULL when out of memory. */
    void *(*copy)(void *context, const struct spur_event *event, size_t *size);

    /* The event was replaced, its span has ended, it did not fit, or the carry is destroyed. */
    void (*release)(void *context, void *copy);
};

struct spur_kept {
    struct spur_kept *next; /* in the order in which the events came */
    void *copy;
};

/* The reader and the rules' text must outlive it. Fails on a rule that does not fit the reader. */
struct spur_carry *spur_carry_create(const struct spur_reader *reader, struct spur_span_rules rules,
                                     struct spur_copier copier, struct spur_error *error);

/* Accepts NULL. */
void spur_carry_destroy(struct spur_carry *carry);

/* Whether spur_carry_see() has to be given the events of this type. Others do no harm. */
bool spur_carry_wants(const struct spur_carry *carry, const struct spur_event_type *type);

/* A cursor's patterns for those types, which last as long as the carry. 0: nothing to carry. */
size_t spur_carry_patterns(const struct spur_carry *carry, const char *const **patterns);

/* Takes events in time order, and calls the copier. False when out of memory. */
bool spur_carry_see(struct spur_carry *carry, const struct spur_event *event);

/* Lets time pass without an event, which ends the spans that gave their length when they began. */
void spur_carry_advance(struct spur_carry *carry, int64_t time_ns);

/* Takes a report in its place among the events, since a loss may have taken the end of a span. */
void spur_carry_see_report(struct spur_carry *carry, const struct spur_report *report);

/* What a piece that began now would need, or NULL. The list lasts until the next event. */
const struct spur_kept *spur_carry_first(const struct spur_carry *carry);

/* How many events should have been kept, but did not fit. */
uint64_t spur_carry_left_out(const struct spur_carry *carry);
