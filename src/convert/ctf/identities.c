/* What makes readers join two traces of the output, and lets them merge two. */
#include "convert/ctf/state.h"

#include "base/buffer.h"

#include <uuid.h>

static const char *text_of_uuid(struct spur_arena *arena, const uuid_t uuid)
{
    char *text = SPUR_ARENA_NEW(arena, char, SPUR_UUID_TEXT_SIZE);
    if (text)
        uuid_unparse_lower(uuid, text);
    return text;
}

bool spur_identities_compare(struct spur_ctf_target *target)
{
    struct spur_map seen = {0};
    bool going = true;
    for (size_t i = 0; going && i < target->reader->trace_count; i++) {
        const struct spur_trace_class *class = target->folders[i].recast.class;
        bool by_uuid = target->ctf_version == 1;
        const void *key = by_uuid ? (const void *)class->uuid : class->identity.uid;
        if (by_uuid ? !class->has_uuid : !key)
            continue;
        size_t size = by_uuid ? SPUR_UUID_SIZE : strlen(key);
        target->folders[i].shares_identity = spur_map_get(&seen, key, size);
        going = spur_map_put(&seen, key, size, class);
    }
    spur_map_release(&seen);
    return going || spur_error_no_memory(target->error);
}

/* Whatever decides which events of which part of a trace the open piece gets. */
static void describe_choice(const struct spur_ctf_target *target, struct spur_buffer *text)
{
    const struct spur_target_options *options = target->options;
    const struct spur_cursor_options *selection = options->selection;
    const uint64_t numbers[] = {target->input_times.begin_ns,
                                target->input_times.end_ns,
                                target->piece.range.begin_ns,
                                target->piece.range.end_ns,
                                target->piece.number,
                                options->piece_bytes,
                                options->carries,
                                selection->flags};
    spur_buffer_append(text, numbers, sizeof numbers);
    for (size_t i = 0; i < selection->pattern_count; i++)
        spur_buffer_format(text, "%s\n", selection->patterns[i]);
    spur_buffer_format(text, "\n%s\n", selection->filter ? selection->filter : "");
}

/*
 * Readers join the streams of folders that have one identity, and take packets with the same times
 * for copies. The new identity follows from the input, so a second run gives the same bytes.
 */
bool spur_identity_renew(struct spur_ctf_target *target, struct spur_folder *folder)
{
    struct spur_trace_class *class = folder->recast.class;
    const char *uid = folder->trace->uid;
    struct spur_buffer seed = {0};
    describe_choice(target, &seed);
    spur_buffer_format(&seed, "%s %zu", uid ? uid : "", folder->trace->index);
    bool has_seed = !seed.failed;
    if (has_seed)
        uuid_generate_sha1(class->uuid, folder->trace->trace_class->uuid, seed.bytes, seed.size);
    spur_buffer_release(&seed);
    return has_seed &&
           (!uid || (class->identity.uid = text_of_uuid(&target->piece.arena, class->uuid)));
}

static bool are_related(const struct spur_clock_class *a, const struct spur_clock_class *b)
{
    if (a->origin_is_epoch || b->origin_is_epoch)
        return a->origin_is_epoch && b->origin_is_epoch;
    const char *first = a->origin.uid ? a->origin.uid : a->identity.uid;
    const char *second = b->origin.uid ? b->origin.uid : b->identity.uid;
    return first && second && strcmp(first, second) == 0;
}

/* What was read together must open together, and so must pieces. */
bool spur_identities_relate_clocks(struct spur_ctf_target *target)
{
    const struct spur_clock_class *first = NULL;
    bool all_are_related = true;
    for (size_t i = 0; i < target->reader->stream_count; i++) {
        const struct spur_clock_class *clock = target->outlets[i].recast->class->clock;
        first = first ? first : clock;
        all_are_related &= !clock || are_related(first, clock);
    }
    bool needs_one_origin = !all_are_related && target->reader->trace_count > 1;
    for (size_t i = 0; i < target->reader->trace_count; i++) {
        struct spur_trace_class *class = target->folders[i].recast.class;
        const char *path = target->folders[i].trace->path;
        uuid_t uuid;
        uuid_generate_sha1(uuid, class->uuid, path, strlen(path));
        for (size_t k = 0; k < class->clock_class_count; k++) {
            struct spur_clock_class *clock = class->clock_classes[k];
            target->shortfalls[SPUR_SHORT_OF_ORIGIN].count +=
                needs_one_origin && !clock->origin_is_epoch;
            clock->origin_is_epoch |= needs_one_origin;
            if (!target->is_split || are_related(clock, clock))
                continue;
            clock->identity.name = clock->identity.name ? clock->identity.name : clock->id;
            if (!(clock->identity.uid = text_of_uuid(&class->arena, uuid)))
                return spur_error_no_memory(target->error);
        }
    }
    return true;
}
