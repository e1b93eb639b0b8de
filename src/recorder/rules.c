#include "recorder/rules.h"

#include "filter/pattern.h"
#include "recorder/filter_binding.h"

#include <stdlib.h>

static bool copy_text(struct spur_arena *arena, const char **text)
{
    return !*text || (*text = spur_arena_copy(arena, *text, strlen(*text))) != NULL;
}

static bool copy_rule(struct spur_arena *arena, struct spur_rule *rule)
{
    const char **exclusions = SPUR_ARENA_NEW(arena, const char *, rule->exclusion_count + 1);
    for (size_t i = 0; exclusions && i < rule->exclusion_count; i++) {
        exclusions[i] = rule->exclusions[i];
        if (!copy_text(arena, &exclusions[i]))
            return false;
    }
    rule->exclusions = exclusions;
    return exclusions && copy_text(arena, &rule->pattern) && copy_text(arena, &rule->filter);
}

static struct spur_rule_filter *find_filter(const struct spur_rules *rules, const char *text)
{
    return spur_map_get(&rules->filters_by_text, text, strlen(text));
}

/* Parses only what neither these rules nor the old ones have. */
static struct spur_rule_filter *hold_filter(struct spur_rules *rules, const struct spur_rules *old,
                                            const char *text, struct spur_error *error)
{
    struct spur_rule_filter *filter = find_filter(rules, text);
    if (!filter && !(filter = find_filter(old, text))) {
        struct spur_filter *parsed = spur_filter_parse(text, error);
        if (!parsed)
            return NULL;
        if (!(filter = malloc(sizeof *filter))) {
            spur_filter_destroy(parsed);
            spur_error_no_memory(error);
            return NULL;
        }
        *filter = (struct spur_rule_filter){parsed};
    }
    filter->holders++;
    return filter;
}

static bool compile(struct spur_rules *rules, const struct spur_rules *old,
                    const struct spur_rule *given, size_t count, struct spur_error *error)
{
    rules->items = SPUR_ARENA_NEW(&rules->arena, struct spur_rule, count + 1);
    rules->filters = SPUR_ARENA_NEW(&rules->arena, struct spur_rule_filter *, count + 1);
    if (!rules->items || !rules->filters)
        return spur_error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        const char *text = given[i].filter;
        rules->items[rules->count++] = given[i];
        if (text && !(rules->filters[i] = hold_filter(rules, old, text, error)))
            return false;
        if (!copy_rule(&rules->arena, &rules->items[i]) ||
            (text && !spur_map_put(&rules->filters_by_text, text, strlen(text), rules->filters[i])))
            return spur_error_no_memory(error);
    }
    return true;
}

bool spur_rules_replace(struct spur_rules *rules, const struct spur_rule *given, size_t count,
                        struct spur_error *error)
{
    struct spur_rules next = {0};
    if (!compile(&next, rules, given, count, error)) {
        spur_rules_release(&next);
        return false;
    }
    spur_rules_release(rules);
    *rules = next;
    return true;
}

void spur_rules_release(struct spur_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        struct spur_rule_filter *filter = rules->filters[i];
        if (filter && !--filter->holders) {
            spur_filter_destroy(filter->parsed);
            free(filter);
        }
    }
    spur_map_release(&rules->filters_by_text);
    spur_arena_release(&rules->arena);
    *rules = (struct spur_rules){0};
}

bool spur_any_pattern_matches(const char *const *patterns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (spur_pattern_matches(patterns[i], strlen(patterns[i]), name, strlen(name)))
            return true;
    return false;
}

bool spur_has_all_operands(const struct spur_filter *filter,
                           const struct spur_registered_type *event)
{
    struct spur_filter_hop hops[SPUR_MAX_FILTER_HOPS];
    for (size_t i = 0; filter && i < filter->operand_count; i++)
        if (!spur_bind_operand(&filter->operands[i], event, hops))
            return false;
    return true;
}

static bool names(const struct spur_rule *rule, const struct spur_registered_type *event)
{
    return event->level >= rule->most_severe_level && event->level <= rule->least_severe_level &&
           spur_any_pattern_matches(&rule->pattern, 1, event->name) &&
           !spur_any_pattern_matches(rule->exclusions, rule->exclusion_count, event->name);
}

struct spur_rule_filter *spur_rules_next_filter(const struct spur_rules *rules,
                                                const struct spur_registered_type *event,
                                                size_t *place)
{
    while (*place < rules->count) {
        const size_t index = (*place)++;
        struct spur_rule_filter *filter = rules->filters[index];
        if (filter && names(&rules->items[index], event) &&
            spur_has_all_operands(filter->parsed, event))
            return filter;
    }
    return NULL;
}

enum spur_choice spur_rules_choose(const struct spur_rules *rules,
                                   const struct spur_registered_type *event)
{
    for (size_t i = 0; i < rules->count; i++)
        if (!rules->items[i].filter && names(&rules->items[i], event))
            return SPUR_CHOICE_ALWAYS;
    return spur_rules_next_filter(rules, event, &(size_t){0}) ? SPUR_CHOICE_FILTERED
                                                              : SPUR_CHOICE_NEVER;
}
