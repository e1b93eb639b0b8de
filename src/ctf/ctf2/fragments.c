#include "ctf/ctf2/fragments.h"

#include "ctf/ctf2/field_classes.h"
#include "ctf/parse/bind.h"

#include <inttypes.h>
#include <string.h>

/* A structure takes three levels of JSON; the rest leaves room for attributes. */
#define MAX_JSON_DEPTH (4 * SPUR_METADATA_MAX_DEPTH)

struct document {
    struct spur_binder binder;
    struct spur_map aliases;
    struct spur_map streams; /* by id */
    bool has_preamble, has_trace_class;
    unsigned header_roles;
};

/* What a stream class's events need when they are bound. */
struct stream {
    struct spur_stream_class *class;
    const struct spur_draft *roots[SPUR_SCOPE_COUNT];
    unsigned roles;
};

static size_t position_of(const struct spur_json_object *object)
{
    return spur_json_position(object->json, NULL);
}

static bool read_identity(struct spur_json_object *object, enum spur_need need,
                          struct spur_identity *identity)
{
    return spur_json_get_text(object, "namespace", SPUR_OPTIONAL, &identity->name_space) &&
           spur_json_get_text(object, "name", need, &identity->name) &&
           spur_json_get_text(object, "uid", need, &identity->uid);
}

static bool read_scope(struct document *document, struct spur_json_object *object, const char *name,
                       enum spur_scope scope, const struct spur_field_class **bound)
{
    const struct spur_draft *draft = NULL;
    return spur_ctf2_get_field_class(object, name, SPUR_OPTIONAL, &document->aliases, &draft) &&
           spur_bind_scope(&document->binder, scope, draft, bound);
}

static bool read_uuid(struct spur_source *source, json_object *bytes)
{
    bool is_sound = json_object_array_length(bytes) == SPUR_UUID_SIZE;
    for (size_t i = 0; is_sound && i < SPUR_UUID_SIZE; i++) {
        json_object *byte = json_object_array_get_idx(bytes, i);
        is_sound = json_object_is_type(byte, json_type_int) && spur_json_integer(byte) >= 0 &&
                   spur_json_integer(byte) <= UINT8_MAX;
        source->trace->uuid[i] = is_sound ? (uint8_t)spur_json_integer(byte) : 0;
    }
    source->trace->has_uuid = true;
    return is_sound || spur_source_fail(source, spur_json_position(bytes, NULL),
                                        "'uuid' must be 16 integers from 0 to 255");
}

static bool read_preamble(struct document *document, struct spur_json_object *object)
{
    if (document->has_preamble)
        return spur_source_fail(object->source, position_of(object), "there is a preamble already");
    document->has_preamble = true;
    uint64_t version = 0;
    json_object *uuid = NULL;
    if (!spur_json_get_unsigned(object, "version", SPUR_REQUIRED, &version))
        return false;
    if (version != 2)
        return spur_source_fail(object->source, spur_json_position_of(object, "version"),
                                "'version' must be 2");
    return spur_json_get(object, "uuid", SPUR_OPTIONAL, json_type_array, &uuid) &&
           (!uuid || read_uuid(object->source, uuid));
}

static bool read_alias(struct document *document, struct spur_json_object *object)
{
    const char *name = "";
    const struct spur_draft *draft = NULL;
    if (!spur_json_get_text(object, "name", SPUR_REQUIRED, &name) ||
        !spur_ctf2_get_field_class(object, "field-class", SPUR_REQUIRED, &document->aliases,
                                   &draft))
        return false;
    if (spur_map_get(&document->aliases, name, strlen(name)))
        return spur_source_fail(object->source, spur_json_position_of(object, "name"),
                                "the alias '%s' is already defined", name);
    return spur_map_put(&document->aliases, name, strlen(name), draft) ||
           spur_error_no_memory(object->source->error);
}

static bool read_environment_entry(struct spur_source *source, json_object *environment,
                                   const char *name, json_object *value)
{
    bool is_integer = json_object_is_type(value, json_type_int);
    if (!is_integer && !json_object_is_type(value, json_type_string))
        return spur_source_fail(source, spur_json_position(value, environment),
                                "'%s' must be a string or an integer", name);
    struct spur_environment_entry entry = {.name = spur_source_copy(source, name, strlen(name))};
    if (is_integer && spur_json_integer(value) <= INT64_MAX) {
        entry.number = json_object_get_int64(value);
    } else {
        /* The model's numbers are signed, so a larger one stays exact as text. */
        entry.text = is_integer ? spur_arena_format(&source->trace->arena, "%" PRIu64,
                                                    json_object_get_uint64(value))
                                : spur_json_copy_text(source, value);
        if (!entry.text)
            return spur_error_no_memory(source->error);
    }
    return entry.name && spur_trace_class_add_environment(source->trace, entry, source->error);
}

static bool read_trace_class(struct document *document, struct spur_json_object *object)
{
    struct spur_source *source = object->source;
    if (document->has_trace_class || source->trace->stream_class_count)
        return spur_source_fail(source, position_of(object),
                                "a trace class comes once, before every data stream class");
    document->has_trace_class = true;

    json_object *environment = NULL;
    if (!read_identity(object, SPUR_OPTIONAL, &source->trace->identity) ||
        !spur_json_get(object, "environment", SPUR_OPTIONAL, json_type_object, &environment))
        return false;
    struct lh_entry *entry = environment ? json_object_get_object(environment)->head : NULL;
    for (; entry; entry = entry->next)
        if (!read_environment_entry(source, environment, lh_entry_k(entry), lh_entry_v(entry)))
            return false;
    bool done = read_scope(document, object, "packet-header-field-class", SPUR_SCOPE_PACKET_HEADER,
                           &source->trace->packet_header);
    document->header_roles = document->binder.roles;
    return done;
}

static bool read_clock_origin(struct spur_json_object *object, struct spur_clock_class *clock)
{
    static const char *const names[] = {"unix-epoch", NULL};
    struct spur_json_object origin = {.source = object->source};
    if (!spur_json_get(object, "origin", SPUR_OPTIONAL, json_type_null, &origin.json))
        return false;
    if (json_object_is_type(origin.json, json_type_object))
        return read_identity(&origin, SPUR_REQUIRED, &clock->origin) && spur_json_finish(&origin);
    clock->origin_is_epoch = origin.json != NULL;
    int index;
    return !origin.json ||
           spur_json_choose(object->source, origin.json, NULL, "origin", names, &index);
}

static bool read_clock_offset(struct spur_json_object *object, struct spur_clock_class *clock)
{
    struct spur_json_object offset = {.source = object->source};
    json_object *given_seconds = NULL;
    if (!spur_json_get(object, "offset-from-origin", SPUR_OPTIONAL, json_type_object, &offset.json))
        return false;
    if (!offset.json)
        return true;
    if (!spur_json_get(&offset, "seconds", SPUR_OPTIONAL, json_type_int, &given_seconds) ||
        !spur_json_get_unsigned(&offset, "cycles", SPUR_OPTIONAL, &clock->offset_cycles) ||
        !spur_json_finish(&offset))
        return false;

    __int128 seconds = given_seconds ? spur_json_integer(given_seconds) : 0;
    if (clock->offset_cycles >= clock->frequency)
        spur_source_note(object->source, spur_json_position_of(&offset, "cycles"),
                         "'cycles' should be below the frequency; whole seconds are carried over");
    seconds += clock->offset_cycles / clock->frequency;
    clock->offset_cycles %= clock->frequency;
    clock->offset_seconds = (int64_t)seconds;
    return spur_check_clock_offset(object->source, position_of(&offset), seconds);
}

static bool read_clock_class(struct document *document, struct spur_json_object *object)
{
    struct spur_source *source = object->source;
    struct spur_clock_class *clock = spur_trace_class_add_clock(source->trace, source->error);
    if (!clock || !spur_json_get_text(object, "id", SPUR_REQUIRED, &clock->id) ||
        !spur_json_get_unsigned(object, "frequency", SPUR_REQUIRED, &clock->frequency))
        return false;
    if (clock->frequency == 0)
        return spur_source_fail(source, spur_json_position_of(object, "frequency"),
                                "'frequency' must be at least 1");
    clock->has_precision = json_object_object_get_ex(object->json, "precision", NULL);
    clock->has_accuracy = json_object_object_get_ex(object->json, "accuracy", NULL);
    return read_identity(object, SPUR_OPTIONAL, &clock->identity) &&
           spur_json_get_text(object, "description", SPUR_OPTIONAL, &clock->description) &&
           spur_json_get_unsigned(object, "precision", SPUR_OPTIONAL, &clock->precision) &&
           spur_json_get_unsigned(object, "accuracy", SPUR_OPTIONAL, &clock->accuracy) &&
           read_clock_origin(object, clock) && read_clock_offset(object, clock) &&
           spur_binder_add_clock(&document->binder, spur_json_position_of(object, "id"), clock);
}

static bool read_default_clock(struct document *document, struct spur_json_object *object,
                               struct spur_stream_class *class)
{
    static const char name[] = "default-clock-class-id";
    const char *id = NULL;
    if (!spur_json_get_text(object, name, SPUR_OPTIONAL, &id))
        return false;
    class->clock = id ? spur_map_get(&document->binder.clocks, id, strlen(id)) : NULL;
    return !id || class->clock ||
           spur_source_fail(object->source, spur_json_position_of(object, name),
                            "no clock class '%s' comes before this", id);
}

static bool read_stream_class(struct document *document, struct spur_json_object *object)
{
    struct spur_source *source = object->source;
    struct spur_binder *binder = &document->binder;
    struct stream *stream = SPUR_SOURCE_NEW(source, struct stream, 1);
    uint64_t id = 0;
    if (!stream || !spur_json_get_unsigned(object, "id", SPUR_OPTIONAL, &id))
        return false;
    struct spur_stream_class *class = spur_trace_class_add_stream(source->trace, id, source->error);
    if (!class)
        return spur_source_place_error(source, spur_json_position_of(object, "id"));
    if (source->trace->stream_class_count > 1 &&
        !(document->header_roles & SPUR_ROLE_STREAM_CLASS_ID))
        return spur_source_fail(source, position_of(object),
                                "there are several data stream classes, but no field has the "
                                "role 'data-stream-class-id'");

    binder->stream = stream->class = class;
    binder->roles = 0;
    if (!read_identity(object, SPUR_OPTIONAL, &class->identity) ||
        !read_default_clock(document, object, class) ||
        !read_scope(document, object, "packet-context-field-class", SPUR_SCOPE_PACKET_CONTEXT,
                    &class->packet_context) ||
        !read_scope(document, object, "event-record-header-field-class", SPUR_SCOPE_EVENT_HEADER,
                    &class->event_header) ||
        !read_scope(document, object, "event-record-common-context-field-class",
                    SPUR_SCOPE_COMMON_CONTEXT, &class->common_context))
        return false;
    stream->roles = binder->roles;
    memcpy((void *)stream->roots, (const void *)binder->roots, sizeof stream->roots);
    return spur_map_put(&document->streams, &id, sizeof id, stream) ||
           spur_error_no_memory(source->error);
}

/* A string attribute in Babeltrace's namespace or, failing that, in LTTng's. */
static json_object *known_attribute(const struct spur_json_object *object, const char *name)
{
    static const char *const spaces[] = {"babeltrace.org,2020", "lttng.org,2009"};
    json_object *attributes = json_object_object_get(object->json, "attributes");
    for (size_t i = 0; i < SPUR_COUNT_OF(spaces); i++) {
        json_object *value =
            json_object_object_get(json_object_object_get(attributes, spaces[i]), name);
        if (json_object_is_type(value, json_type_string))
            return value;
    }
    return NULL;
}

static bool read_event_attributes(const struct spur_json_object *object,
                                  struct spur_event_class *event)
{
    json_object *level = known_attribute(object, "log-level");
    for (int i = 0; level && i < SPUR_LOG_LEVEL_COUNT; i++)
        if (strcmp(spur_log_level_ctf2_names[i], json_object_get_string(level)) == 0)
            event->log_level = i;
    json_object *uri = known_attribute(object, "emf-uri");
    event->emf_uri = uri ? spur_json_copy_text(object->source, uri) : NULL;
    return !uri || event->emf_uri;
}

static bool read_event_class(struct document *document, struct spur_json_object *object)
{
    static const char stream_name[] = "data-stream-class-id";
    struct spur_source *source = object->source;
    uint64_t id = 0, stream_id = 0;
    if (!spur_json_get_unsigned(object, "id", SPUR_OPTIONAL, &id) ||
        !spur_json_get_unsigned(object, stream_name, SPUR_OPTIONAL, &stream_id))
        return false;
    const struct stream *stream = spur_map_get(&document->streams, &stream_id, sizeof stream_id);
    if (!stream)
        return spur_source_fail(source, spur_json_position_of(object, stream_name),
                                "no data stream class %" PRIu64 " comes before this", stream_id);
    struct spur_event_class *event =
        spur_trace_class_add_event(source->trace, stream->class, id, source->error);
    if (!event)
        return spur_source_place_error(source, spur_json_position_of(object, "id"));
    if (stream->class->event_class_count > 1 && !(stream->roles & SPUR_ROLE_EVENT_CLASS_ID))
        return spur_source_fail(source, position_of(object),
                                "there are several event record classes, but no field has the "
                                "role 'event-record-class-id'");

    document->binder.stream = stream->class;
    memcpy((void *)document->binder.roots, (const void *)stream->roots, sizeof stream->roots);
    return read_identity(object, SPUR_OPTIONAL, &event->identity) &&
           read_event_attributes(object, event) &&
           read_scope(document, object, "specific-context-field-class", SPUR_SCOPE_SPECIFIC_CONTEXT,
                      &event->specific_context) &&
           read_scope(document, object, "payload-field-class", SPUR_SCOPE_PAYLOAD, &event->payload);
}

static bool read_fragment(struct document *document, struct spur_json_object *object)
{
    static const char *const types[] = {"preamble",    "field-class-alias", "trace-class",
                                        "clock-class", "data-stream-class", "event-record-class",
                                        NULL};
    static bool (*const readers[])(struct document *, struct spur_json_object *) = {
        read_preamble,    read_alias,        read_trace_class,
        read_clock_class, read_stream_class, read_event_class};
    int type = 0;
    if (!spur_json_get_choice(object, "type", SPUR_REQUIRED, types, &type))
        return false;
    if (!document->has_preamble && readers[type] != read_preamble)
        return spur_source_fail(object->source, position_of(object),
                                "the first fragment must be the preamble");
    return readers[type](document, object) && spur_json_finish_extensible(object);
}

static bool read_fragments(struct document *document, json_tokener *tokener)
{
    struct spur_source *source = document->binder.source;
    bool is_separated = false;
    for (size_t start = 0; start < source->size; start++) {
        is_separated |= source->text[start] == SPUR_CTF2_SEPARATOR;
        if (strchr("\x1E \t\r\n", source->text[start]))
            continue;
        if (!is_separated)
            return spur_source_fail(source, start, "each fragment must follow the byte 0x1E");

        const char *next = memchr(source->text + start, SPUR_CTF2_SEPARATOR, source->size - start);
        size_t end = next ? (size_t)(next - source->text) : source->size;
        struct spur_json_object object = {source, spur_json_parse(source, tokener, start, end)};
        bool done = object.json && read_fragment(document, &object);
        json_object_put(object.json);
        if (!done)
            return false;
        start = end - 1;
    }
    return true;
}

static bool check_complete(struct document *document)
{
    struct spur_source *source = document->binder.source;
    if (source->trace->stream_class_count)
        return true;
    if (!document->has_trace_class)
        return spur_source_fail(source, source->size,
                                "the metadata has neither a trace class nor a data stream class");
    spur_source_note(source, source->size,
                     "there is no data stream class; an empty one is assumed");
    return spur_trace_class_add_stream(source->trace, 0, source->error) != NULL;
}

bool spur_ctf2_parse(struct spur_source *source)
{
    json_tokener *tokener = json_tokener_new_ex(MAX_JSON_DEPTH);
    if (!tokener)
        return spur_error_no_memory(source->error);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);

    struct document document = {.binder = {.source = source}};
    source->trace->ctf_version = 2;
    bool done = read_fragments(&document, tokener) && check_complete(&document);
    spur_map_release(&document.aliases);
    spur_map_release(&document.streams);
    spur_binder_release(&document.binder);
    json_tokener_free(tokener);
    return done;
}
