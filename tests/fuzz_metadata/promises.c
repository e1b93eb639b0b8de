#include "promises.h"

#include "ctf/metadata.h"

#undef NDEBUG
#include <assert.h>
#include <string.h>

/* Resolves locations afresh, by CTF 2's rules alone. */
struct walk {
    const struct spur_stream_class *stream;
    const struct spur_field_class *roots[SPUR_SCOPE_COUNT];
    enum spur_scope scope;
    struct {
        const struct spur_field_class *class;
        size_t current;
    } around[SPUR_METADATA_MAX_DEPTH];
    size_t depth;
};

static bool leads_to_number(const struct spur_field_class *class, const char *const *path,
                            size_t length)
{
    if (class->kind == SPUR_FIELD_OPTIONAL)
        return leads_to_number(class->element, path, length);
    if (class->kind == SPUR_FIELD_VARIANT) {
        for (size_t i = 0; i < class->member_count; i++)
            if (leads_to_number(class->members[i].field_class, path, length))
                return true;
        return false;
    }
    if (!length)
        return class->kind >= SPUR_FIELD_BOOL && class->kind <= SPUR_FIELD_SIGNED;
    const struct spur_member *member = spur_field_class_member(class, *path);
    return member && leads_to_number(member->field_class, path + 1, length - 1);
}

static size_t enclosing_structure(const struct walk *walk, size_t level)
{
    do
        assert(level > 0);
    while (walk->around[--level].class->kind != SPUR_FIELD_STRUCT);
    return level;
}

static bool resolves(const struct walk *walk, const struct spur_location *location)
{
    const char *const *path = location->path, *const *end = path + location->path_length;
    if (location->has_origin && location->origin != walk->scope)
        return location->origin < walk->scope && walk->roots[location->origin] &&
               leads_to_number(walk->roots[location->origin], path, end - path);

    size_t level = location->has_origin ? 0 : enclosing_structure(walk, walk->depth);
    for (; !*path; path++)
        level = enclosing_structure(walk, level);
    for (; level < walk->depth && path < end; level++) {
        const struct spur_field_class *class = walk->around[level].class;
        if (class->kind != SPUR_FIELD_STRUCT)
            continue;
        const struct spur_member *member = spur_field_class_member(class, *path++);
        assert(member && member <= &class->members[walk->around[level].current]);
        if (member < &class->members[walk->around[level].current])
            return leads_to_number(member->field_class, path, end - path);
    }
    return false;
}

static void check_field(struct walk *walk, const struct spur_field_class *class)
{
    bool is_choice = class->kind == SPUR_FIELD_VARIANT || class->kind == SPUR_FIELD_OPTIONAL;
    assert(walk->depth < SPUR_METADATA_MAX_DEPTH);
    assert(class->alignment && !(class->alignment & (class->alignment - 1)));
    assert(class->length <= SPUR_METADATA_MAX_LENGTH);
    if (class->kind <= SPUR_FIELD_FLOAT && class->extent == SPUR_EXTENT_STATIC)
        assert(class->length >= 1 && class->length <= 64);
    if (class->roles & (SPUR_ROLE_TIMESTAMP | SPUR_ROLE_END_TIMESTAMP))
        assert(walk->stream && walk->stream->clock);
    if (is_choice || class->extent == SPUR_EXTENT_DYNAMIC)
        assert(resolves(walk, &class->location));
    assert(class->kind != SPUR_FIELD_VARIANT || class->member_count);

    size_t level = walk->depth++;
    walk->around[level].class = class;
    for (size_t i = 0; i < class->member_count; i++) {
        const struct spur_member *member = &class->members[i];
        assert(is_choice ? member->selector_values.count > 0
                         : spur_field_class_member(class, member->name) == member);
        assert(is_choice || member->field_class->alignment <= class->alignment);
        walk->around[level].current = i;
        check_field(walk, member->field_class);
    }
    if (class->element) {
        assert(is_choice || class->element->alignment <= class->alignment);
        check_field(walk, class->element);
    }
    walk->depth--;
}

static void check_scope(struct walk *walk, enum spur_scope scope,
                        const struct spur_field_class *root)
{
    walk->roots[scope] = root;
    walk->scope = scope;
    if (root) {
        assert(root->kind == SPUR_FIELD_STRUCT);
        check_field(walk, root);
    }
}

static void check_stream(struct walk *walk, const struct spur_stream_class *stream)
{
    walk->stream = stream;
    assert(!stream->clock || stream->clock->offset_cycles < stream->clock->frequency);
    check_scope(walk, SPUR_SCOPE_PACKET_CONTEXT, stream->packet_context);
    check_scope(walk, SPUR_SCOPE_EVENT_HEADER, stream->event_header);
    check_scope(walk, SPUR_SCOPE_COMMON_CONTEXT, stream->common_context);
    for (size_t i = 0; i < stream->event_class_count; i++) {
        check_scope(walk, SPUR_SCOPE_SPECIFIC_CONTEXT, stream->event_classes[i]->specific_context);
        check_scope(walk, SPUR_SCOPE_PAYLOAD, stream->event_classes[i]->payload);
    }
}

void parse_and_check_promises(const void *bytes, size_t size)
{
    struct spur_error error = {""};
    struct spur_trace_class *trace = spur_metadata_parse(bytes, size, &error);
    if (!trace) {
        assert(strstr(error.message, "line ") == error.message ||
               strstr(error.message, "metadata packet at byte ") == error.message);
        assert(!strchr(error.message, '\n'));
        return;
    }
    struct walk walk = {0};
    assert(trace->stream_class_count > 0);
    check_scope(&walk, SPUR_SCOPE_PACKET_HEADER, trace->packet_header);
    for (size_t i = 0; i < trace->stream_class_count; i++)
        check_stream(&walk, trace->stream_classes[i]);
    spur_trace_class_destroy(trace);
}
