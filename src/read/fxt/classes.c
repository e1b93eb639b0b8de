#include "read/fxt/classes.h"

#include "read/fxt/fields.h"
#include "read/fxt_origin.h"
#include "read/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_NAMED_PROVIDERS 1024

#define ROLE(name, bits, role)                                                             \
    {                                                                                      \
        name, &(const struct spur_field_class)                                             \
        {                                                                                  \
            SPUR_FIELD_UNSIGNED, SPUR_EXTENT_STATIC, bits, 8, SPUR_ROLE_##role, .base = 10 \
        }                                                                                  \
    }
#define STRUCTURE(list)                                                                           \
    {                                                                                             \
        SPUR_FIELD_STRUCT, .alignment = 8, .members = (list), .member_count = SPUR_COUNT_OF(list) \
    }

static const struct spur_member packet_header_members[] = {
    ROLE("magic", 32, MAGIC),
    ROLE("stream_id", 32, STREAM_CLASS_ID),
    ROLE("stream_instance_id", 64, STREAM_ID),
};
static const struct spur_member packet_context_members[] = {
    ROLE("timestamp_begin", 64, TIMESTAMP),  ROLE("timestamp_end", 64, END_TIMESTAMP),
    ROLE("content_size", 64, CONTENT_SIZE),  ROLE("packet_size", 64, PACKET_SIZE),
    ROLE("events_discarded", 64, DISCARDED),
};
static const struct spur_member event_header_members[] = {
    ROLE("id", 16, EVENT_CLASS_ID),
    ROLE("timestamp", 64, TIMESTAMP),
};
static const struct spur_field_class packet_header = STRUCTURE(packet_header_members);
static const struct spur_field_class packet_context = STRUCTURE(packet_context_members);
static const struct spur_field_class event_header = STRUCTURE(event_header_members);

bool spur_fxt_classes_start(struct spur_fxt_classes *classes, struct spur_error *error)
{
    struct spur_trace_class *trace_class = classes->trace_class = spur_trace_class_create();
    if (!trace_class)
        return spur_error_no_memory(error);
    trace_class->ctf_version = 2;
    trace_class->packet_header = &packet_header;
    struct spur_clock_class *clock = spur_trace_class_add_clock(trace_class, error);
    struct spur_stream_class *stream = classes->stream_class =
        clock ? spur_trace_class_add_stream(trace_class, 0, error) : NULL;
    if (!stream)
        return false;
    /* FXT names no origin. This one lets a converted trace be merged as the file could. */
    *clock = (struct spur_clock_class){.id = "fxt",
                                       .identity.name = "fxt",
                                       .frequency = SPUR_FXT_NS_PER_SECOND,
                                       .origin_is_epoch = true};
    stream->clock = clock;
    stream->packet_context = &packet_context;
    stream->event_header = &event_header;
    return true;
}

/* All that tells one form from another. */
struct key {
    size_t size;
    char bytes[SPUR_FXT_MAX_NAMES_BYTES];
};

static bool add_to_key(struct key *key, unsigned tag, struct spur_bytes name)
{
    const uint16_t start[] = {(uint16_t)tag, (uint16_t)name.size};
    if (sizeof start + name.size > sizeof key->bytes - key->size)
        return false;
    memcpy(mempcpy(key->bytes + key->size, start, sizeof start), name.data, name.size);
    key->size += sizeof start + name.size;
    return true;
}

/* False if the names are too long. */
static bool make_key(struct key *key, const struct spur_fxt_event *event)
{
    const struct spur_fxt_record *record = event->record;
    key->size = 0;
    bool fits = add_to_key(
        key, record->kind << 8 | event->flags,
        spur_fxt_names_class(record->kind, event->flags) ? record->name : (struct spur_bytes){""});
    size_t count = event->flags & SPUR_FXT_FORM_GENERIC ? 0 : record->argument_count;
    for (size_t i = 0; fits && i < count; i++)
        fits = add_to_key(key, record->arguments[i].type, record->arguments[i].name);
    return fits;
}

static bool look_up(const struct spur_fxt_classes *classes, const struct key *key,
                    struct spur_fxt_event *event)
{
    const struct spur_event_class *found = spur_map_get(&classes->by_form, key->bytes, key->size);
    if (found)
        event->id = (uint16_t)found->id;
    return found;
}

bool spur_fxt_classes_find(const struct spur_fxt_classes *classes, struct spur_fxt_event *event)
{
    struct key key;
    if (make_key(&key, event) && look_up(classes, &key, event))
        return true;
    event->flags |= SPUR_FXT_FORM_GENERIC;
    return make_key(&key, event) && look_up(classes, &key, event);
}

static bool create(struct spur_fxt_classes *classes, const struct key *key,
                   struct spur_fxt_event *event, struct spur_error *error)
{
    const struct spur_fxt_record *record = event->record;
    struct spur_arena *arena = &classes->trace_class->arena;
    event->id = (uint16_t)classes->stream_class->event_class_count;
    struct spur_event_class *created =
        spur_trace_class_add_event(classes->trace_class, classes->stream_class, event->id, error);
    if (!created)
        return false;
    created->log_level = SPUR_LOG_LEVEL_NONE;
    created->identity.name =
        spur_fxt_names_class(record->kind, event->flags) && record->name.size
            ? spur_fxt_legible(record->name, arena)
            : spur_arena_format(arena, "fxt:%s", spur_fxt_kind_names[record->kind]);
    created->emf_uri = spur_fxt_uri_of(record, event->flags, arena);
    return (created->identity.name && created->emf_uri &&
            spur_fxt_add_fields(created, record, event->flags, arena) &&
            spur_map_put(&classes->by_form, key->bytes, key->size, created)) ||
           spur_error_no_memory(error);
}

bool spur_fxt_classes_add(struct spur_fxt_classes *classes, struct spur_fxt_event *event,
                          struct spur_error *error)
{
    const struct spur_fxt_record *record = event->record;
    struct key key;
    if (make_key(&key, event)) {
        if (look_up(classes, &key, event))
            return true;
        /* There are only so many forms without a name in them. */
        if ((classes->stream_class->event_class_count < SPUR_FXT_MAX_CLASSES &&
             classes->trace_class->arena.total_bytes < SPUR_FXT_MAX_CLASS_BYTES) ||
            (!spur_fxt_names_class(record->kind, 0) && !record->argument_count))
            return create(classes, &key, event, error);
    }
    event->flags |= SPUR_FXT_FORM_GENERIC;
    make_key(&key, event);
    return look_up(classes, &key, event) || create(classes, &key, event, error);
}

struct provider_key {
    char text[sizeof "provider_4294967295"];
};

static struct provider_key provider_key_of(uint32_t id)
{
    struct provider_key key;
    snprintf(key.text, sizeof key.text, "provider_%" PRIu32, id);
    return key;
}

bool spur_fxt_classes_name_provider(struct spur_fxt_classes *classes,
                                    const struct spur_fxt_record *info, struct spur_error *error)
{
    struct spur_trace_class *trace_class = classes->trace_class;
    struct provider_key key = provider_key_of(info->provider_id);
    if (trace_class->environment_count == MAX_NAMED_PROVIDERS ||
        spur_trace_class_find_environment(trace_class, key.text))
        return true;
    struct spur_environment_entry entry = {
        spur_arena_copy(&trace_class->arena, key.text, strlen(key.text)),
        spur_fxt_legible(info->name, &trace_class->arena)};
    return entry.name && entry.text ? spur_trace_class_add_environment(trace_class, entry, error)
                                    : spur_error_no_memory(error);
}

const char *spur_fxt_origin_provider_name(const struct spur_trace *trace, uint32_t provider_id)
{
    return spur_trace_environment_text(trace, provider_key_of(provider_id).text);
}

bool spur_fxt_origin_provider_at(const struct spur_trace *trace, size_t index,
                                 uint32_t *provider_id)
{
    const char *name = trace->trace_class->environment[index].name;
    *provider_id = (uint32_t)strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    return strcmp(name, provider_key_of(*provider_id).text) == 0;
}
