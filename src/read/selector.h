/* Name patterns and a filter, bound once to each of a reader's event types. */
#pragma once

#include "filter/filter.h"
#include "read/event.h"

struct spur_selector {
    struct spur_arena arena;
    struct spur_filter *filter; /* NULL when there is none */
    /* By type index: NULL if none of its events is wanted, else a binding for each operand. */
    const struct spur_binding **bindings;
    const char **notices; /* about patterns and fields that nothing has */
    size_t notice_count;
};

/* The caller releases the zeroed selector whether or not this succeeds. */
bool spur_selector_init(struct spur_selector *selector, const struct spur_reader *reader,
                        const struct spur_cursor_options *options, struct spur_error *error);
void spur_selector_release(struct spur_selector *selector);

bool spur_selector_run_filter(const struct spur_selector *selector, const struct spur_event *event);

SPUR_INLINE bool spur_selector_accepts(const struct spur_selector *selector,
                                       const struct spur_event *event)
{
    return selector->bindings[event->type->index] &&
           (!selector->filter || spur_selector_run_filter(selector, event));
}
