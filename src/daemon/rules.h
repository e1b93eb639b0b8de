/* Event rules, which channels and triggers both have. */
#pragma once

#include "daemon/state.h"

/* Refuses NULL. */
bool spur_rule_check(const struct spur_control_rule *rule, struct spur_error *error);

/* Fills in the defaults, so that rules which mean the same are equal. */
void spur_rule_complete(struct spur_control_rule *rule);

/* Of complete rules. Whether they are enabled does not count. */
bool spur_rules_are_equal(const struct spur_control_rule *a, const struct spur_control_rule *b);

/* Borrows from the complete rule. */
struct spur_rule spur_rule_for_engine(const struct spur_control_rule *rule);
