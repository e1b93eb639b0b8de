/* A channel's rules, checked and copied. */
#pragma once

#include "base/map.h"
#include "filter/filter.h"
#include "recorder/engine.h"

/* Rules with the same filter share it. */
struct spur_rule_filter {
    struct spur_filter *parsed;
    size_t holders;
    uint64_t published_in; /* which writing of routes last put its program in a card */
    uint32_t offset;       /* and where */
};

/* Zeroed, it chooses nothing. */
struct spur_rules {
    struct spur_arena arena;
    struct spur_rule *items;
    size_t count;
    struct spur_rule_filter **filters; /* per rule, or NULL */
    struct spur_map filters_by_text;
};

/* A failure leaves them as they were. */
bool spur_rules_replace(struct spur_rules *rules, const struct spur_rule *given, size_t count,
                        struct spur_error *error);
void spur_rules_release(struct spur_rules *rules);

enum spur_choice {
    SPUR_CHOICE_NEVER,
    SPUR_CHOICE_FILTERED,
    SPUR_CHOICE_ALWAYS,
};

enum spur_choice spur_rules_choose(const struct spur_rules *rules,
                                   const struct spur_registered_type *event);

/* The next filter that may let the event pass, or NULL. `*place` starts at 0. */
struct spur_rule_filter *spur_rules_next_filter(const struct spur_rules *rules,
                                                const struct spur_registered_type *event,
                                                size_t *place);

bool spur_any_pattern_matches(const char *const *patterns, size_t count, const char *name);

/* An event that lacks one of a filter's fields could never pass. NULL is no filter. */
bool spur_has_all_operands(const struct spur_filter *filter,
                           const struct spur_registered_type *event);
