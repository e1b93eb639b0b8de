/* Pairs of events that the user calls spans. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct spur_span_rule {
    const char *begin, *end; /* event names */
    const char *key;         /* the field that both must agree on; NULL pairs them by thread */
};

/* Borrowed by whatever takes them. */
struct spur_span_rules {
    const struct spur_span_rule *items;
    size_t count;
};

/* Cuts "BEGIN,END[,KEY]" up in place. */
bool spur_span_rule_parse(char *text, struct spur_span_rule *rule, struct spur_error *error);
