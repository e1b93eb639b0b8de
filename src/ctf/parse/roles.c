/* What fields mean to the decoder: CTF 2 states it, and TSDL implies it by names and clocks. */
#include "ctf/parse/bind.h"

#include <string.h>

static const struct special_name {
    const char *name;
    enum spur_scope scope;
    enum spur_role role;
    bool at_any_depth;
} special_names[] = {
    {"magic", SPUR_SCOPE_PACKET_HEADER, SPUR_ROLE_MAGIC, false},
    {"uuid", SPUR_SCOPE_PACKET_HEADER, SPUR_ROLE_UUID, false},
    {"stream_id", SPUR_SCOPE_PACKET_HEADER, SPUR_ROLE_STREAM_CLASS_ID, true},
    {"stream_instance_id", SPUR_SCOPE_PACKET_HEADER, SPUR_ROLE_STREAM_ID, true},
    {"packet_size", SPUR_SCOPE_PACKET_CONTEXT, SPUR_ROLE_PACKET_SIZE, false},
    {"content_size", SPUR_SCOPE_PACKET_CONTEXT, SPUR_ROLE_CONTENT_SIZE, false},
    {"timestamp_begin", SPUR_SCOPE_PACKET_CONTEXT, SPUR_ROLE_TIMESTAMP, false},
    {"timestamp_end", SPUR_SCOPE_PACKET_CONTEXT, SPUR_ROLE_END_TIMESTAMP, false},
    {"events_discarded", SPUR_SCOPE_PACKET_CONTEXT, SPUR_ROLE_DISCARDED, false},
    {"packet_seq_num", SPUR_SCOPE_PACKET_CONTEXT, SPUR_ROLE_SEQUENCE_NUMBER, false},
    {"id", SPUR_SCOPE_EVENT_HEADER, SPUR_ROLE_EVENT_CLASS_ID, true},
    {"timestamp", SPUR_SCOPE_EVENT_HEADER, SPUR_ROLE_TIMESTAMP, true},
};

static unsigned roles_allowed_in(enum spur_scope scope)
{
    unsigned roles = 0;
    for (size_t i = 0; i < SPUR_COUNT_OF(special_names); i++)
        if (special_names[i].scope == scope)
            roles |= special_names[i].role;
    return roles;
}

static unsigned role_of_name(const struct spur_binder *binder, const char *name)
{
    for (size_t i = 0; name && i < SPUR_COUNT_OF(special_names); i++) {
        const struct special_name *special = &special_names[i];
        if (special->scope == binder->scope && (special->at_any_depth || binder->depth == 1) &&
            strcmp(special->name, name) == 0)
            return special->role;
    }
    return 0;
}

static bool holds_uuid(const struct spur_field_class *class)
{
    const struct spur_field_class *byte = class->element;
    if (class->extent != SPUR_EXTENT_STATIC || class->length != SPUR_UUID_SIZE)
        return false;
    return class->kind == SPUR_FIELD_STRING ||
           (class->kind == SPUR_FIELD_ARRAY && byte->kind == SPUR_FIELD_UNSIGNED &&
            byte->length == 8 && byte->alignment == 8);
}

static void give_named_role(struct spur_binder *binder, const struct spur_draft *draft,
                            const char *name, struct spur_field_class *bound)
{
    unsigned role = role_of_name(binder, name);
    if (!role)
        return;
    if (role == SPUR_ROLE_UUID ? !holds_uuid(bound) : bound->kind != SPUR_FIELD_UNSIGNED) {
        spur_source_note(binder->source, draft->position,
                         "'%s' in the %s is not %s; it is read as an ordinary field", name,
                         spur_scope_titles[binder->scope],
                         role == SPUR_ROLE_UUID ? "16 unsigned bytes" : "an unsigned integer");
    } else if (role != SPUR_ROLE_UUID) {
        bound->roles = role;
    } else if (binder->source->trace->has_uuid) {
        *bound = (struct spur_field_class){
            .kind = SPUR_FIELD_BLOB, .length = SPUR_UUID_SIZE, .alignment = 8, .roles = role};
    }
}

static bool map_to_clock(struct spur_binder *binder, const struct spur_draft *draft,
                         struct spur_field_class *bound)
{
    const char *name = draft->clock_name;
    const struct spur_clock_class *clock = spur_map_get(&binder->clocks, name, strlen(name));
    if (!clock)
        return spur_source_fail(binder->source, draft->position, "there is no clock named '%s'",
                                name);
    if (binder->scope == SPUR_SCOPE_PACKET_HEADER)
        return spur_source_fail(binder->source, draft->position,
                                "a field of the packet header cannot be mapped to a clock");
    if (binder->stream->clock && binder->stream->clock != clock)
        return spur_source_fail(binder->source, draft->position,
                                "one stream cannot use both clocks '%s' and '%s'",
                                binder->stream->clock->id, name);
    binder->stream->clock = clock;
    if (bound->kind == SPUR_FIELD_UNSIGNED && bound->roles != SPUR_ROLE_END_TIMESTAMP)
        bound->roles |= SPUR_ROLE_TIMESTAMP;
    return true;
}

static const char *problem_with_stated_roles(const struct spur_binder *binder, unsigned roles)
{
    if (roles & ~roles_allowed_in(binder->scope))
        return "this field's role is not allowed";
    if ((roles & (SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP)) && !binder->stream->clock)
        return "without 'default-clock-class-id' there can be no timestamp";
    if ((roles & SPUR_ROLE_UUID) && !binder->source->trace->has_uuid)
        return "without 'uuid' in the preamble there can be no UUID";
    return NULL;
}

static bool check_magic(struct spur_binder *binder, const struct spur_draft *draft)
{
    if (draft->class.extent != SPUR_EXTENT_STATIC || draft->class.length != 32)
        return spur_source_fail(binder->source, draft->position,
                                "the magic number must have 32 bits");
    return (binder->depth == 1 && binder->frames[0].current == 0) ||
           spur_source_fail(binder->source, draft->position,
                            "the magic number must be the packet header's first member");
}

bool spur_bind_roles(struct spur_binder *binder, const struct spur_draft *draft, const char *name,
                     struct spur_field_class *bound)
{
    if (spur_binder_reads_tsdl(binder)) {
        give_named_role(binder, draft, name, bound);
        if (draft->clock_name && !map_to_clock(binder, draft, bound))
            return false;
    } else {
        const char *problem = problem_with_stated_roles(binder, bound->roles);
        if (problem)
            return spur_source_fail(binder->source, draft->position, "%s in the %s", problem,
                                    spur_scope_titles[binder->scope]);
    }
    binder->roles |= bound->roles;
    return !(bound->roles & SPUR_ROLE_MAGIC) || check_magic(binder, draft);
}
