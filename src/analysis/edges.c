/* Which types begin and end spans. */
#include "analysis/deciding.h"

#include "base/buffer.h"
#include "read/fxt_origin.h"

/* The first suffix of each is that of a begin. */
static const char *const suffixes[][2] = {
    {"_start", "_end"}, {"_begin", "_end"}, {"_entry", "_exit"}};

static bool has_suffix(struct spur_bytes name, const char *suffix)
{
    size_t size = strlen(suffix);
    return name.size > size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static const struct known_pair {
    const char *begin, *end;
    uint32_t pair;
    enum spur_nesting nesting;
    const char *name, *label, *key;
} known_pairs[] = {
    {"spur:span_begin", "spur:span_end", SPUR_PAIR_SPAN, SPUR_NESTING_LOOSE, NULL, "name"},
    {"spur:async_begin", "spur:async_end", SPUR_PAIR_ASYNC, SPUR_NESTING_KEYED, NULL, "name", "id"},
    {"lttng_ust_cyg_profile:func_entry", "lttng_ust_cyg_profile:func_exit", SPUR_PAIR_FUNCTION,
     SPUR_NESTING_STRICT, "0x", "addr"},
    {"lttng_ust_cyg_profile_fast:func_entry", "lttng_ust_cyg_profile_fast:func_exit",
     SPUR_PAIR_FUNCTION, SPUR_NESTING_STRICT, "0x", "addr"},
    {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit", SPUR_PAIR_NUMBERED_SYSCALL,
     SPUR_NESTING_NEVER, "sys_", "id"},
    {"sys_enter", "sys_exit", SPUR_PAIR_NUMBERED_SYSCALL, SPUR_NESTING_NEVER, "sys_", "id"},
};

static bool decide_known_pair(struct spur_deciding *deciding, const struct spur_event_type *type,
                              const struct known_pair *known)
{
    struct spur_meaning *meaning = &deciding->meanings[type->index];
    bool is_begin = strcmp(meaning->name.data, known->begin) == 0;
    if (!is_begin && strcmp(meaning->name.data, known->end) != 0)
        return false;
    struct spur_edge edge = {known->pair, known->nesting};
    edge.label = (known->name ? spur_integer_field : spur_text_field)(type, known->label);
    edge.key = spur_integer_field(type, known->key);
    if (edge.label && known->name)
        edge.name = spur_bytes_of(known->name);
    bool needs_label = is_begin || known->pair != SPUR_PAIR_FUNCTION;
    /* A Spur trace declares only the events that its programs have. */
    const char *other = is_begin ? known->end : known->begin;
    bool has_other = known->pair <= SPUR_PAIR_ASYNC
                         ? spur_deciding_selects(deciding, other)
                         : spur_deciding_find(deciding, "%s", other) != NULL;
    if ((needs_label && !edge.label) || (known->key && !edge.key) || !has_other)
        return false;
    *(is_begin ? &meaning->begins : &meaning->ends) = edge;
    return true;
}

static void set_syscall(struct spur_deciding *deciding, struct spur_edge *edge, const char *call)
{
    const char *name = call ? spur_arena_format(deciding->arena, "sys_%s", call) : "";
    deciding->failed |= !name;
    if (name)
        *edge =
            (struct spur_edge){SPUR_PAIR_SYSCALL, SPUR_NESTING_NEVER, .name = spur_bytes_of(name)};
}

static bool decide_syscall(struct spur_deciding *deciding, struct spur_meaning *meaning)
{
    static const char *const prefixes[][2] = {
        {"syscall_entry_", "syscall_exit_"},
        {"compat_syscall_entry_", "compat_syscall_exit_"},
        {"syscalls:sys_enter_", "syscalls:sys_exit_"},
    };
    const char *name = meaning->name.data, *call;
    for (size_t i = 0; i < SPUR_COUNT_OF(prefixes); i++)
        for (int side = 0; side < 2; side++)
            if ((call = after(name, prefixes[i][side])) &&
                spur_deciding_find(deciding, "%s%s", prefixes[i][!side], call))
                set_syscall(deciding, side ? &meaning->ends : &meaning->begins, call);

    /* Before version 2.6, LTTng had one event for the end of every call. */
    if (meaning->is_kernel && strcmp(name, "exit_syscall") == 0)
        set_syscall(deciding, &meaning->ends, NULL);
    else if (meaning->is_kernel &&
             ((call = after(name, "sys_")) || (call = after(name, "compat_sys_"))) &&
             spur_deciding_find(deciding, "exit_syscall"))
        set_syscall(deciding, &meaning->begins, call);
    return meaning->begins.pair || meaning->ends.pair;
}

/* The index of the end's type numbers the pair. */
static void decide_by_suffix(struct spur_deciding *deciding, struct spur_meaning *meaning)
{
    struct spur_bytes name = meaning->name;
    for (size_t i = 0; i < SPUR_COUNT_OF(suffixes); i++)
        for (int side = 0; side < 2; side++) {
            if (!has_suffix(name, suffixes[i][side]))
                continue;
            int stem = (int)(name.size - strlen(suffixes[i][side]));
            const struct spur_event_type *end =
                spur_deciding_find(deciding, "%.*s%s", stem, name.data, suffixes[i][1]);
            if (!end || !spur_deciding_find(deciding, "%.*s%s", stem, name.data, suffixes[i][0]))
                continue;
            struct spur_edge edge = {SPUR_PAIR_FIRST_FOUND + end->index, SPUR_NESTING_LOOSE};
            if (!side)
                edge.name = (struct spur_bytes){name.data, stem};
            *(side ? &meaning->ends : &meaning->begins) = edge;
        }
}

static void decide_fxt(struct spur_meaning *meaning)
{
    enum spur_fxt_kind kind = spur_fxt_origin_kind(meaning->origin);
    bool is_begin = kind == SPUR_FXT_DURATION_BEGIN || kind == SPUR_FXT_ASYNC_BEGIN;
    struct spur_edge *edge = is_begin ? &meaning->begins : &meaning->ends;
    if (kind == SPUR_FXT_DURATION_BEGIN || kind == SPUR_FXT_DURATION_END)
        *edge = (struct spur_edge){SPUR_PAIR_FXT, SPUR_NESTING_STRICT};
    else if (kind == SPUR_FXT_ASYNC_BEGIN || kind == SPUR_FXT_ASYNC_END)
        *edge = (struct spur_edge){SPUR_PAIR_FXT_ASYNC, SPUR_NESTING_KEYED};
}

void spur_decide_known_edges(struct spur_deciding *deciding, const struct spur_event_type *type)
{
    struct spur_meaning *meaning = &deciding->meanings[type->index];
    if (meaning->origin)
        decide_fxt(meaning);
    if (meaning->sense != SPUR_SENSE_PLAIN || meaning->is_state)
        return;
    for (size_t i = 0; i < SPUR_COUNT_OF(known_pairs); i++)
        if (decide_known_pair(deciding, type, &known_pairs[i]))
            return;
    if (!decide_syscall(deciding, meaning))
        decide_by_suffix(deciding, meaning);
}

static bool share_an_edge(const struct spur_span_rule *a, const struct spur_span_rule *b)
{
    return strcmp(a->begin, b->begin) == 0 || strcmp(a->end, b->end) == 0;
}

/* Rules with the same begin or the same end are one pair, which has several ways to end or begin.
 */
static bool group_rules(struct spur_span_rules rules, size_t *groups, struct spur_error *error)
{
    for (size_t i = 0; i < rules.count; i++) {
        groups[i] = i;
        for (size_t j = 0; j < i; j++) {
            const struct spur_span_rule *a = &rules.items[j], *b = &rules.items[i];
            if (!share_an_edge(a, b))
                continue;
            if (strcmp(a->key ? a->key : "", b->key ? b->key : "") != 0)
                return spur_error_set(
                    error,
                    "--span %s,%s and --span %s,%s share an event, so they need the same key",
                    a->begin, a->end, b->begin, b->end);
            for (size_t k = 0, joined = groups[j]; k < i; k++)
                if (groups[k] == joined)
                    groups[k] = i;
        }
    }
    return true;
}

static struct spur_bytes name_of_ruled_span(const char *begin)
{
    struct spur_bytes name = spur_bytes_of(begin);
    for (size_t i = 0; i < SPUR_COUNT_OF(suffixes); i++)
        if (has_suffix(name, suffixes[i][0]))
            return (struct spur_bytes){begin, name.size - strlen(suffixes[i][0])};
    return name;
}

static bool apply_rule(struct spur_deciding *deciding, const struct spur_span_rule *rule,
                       uint32_t pair, bool is_begin, struct spur_error *error)
{
    const char *name = is_begin ? rule->begin : rule->end;
    if (!spur_map_get(&deciding->types_by_name, name, strlen(name)))
        return spur_error_set(error, "--span: no event is named '%s'; `spur info` lists the names",
                              name);
    bool has_key = false;
    for (size_t i = 0; i < deciding->reader->type_count; i++) {
        const struct spur_event_type *type = deciding->reader->types[i];
        if (strcmp(spur_event_type_name(type), name) != 0)
            continue;
        struct spur_edge edge = {pair, rule->key ? SPUR_NESTING_KEYED : SPUR_NESTING_LOOSE, true};
        if (rule->key && !(edge.key = spur_event_type_find(type, rule->key)))
            continue;
        has_key = true;
        if (is_begin)
            edge.name = name_of_ruled_span(name);
        *(is_begin ? &deciding->meanings[i].begins : &deciding->meanings[i].ends) = edge;
    }
    return has_key ||
           spur_error_set(error, "--span: the event '%s' has no field '%s'", name, rule->key);
}

bool spur_decide_ruled_edges(struct spur_deciding *deciding, struct spur_span_rules rules,
                             struct spur_error *error)
{
    size_t *groups = SPUR_ARENA_NEW(deciding->arena, size_t, rules.count + 1);
    if (!groups)
        return spur_error_no_memory(error);
    if (!group_rules(rules, groups, error))
        return false;
    for (size_t i = 0; i < rules.count; i++) {
        uint32_t pair = SPUR_PAIR_FIRST_FOUND + deciding->reader->type_count + groups[i];
        if (!apply_rule(deciding, &rules.items[i], pair, true, error) ||
            !apply_rule(deciding, &rules.items[i], pair, false, error))
            return false;
    }
    return true;
}
