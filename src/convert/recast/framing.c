/*
 * Packet headers, packet contexts and event headers. The input's are kept if they can frame any
 * choice of its events and mean the same in both languages. Otherwise plain ones take their place.
 */
#include "convert/recast/recaster.h"

#include "base/buffer.h"

#define WORD(bits, role)                                                                   \
    {                                                                                      \
        SPUR_FIELD_UNSIGNED, .length = (bits), .alignment = 8, .roles = (role), .base = 10 \
    }

static const struct framing_field {
    enum spur_scope scope;
    const char *name;
    struct spur_field_class class;
} framing_fields[] = {
    {SPUR_SCOPE_PACKET_HEADER, "magic", WORD(32, SPUR_ROLE_MAGIC)},
    {SPUR_SCOPE_PACKET_HEADER,
     "uuid",
     {SPUR_FIELD_BLOB, .length = SPUR_UUID_SIZE, .alignment = 8, .roles = SPUR_ROLE_UUID}},
    {SPUR_SCOPE_PACKET_HEADER, "stream_id", WORD(64, SPUR_ROLE_STREAM_CLASS_ID)},
    {SPUR_SCOPE_PACKET_HEADER, "stream_instance_id", WORD(64, SPUR_ROLE_STREAM_ID)},
    {SPUR_SCOPE_PACKET_CONTEXT, "timestamp_begin", WORD(64, SPUR_ROLE_TIMESTAMP)},
    {SPUR_SCOPE_PACKET_CONTEXT, "timestamp_end", WORD(64, SPUR_ROLE_END_TIMESTAMP)},
    {SPUR_SCOPE_PACKET_CONTEXT, "content_size", WORD(64, SPUR_ROLE_CONTENT_SIZE)},
    {SPUR_SCOPE_PACKET_CONTEXT, "packet_size", WORD(64, SPUR_ROLE_PACKET_SIZE)},
    {SPUR_SCOPE_PACKET_CONTEXT, "packet_seq_num", WORD(64, SPUR_ROLE_SEQUENCE_NUMBER)},
    {SPUR_SCOPE_PACKET_CONTEXT, "events_discarded", WORD(64, SPUR_ROLE_DISCARDED)},
    {SPUR_SCOPE_EVENT_HEADER, "id", WORD(64, SPUR_ROLE_EVENT_CLASS_ID)},
    {SPUR_SCOPE_EVENT_HEADER, "timestamp", WORD(64, SPUR_ROLE_TIMESTAMP)},
};

static const struct spur_field_class short_id = WORD(16, SPUR_ROLE_EVENT_CLASS_ID);

enum {
    TIMES = SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP,
    SIZES = SPUR_ROLE_PACKET_SIZE | SPUR_ROLE_CONTENT_SIZE,
};

const char *spur_recast_role_name(enum spur_scope scope, unsigned role)
{
    for (size_t i = 0; i < SPUR_COUNT_OF(framing_fields); i++)
        if (framing_fields[i].scope == scope && framing_fields[i].class.roles == role)
            return framing_fields[i].name;
    return NULL;
}

unsigned spur_recast_role_of(enum spur_scope scope, const char *name)
{
    for (size_t i = 0; i < SPUR_COUNT_OF(framing_fields); i++)
        if (framing_fields[i].scope == scope && strcmp(framing_fields[i].name, name) == 0)
            return framing_fields[i].class.roles;
    return 0;
}

struct survey {
    enum spur_scope scope;
    unsigned roles;
    uint64_t other_fields; /* that hold data */
    bool is_odd;
};

static uint64_t least_bits(enum spur_scope scope, unsigned role)
{
    if (scope == SPUR_SCOPE_PACKET_CONTEXT && role & TIMES)
        return 64;
    return role & SIZES ? 32 : role == SPUR_ROLE_STREAM_ID ? 16 : 1;
}

/* `siblings` has the roles of earlier members, or is NULL for what is no member. */
static void survey_field(struct survey *survey, const struct spur_field_class *field,
                         const char *name, unsigned *siblings, unsigned depth)
{
    enum spur_scope scope = survey->scope;
    unsigned role = field->roles, inner = 0;
    if (role) {
        survey->is_odd |=
            !siblings || *siblings & role || !spur_recast_role_name(scope, role) ||
            (depth > 1 && scope != SPUR_SCOPE_EVENT_HEADER) ||
            (field->extent == SPUR_EXTENT_STATIC ? field->length : 0) < least_bits(scope, role);
        survey->roles |= role;
        *(siblings ? siblings : &inner) |= role;
        return;
    }
    survey->is_odd |=
        name && scope != SPUR_SCOPE_PACKET_CONTEXT && spur_recast_role_of(scope, name);
    survey->other_fields += field->kind < SPUR_FIELD_STRUCT && !field->mapping_count;
    for (size_t i = 0; i < field->member_count; i++)
        survey_field(survey, field->members[i].field_class, field->members[i].name,
                     field->kind == SPUR_FIELD_STRUCT ? &inner : NULL, depth + 1);
    if (field->element)
        survey_field(survey, field->element, NULL, NULL, depth + 1);
}

static struct survey survey_of(enum spur_scope scope, const struct spur_field *root)
{
    struct survey survey = {scope};
    if (root)
        survey_field(&survey, root->field_class, NULL, NULL, 0);
    return survey;
}

/* A structure of the scope's fields that have these roles, and then the members of `rest`. */
static struct spur_field_class *make_plain(struct spur_recaster *recaster, enum spur_scope scope,
                                           unsigned roles, const struct spur_field_class *rest)
{
    size_t more = rest ? rest->member_count : 0, count = 0;
    struct spur_field_class *plain = SPUR_ARENA_NEW(recaster->arena, struct spur_field_class, 1);
    struct spur_member *members =
        SPUR_ARENA_NEW(recaster->arena, struct spur_member, SPUR_ROLE_COUNT + more);
    if (!plain || !members)
        return NULL;
    for (size_t i = 0; i < SPUR_COUNT_OF(framing_fields); i++) {
        const struct framing_field *field = &framing_fields[i];
        if (field->scope != scope || !(field->class.roles & roles))
            continue;
        /* In CTF 2 other fields keep such names. */
        const char *name = field->name;
        while (name && rest && spur_field_class_member(rest, name))
            name = spur_arena_format(recaster->arena, "_%s", name);
        if (!name)
            return NULL;
        members[count++] = (struct spur_member){name, &field->class};
    }
    for (size_t i = 0; i < more; i++)
        members[count++] = rest->members[i];
    *plain = (struct spur_field_class){
        SPUR_FIELD_STRUCT, .alignment = rest && rest->alignment > 8 ? rest->alignment : 8,
        .members = members, .member_count = count};
    recaster->changed_layout = true;
    return plain;
}

/* Keeps a header if it can stay exactly as it is. No reader shows how its fields are named. */
static bool try_header(struct spur_recaster *recaster, const struct spur_field *source,
                       const struct survey *survey, bool *is_kept)
{
    uint64_t unseen[SPUR_CHANGE_COUNT] = {0};
    struct spur_recaster trial = *recaster;
    trial.changes = unseen;
    trial.changed_layout = survey->is_odd;
    if (!survey->is_odd && !spur_recast_scope(&trial, survey->scope, source, true))
        return false;
    *is_kept = !trial.changed_layout;
    recaster->roots[survey->scope] = *is_kept ? trial.roots[survey->scope] : NULL;
    recaster->changes[SPUR_CHANGE_HIDDEN_FIELD] += *is_kept ? 0 : survey->other_fields;
    return true;
}

bool spur_recast_packet_header(struct spur_recaster *recaster, const struct spur_plan *plan,
                               struct spur_trace_class *trace_class)
{
    const enum spur_scope scope = SPUR_SCOPE_PACKET_HEADER;
    struct survey survey = survey_of(scope, plan->packet_header);
    survey.is_odd |= !(survey.roles & SPUR_ROLE_STREAM_CLASS_ID) &&
                     plan->streams[plan->stream_count - 1].stream_class->id;
    bool is_kept;
    if (!try_header(recaster, plan->packet_header, &survey, &is_kept))
        return false;
    trace_class->packet_header =
        is_kept ? spur_recipe_class(recaster->roots[scope])
                : make_plain(recaster, scope,
                             trace_class->has_uuid ? ~0u : ~(unsigned)SPUR_ROLE_UUID, NULL);
    return is_kept || trace_class->packet_header;
}

static bool recast_packet_context(struct spur_recaster *recaster,
                                  const struct spur_stream_plan *plan,
                                  struct spur_stream_class *stream_class)
{
    const enum spur_scope scope = SPUR_SCOPE_PACKET_CONTEXT;
    struct survey survey = survey_of(scope, plan->packet_context);
    unsigned needed = (recaster->only_copies ? 0 : SIZES) | (stream_class->clock ? TIMES : 0);
    bool is_kept = !survey.is_odd && (survey.roles & needed) == needed;
    if (!spur_recast_scope(recaster, scope, plan->packet_context, is_kept))
        return false;
    const struct spur_field_class *own = spur_recipe_class(recaster->roots[scope]);
    stream_class->packet_context =
        is_kept ? own : make_plain(recaster, scope, SIZES | needed | survey.roles, own);
    return is_kept || stream_class->packet_context;
}

/* In CTF 1.8 any field can move the clock, and so give the next event its time. */
static bool moves_clock_in_bodies(const struct spur_stream_plan *plan)
{
    unsigned roles = survey_of(SPUR_SCOPE_COMMON_CONTEXT, plan->common_context).roles;
    for (size_t i = 0; i < plan->type_count; i++)
        roles |= survey_of(SPUR_SCOPE_SPECIFIC_CONTEXT, plan->types[i].specific_context).roles |
                 survey_of(SPUR_SCOPE_PAYLOAD, plan->types[i].payload).roles;
    return roles;
}

static bool recast_event_header(struct spur_recaster *recaster, const struct spur_stream_plan *plan,
                                struct spur_stream_class *stream_class)
{
    const enum spur_scope scope = SPUR_SCOPE_EVENT_HEADER;
    struct survey survey = survey_of(scope, plan->event_header);
    uint64_t last_id = plan->type_count ? plan->types[plan->type_count - 1].event_class->id : 0;
    survey.is_odd |=
        moves_clock_in_bodies(plan) || (last_id && !(survey.roles & SPUR_ROLE_EVENT_CLASS_ID));
    bool is_kept;
    if (!try_header(recaster, plan->event_header, &survey, &is_kept))
        return false;
    stream_class->event_header = spur_recipe_class(recaster->roots[scope]);
    if (is_kept)
        return true;
    struct spur_field_class *plain = make_plain(
        recaster, scope, SPUR_ROLE_EVENT_CLASS_ID | (stream_class->clock ? TIMES : 0), NULL);
    if (plain && last_id <= UINT16_MAX)
        ((struct spur_member *)plain->members)->field_class = &short_id;
    return (stream_class->event_header = plain);
}

bool spur_recast_framing(struct spur_recaster *recaster, const struct spur_stream_plan *plan,
                         struct spur_stream_class *stream_class)
{
    return recast_packet_context(recaster, plan, stream_class) &&
           recast_event_header(recaster, plan, stream_class);
}
