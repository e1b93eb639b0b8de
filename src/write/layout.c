#include "write/layout.h"

#include "base/buffer.h"
#include "model/trace_class.h"

#define NUMBER(bits, role)                                                                         \
    &(const struct spur_field_class)                                                               \
    {                                                                                              \
        .kind = SPUR_FIELD_UNSIGNED, .length = (bits), .alignment = 8, .roles = (role), .base = 10 \
    }
#define STRUCTURE(list, count)                                                                \
    {                                                                                         \
        .kind = SPUR_FIELD_STRUCT, .alignment = 8, .members = (list), .member_count = (count) \
    }

static const struct spur_member header[] = {
    {"magic", NUMBER(32, SPUR_ROLE_MAGIC)},
    {"uuid", &(const struct spur_field_class){.kind = SPUR_FIELD_BLOB,
                                              .length = SPUR_UUID_SIZE,
                                              .alignment = 8,
                                              .roles = SPUR_ROLE_UUID}},
    {"stream_id", NUMBER(32, SPUR_ROLE_STREAM_CLASS_ID)},
    {"stream_instance_id", NUMBER(64, SPUR_ROLE_STREAM_ID)},
};
const struct spur_field_class spur_written_packet_header = STRUCTURE(header, SPUR_COUNT_OF(header));

static const struct spur_member context[] = {
    {"timestamp_begin", NUMBER(64, SPUR_ROLE_TIMESTAMP)},
    {"timestamp_end", NUMBER(64, SPUR_ROLE_END_TIMESTAMP)},
    {"content_size", NUMBER(64, SPUR_ROLE_CONTENT_SIZE)},
    {"packet_size", NUMBER(64, SPUR_ROLE_PACKET_SIZE)},
    {"packet_seq_num", NUMBER(64, SPUR_ROLE_SEQUENCE_NUMBER)},
    {"events_discarded", NUMBER(64, SPUR_ROLE_DISCARDED)},
};
const struct spur_field_class spur_timed_packet_context =
    STRUCTURE(context, SPUR_COUNT_OF(context));
const struct spur_field_class spur_untimed_packet_context =
    STRUCTURE(context + 2, SPUR_COUNT_OF(context) - 2);

/* LTTng's "large" event header, by shape and by name, because some readers know it by both. */
static const struct spur_range short_ids = {0, UINT16_MAX - 1}, long_id = {UINT16_MAX, UINT16_MAX};
static const struct spur_mapping form_labels[] = {{"compact", {&short_ids, 1}},
                                                  {"extended", {&long_id, 1}}};
static const struct spur_member short_members[] = {{"timestamp", NUMBER(32, SPUR_ROLE_TIMESTAMP)}};
static const struct spur_member long_members[] = {{"id", NUMBER(32, SPUR_ROLE_EVENT_CLASS_ID)},
                                                  {"timestamp", NUMBER(64, SPUR_ROLE_TIMESTAMP)}};
static const struct spur_field_class short_form = STRUCTURE(short_members, 1),
                                     long_form = STRUCTURE(long_members, 2);
static const struct spur_member forms[] = {{"compact", &short_form, {&short_ids, 1}},
                                           {"extended", &long_form, {&long_id, 1}}};
static const char *const tag_path[] = {"id"};
static const struct spur_field_class tag = {.kind = SPUR_FIELD_UNSIGNED,
                                            .length = 16,
                                            .alignment = 8,
                                            .roles = SPUR_ROLE_EVENT_CLASS_ID,
                                            .base = 10,
                                            .mappings = form_labels,
                                            .mapping_count = 2};
static const struct spur_field_class variant = {.kind = SPUR_FIELD_VARIANT,
                                                .alignment = 1,
                                                .members = forms,
                                                .member_count = 2,
                                                .location = {.path = tag_path, .path_length = 1}};
static const struct spur_member tagged[] = {{"id", &tag}, {"v", &variant}};

const struct spur_field_class spur_timed_event_header = STRUCTURE(tagged, 2);
const struct spur_field_class spur_untimed_event_header = STRUCTURE(long_members, 1);
