#include "daemon/rules.h"

#include "filter/filter.h"

#include <string.h>

#define MOST_PATTERN_BYTES 1024

static bool check_pattern(const char *pattern, struct spur_error *error)
{
    return (*pattern && strlen(pattern) <= MOST_PATTERN_BYTES) ||
           spur_error_set(error, "an event pattern needs 1 to %d bytes", MOST_PATTERN_BYTES);
}

bool spur_rule_check(const struct spur_control_rule *rule, struct spur_error *error)
{
    if (!rule)
        return spur_error_set(error, "the event rule is missing");
    if (rule->pattern && !check_pattern(rule->pattern, error))
        return false;
    for (const char *const *pattern = rule->exclusions; pattern && *pattern; pattern++)
        if (!check_pattern(*pattern, error))
            return false;
    if (rule->level >= SPUR_LOG_LEVEL_COUNT)
        return spur_error_set(error, "log levels are from 0 to %d", SPUR_LOG_LEVEL_COUNT - 1);
    if (!rule->filter)
        return true;
    struct spur_filter *filter = spur_filter_parse(rule->filter, error);
    bool parses = filter != NULL;
    spur_filter_destroy(filter);
    return parses;
}

void spur_rule_complete(struct spur_control_rule *rule)
{
    static const char *const none[] = {NULL};
    if (!rule->pattern)
        rule->pattern = "*";
    if (!rule->exclusions)
        rule->exclusions = none;
    if (rule->level_match == SPUR_LEVELS_ALL)
        rule->level = 0;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool spur_rules_are_equal(const struct spur_control_rule *a, const struct spur_control_rule *b)
{
    if (!same_text(a->pattern, b->pattern) || !same_text(a->filter, b->filter) ||
        a->level_match != b->level_match || a->level != b->level)
        return false;
    size_t i = 0;
    while (a->exclusions[i] && same_text(a->exclusions[i], b->exclusions[i]))
        i++;
    return !a->exclusions[i] && !b->exclusions[i];
}

struct spur_rule spur_rule_for_engine(const struct spur_control_rule *rule)
{
    struct spur_rule converted = {
        .pattern = rule->pattern,
        .exclusions = rule->exclusions,
        .most_severe_level = rule->level_match == SPUR_LEVELS_ONLY ? (int)rule->level : 0,
        .least_severe_level =
            rule->level_match == SPUR_LEVELS_ALL ? SPUR_LOG_LEVEL_COUNT - 1 : (int)rule->level,
        .filter = rule->filter,
    };
    while (rule->exclusions[converted.exclusion_count])
        converted.exclusion_count++;
    return converted;
}
