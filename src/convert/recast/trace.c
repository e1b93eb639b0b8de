/* The trace's own description, its clocks, and its stream and event classes. */
#include "convert/recast/recaster.h"

#include "ctf/generate.h"

#include <uuid.h>

#define NS_PER_SECOND 1000000000

struct work {
    struct spur_recaster recaster;
    struct spur_trace_class *class;
    const struct spur_trace *trace;
    struct spur_error *error;
    struct spur_map clocks; /* by the address of the input's */
};

static void count_details(struct work *work, bool is_left_out)
{
    work->recaster.changes[SPUR_CHANGE_DETAIL] += work->recaster.writes_tsdl && is_left_out;
}

/* For an environment entry or a clock. `taken` must already have those that need no change. */
static const char *plain_name(struct work *work, struct spur_map *taken, const char *name)
{
    if (!work->recaster.writes_tsdl || spur_tsdl_is_plain_name(name))
        return name;
    struct spur_arena *arena = work->recaster.arena;
    const char *plain = spur_name_identifier(arena, "", name);
    if (plain && !spur_tsdl_is_plain_name(plain))
        plain = spur_arena_format(arena, "x_%s", plain);
    return spur_name_unique(arena, taken, plain);
}

static bool recast_environment(struct work *work)
{
    const struct spur_trace_class *given = work->trace->trace_class;
    struct spur_map taken = {0};
    bool going = true;
    for (size_t i = 0; going && i < given->environment_count; i++)
        going = spur_name_unique(work->recaster.arena, &taken, given->environment[i].name);
    for (size_t i = 0; going && i < given->environment_count; i++) {
        struct spur_environment_entry entry = given->environment[i];
        entry.name = plain_name(work, &taken, entry.name);
        work->recaster.changes[SPUR_CHANGE_NAME] += entry.name != given->environment[i].name;
        going = entry.name && spur_trace_class_add_environment(work->class, entry, work->error);
    }
    spur_map_release(&taken);
    return going;
}

/* With the offset in the metadata, no timestamp has to change. */
static void shift_clock(struct work *work, struct spur_clock_class *clock)
{
    int64_t offset_ns = work->trace->clock_offset_ns;
    int64_t ns = (offset_ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
    uint64_t frequency = clock->frequency, billionths = frequency % NS_PER_SECOND * (uint64_t)ns;
    uint64_t cycles =
        frequency / NS_PER_SECOND * (uint64_t)ns + (billionths + NS_PER_SECOND / 2) / NS_PER_SECOND;
    bool wraps = cycles >= frequency - clock->offset_cycles;
    clock->offset_seconds += offset_ns / NS_PER_SECOND - (offset_ns % NS_PER_SECOND < 0) + wraps;
    clock->offset_cycles += cycles - (wraps ? frequency : 0);
    work->recaster.changes[SPUR_CHANGE_OFFSET] +=
        frequency < NS_PER_SECOND && billionths % NS_PER_SECOND;
}

/* TSDL relates clocks by UUID alone, so any other identity is turned into one. */
static bool identify_clock(struct work *work, struct spur_clock_class *clock)
{
    const char *uid = clock->origin.uid ? clock->origin.uid : clock->identity.uid;
    const char *name = clock->identity.name;
    uuid_t uuid;
    count_details(work, clock->has_accuracy || clock->origin.name ||
                            (name && strcmp(name, clock->id) != 0));
    clock->identity.uid = uid;
    if (!uid || uuid_parse(uid, uuid) == 0)
        return true;
    char *text = SPUR_ARENA_NEW(work->recaster.arena, char, SPUR_UUID_TEXT_SIZE);
    uuid_generate_sha1(uuid, (uuid_t){0}, uid, strlen(uid));
    if (text)
        uuid_unparse_lower(uuid, text);
    return (clock->identity.uid = text);
}

static bool recast_clocks(struct work *work)
{
    const struct spur_trace_class *given = work->trace->trace_class;
    struct spur_map taken = {0};
    bool going = true;
    for (size_t i = 0; going && i < given->clock_class_count; i++)
        going = spur_name_unique(work->recaster.arena, &taken, given->clock_classes[i]->id);
    for (size_t i = 0; going && i < given->clock_class_count; i++) {
        const struct spur_clock_class *source = given->clock_classes[i];
        struct spur_clock_class *clock = spur_trace_class_add_clock(work->class, work->error);
        going = clock && spur_map_put(&work->clocks, (const void *)&source, sizeof(void *), clock);
        if (!going)
            break;
        *clock = *source;
        shift_clock(work, clock);
        going = (clock->id = plain_name(work, &taken, clock->id)) &&
                (!work->recaster.writes_tsdl || identify_clock(work, clock));
    }
    spur_map_release(&taken);
    return going;
}

static bool needs_only_bytes(const struct spur_field_class *field)
{
    for (size_t i = 0; field && i < field->member_count; i++)
        if (!needs_only_bytes(field->members[i].field_class))
            return false;
    return !field || (field->alignment <= 8 && needs_only_bytes(field->element));
}

/* A body's place in memory tells its bit within a byte, but no more of its place in the packet. */
static const struct spur_step *last_step_if_movable(const struct spur_event_type *type)
{
    const struct spur_event_class *class = type->event_class;
    const struct spur_step *step = type->program;
    while (step->action != SPUR_ACTION_END)
        step++;
    return needs_only_bytes(class->stream_class->common_context) &&
                   needs_only_bytes(class->specific_context) && needs_only_bytes(class->payload)
               ? step
               : NULL;
}

/* Whether it has a length or tag in TSDL, where wide text gets a NUL instead. */
static bool depends_on_a_field(const struct spur_field_class *field)
{
    for (size_t i = 0; field && i < field->member_count; i++)
        if (depends_on_a_field(field->members[i].field_class))
            return true;
    return field && ((field->location.path_length && !spur_is_wide_text(field)) ||
                     depends_on_a_field(field->element));
}

/* As the payload's first member it has its values in the same order. */
static bool move_context(struct spur_recaster *recaster, struct spur_event_class *class)
{
    const struct spur_field_class *given = class->payload, *context = class->specific_context;
    size_t count = given ? given->member_count : 0;
    struct spur_field_class *payload = SPUR_ARENA_NEW(recaster->arena, struct spur_field_class, 1);
    struct spur_member *members = SPUR_ARENA_NEW(recaster->arena, struct spur_member, count + 1);
    const char *name = "context";
    while (name && given && spur_field_class_member(given, name))
        name = spur_arena_format(recaster->arena, "%s_", name);
    if (!payload || !members || !name)
        return false;
    members[0] = (struct spur_member){name, context};
    for (size_t i = 0; i < count; i++)
        members[i + 1] = given->members[i];
    const struct spur_field_class *widest =
        given && given->alignment > context->alignment ? given : context;
    *payload = (struct spur_field_class){SPUR_FIELD_STRUCT, .alignment = widest->alignment,
                                         .members = members, .member_count = count + 1};
    class->payload = payload;
    class->specific_context = NULL;
    spur_recast_change_layout(recaster, SPUR_CHANGE_CONTEXT);
    return true;
}

static bool recast_type(struct work *work, const struct spur_event_type *type,
                        struct spur_stream_class *stream_class, struct spur_recast_type *recast)
{
    struct spur_recaster *recaster = &work->recaster;
    const struct spur_event_class *given = type->event_class;
    struct spur_event_class *class =
        spur_trace_class_add_event(work->class, stream_class, given->id, work->error);
    /* Babeltrace crashes on a length or tag that is used in TSDL's `event.context`. */
    recaster->moves_context = recaster->writes_tsdl && depends_on_a_field(given->specific_context);
    if (!class ||
        !spur_recast_scope(recaster, SPUR_SCOPE_SPECIFIC_CONTEXT, type->specific_context, false) ||
        !spur_recast_scope(recaster, SPUR_SCOPE_PAYLOAD, type->payload, false))
        return false;
    *class = *given;
    class->stream_class = stream_class;
    class->specific_context = spur_recipe_class(recaster->roots[SPUR_SCOPE_SPECIFIC_CONTEXT]);
    class->payload = spur_recipe_class(recaster->roots[SPUR_SCOPE_PAYLOAD]);
    if (recaster->moves_context && !move_context(recaster, class))
        return false;
    count_details(work, given->identity.name_space || given->identity.uid);
    recast->class = class;
    memcpy((void *)recast->scopes, (const void *)&recaster->roots[SPUR_SCOPE_COMMON_CONTEXT],
           sizeof recast->scopes);
    recast->last_step = recaster->changed_layout ? NULL : last_step_if_movable(type);
    return true;
}

/* `changed_layout` is that of the packet header on entry. */
static bool recast_stream(struct work *work, const struct spur_stream_plan *plan,
                          struct spur_recast_stream *recast)
{
    struct spur_recaster *recaster = &work->recaster;
    const struct spur_stream_class *given = plan->stream_class;
    struct spur_stream_class *class =
        spur_trace_class_add_stream(work->class, given->id, work->error);
    recast->types = SPUR_ARENA_NEW(recaster->arena, struct spur_recast_type, plan->type_count);
    if (!class || !recast->types)
        return false;
    class->identity = given->identity;
    class->clock = spur_map_get(&work->clocks, (const void *)&given->clock, sizeof(void *));
    count_details(work, given->identity.name_space || given->identity.name || given->identity.uid);
    if (!spur_recast_framing(recaster, plan, class))
        return false;
    recast->class = class;
    memcpy((void *)recast->scopes, (const void *)recaster->roots, sizeof recast->scopes);
    recast->keeps_layout = !recaster->changed_layout && work->trace->format == SPUR_TRACE_CTF;

    recaster->changed_layout = false;
    if (!spur_recast_scope(recaster, SPUR_SCOPE_COMMON_CONTEXT, plan->common_context, false))
        return false;
    class->common_context = spur_recipe_class(recaster->roots[SPUR_SCOPE_COMMON_CONTEXT]);
    const bool context_changed = recaster->changed_layout;
    for (size_t i = 0; i < plan->type_count; i++) {
        recaster->changed_layout = context_changed;
        if (!recast_type(work, &plan->types[i], class, &recast->types[i]))
            return false;
        recast->keeps_layout &= !recaster->changed_layout;
    }
    if (!recaster->only_copies)
        return true;
    /* The writer would refuse some event headers, and has no need of one. */
    const struct spur_stream_class bare = {class->id, .clock = class->clock,
                                           .packet_context = class->packet_context};
    return (recast->class = spur_arena_copy(recaster->arena, &bare, sizeof bare));
}

static void identify_trace(struct work *work)
{
    const struct spur_trace_class *given = work->trace->trace_class;
    struct spur_trace_class *class = work->class;
    class->has_uuid = given->has_uuid;
    memcpy(class->uuid, given->uuid, SPUR_UUID_SIZE);
    class->identity = given->identity;
    count_details(work, given->identity.name && *given->identity.name);
    /* As LTTng writes it. CTF 2 joins the folders of a trace by this, and not by the UUID. */
    if (given->ctf_version == 1 && work->trace->uid)
        class->identity = (struct spur_identity){work->trace->name_space, "", work->trace->uid};
}

static bool recast_all(struct work *work, struct spur_recast *recast)
{
    const struct spur_plan *plan = work->trace->plan;
    identify_trace(work);
    recast->streams =
        SPUR_ARENA_NEW(work->recaster.arena, struct spur_recast_stream, plan->stream_count);
    if (!recast->streams || !recast_environment(work) || !recast_clocks(work) ||
        !spur_recast_packet_header(&work->recaster, plan, work->class))
        return false;
    const bool header_changed = work->recaster.changed_layout;
    for (size_t i = 0; i < plan->stream_count; i++) {
        work->recaster.changed_layout = header_changed;
        if (!recast_stream(work, &plan->streams[i], &recast->streams[i]))
            return false;
    }
    return true;
}

bool spur_recast_trace(struct spur_recast *recast, const struct spur_trace *trace, int ctf_version,
                       bool only_copies, struct spur_error *error)
{
    *recast = (struct spur_recast){spur_trace_class_create()};
    if (!recast->class)
        return spur_error_no_memory(error);
    recast->class->ctf_version = ctf_version;
    struct work work = {{&recast->class->arena, recast->changes, ctf_version == 1, only_copies},
                        recast->class,
                        trace,
                        error};
    bool done = recast_all(&work, recast);
    spur_map_release(&work.clocks);
    return done || spur_error_no_memory(error);
}
