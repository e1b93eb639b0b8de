#include "analysis/hosts.h"

#include <string.h>

struct host {
    const char *name, *boot; /* either may be NULL */
    struct spur_time_range range;
};

static struct host host_of(const struct spur_trace *trace)
{
    const struct spur_trace_class *trace_class = trace->trace_class;
    const char *name = spur_trace_environment_text(trace, "hostname");
    /* LTTng and Spur name their clock after the boot. perf makes a name up. */
    const char *boot =
        name && trace_class->clock_class_count ? trace_class->clock_classes[0]->identity.uid : NULL;
    return (struct host){
        name ? name : spur_trace_environment_text(trace, "host"), boot, {INT64_MAX, INT64_MIN}};
}

static void widen(struct spur_time_range *range, struct spur_time_range more)
{
    if (more.begin_ns < range->begin_ns)
        range->begin_ns = more.begin_ns;
    if (more.end_ns > range->end_ns)
        range->end_ns = more.end_ns;
}

/* Between two recordings that do not overlap, an id may have gone to another process. */
static bool are_one(const struct host *a, const struct host *b)
{
    return a->range.begin_ns <= b->range.end_ns && b->range.begin_ns <= a->range.end_ns &&
           a->name && b->name && strcmp(a->name, b->name) == 0 &&
           (!a->boot || !b->boot || strcmp(a->boot, b->boot) == 0);
}

bool spur_hosts_init(struct spur_hosts *hosts, const struct spur_reader *reader)
{
    struct host *all = SPUR_ARENA_NEW(&hosts->arena, struct host, reader->trace_count + 1);
    hosts->by_trace = SPUR_ARENA_NEW(&hosts->arena, uint32_t, reader->trace_count + 1);
    if (!all || !hosts->by_trace)
        return false;
    for (size_t i = 0; i < reader->trace_count; i++)
        all[i] = host_of(reader->traces[i]);
    struct spur_time_range range;
    for (size_t i = 0; i < reader->stream_count; i++)
        if (spur_stream_time_range(reader->streams[i], &range))
            widen(&all[reader->streams[i]->trace->index].range, range);

    /* A host has the index of its first trace. A long trace joins all the short ones within it. */
    uint32_t *by_trace = hosts->by_trace;
    for (uint32_t i = 0; i < reader->trace_count; i++) {
        by_trace[i] = i;
        for (uint32_t j = 0; j < i; j++) {
            if (by_trace[j] != j || !are_one(&all[j], &all[by_trace[i]]))
                continue;
            uint32_t first = by_trace[i] < j ? by_trace[i] : j, second = by_trace[i] + j - first;
            widen(&all[first].range, all[second].range);
            by_trace[i] = by_trace[second] = first;
        }
    }
    for (size_t i = 0; i < reader->trace_count; i++)
        by_trace[i] = by_trace[by_trace[i]];
    return true;
}

void spur_hosts_release(struct spur_hosts *hosts)
{
    spur_map_release(&hosts->owners);
    spur_map_release(&hosts->shown_ids);
    spur_arena_release(&hosts->arena);
}

static bool claim(struct spur_hosts *hosts, enum spur_id_kind kind, uint64_t id)
{
    const uint32_t key[] = {kind, kind == SPUR_ID_CPU ? (uint16_t)id : (uint32_t)id};
    if (spur_map_get(&hosts->owners, key, sizeof key))
        return false;
    hosts->failed |= !spur_map_put(&hosts->owners, key, sizeof key, hosts);
    return true;
}

uint64_t spur_hosts_fresh_id(struct spur_hosts *hosts, enum spur_id_kind kind)
{
    /* Above Linux's ids, and above the CPUs of nearly any machine. */
    const uint64_t first = kind == SPUR_ID_CPU ? 1000 : 1000000000;
    for (;;) {
        uint64_t id = first + hosts->fresh_counts[kind]++;
        if (claim(hosts, kind, id) || (kind == SPUR_ID_CPU && id > UINT16_MAX))
            return id;
    }
}

uint64_t spur_hosts_show_id(struct spur_hosts *hosts, enum spur_id_kind kind, uint32_t host,
                            uint64_t id)
{
    const uint64_t key[] = {(uint64_t)host << 32 | kind, id};
    const uint64_t *known = spur_map_get(&hosts->shown_ids, key, sizeof key);
    if (known)
        return *known;
    /* Viewers take task 0 for "none", whichever host it is from. */
    uint64_t shown = claim(hosts, kind, id) || (kind == SPUR_ID_TASK && !id)
                         ? id
                         : spur_hosts_fresh_id(hosts, kind);
    known = spur_arena_copy(&hosts->arena, &shown, sizeof shown);
    hosts->failed |= !known || !spur_map_put(&hosts->shown_ids, key, sizeof key, known);
    return shown;
}
