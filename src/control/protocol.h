/*
 * What passes over the daemon's control socket: frames, each a header and then text. The daemon
 * greets with an empty reply or a refusal, and then answers one request at a time. After a request
 * to subscribe, it only sends notifications.
 */
#pragma once

#include <spur/control.h>

#define SPUR_CONTROL_SOCKET "control"
#define SPUR_CONTROL_VERSION 1
#define SPUR_MOST_REQUEST_BYTES (UINT32_C(128) << 10)
#define SPUR_MOST_REPLY_BYTES (UINT32_C(256) << 20)

enum spur_status {
    SPUR_STATUS_DONE, /* the text is the result; after any other, it is the error */
    SPUR_STATUS_FAILED,
    SPUR_STATUS_MISSING,
    SPUR_STATUS_ALREADY,
    SPUR_STATUS_DENIED,
};

/* In the machine's byte order. It is the same in every version. */
struct spur_control_frame {
    uint16_t version;
    uint16_t status;
    uint32_t size;
};

enum spur_command {
    SPUR_COMMAND_NONE,
    SPUR_COMMAND_ACT_FOR,
    SPUR_COMMAND_LIST_SESSIONS,
    SPUR_COMMAND_LIST_PROGRAMS,
    SPUR_COMMAND_LIST_TRIGGERS,
    SPUR_COMMAND_CREATE,
    SPUR_COMMAND_START,
    SPUR_COMMAND_STOP,
    SPUR_COMMAND_DESTROY,
    SPUR_COMMAND_CLEAR,
    SPUR_COMMAND_REGENERATE_METADATA,
    SPUR_COMMAND_REGENERATE_STATEDUMP,
    SPUR_COMMAND_TRACK,
    SPUR_COMMAND_UNTRACK,
    SPUR_COMMAND_ENABLE_CHANNEL,
    SPUR_COMMAND_DISABLE_CHANNEL,
    SPUR_COMMAND_ADD_CONTEXT,
    SPUR_COMMAND_ENABLE_EVENT,
    SPUR_COMMAND_DISABLE_EVENT,
    SPUR_COMMAND_ADD_SNAPSHOT_OUTPUT,
    SPUR_COMMAND_REMOVE_SNAPSHOT_OUTPUT,
    SPUR_COMMAND_TAKE_SNAPSHOT,
    SPUR_COMMAND_ROTATE,
    SPUR_COMMAND_SCHEDULE_ROTATION,
    SPUR_COMMAND_ADD_TRIGGER,
    SPUR_COMMAND_REMOVE_TRIGGER,
    SPUR_COMMAND_SUBSCRIBE,
    SPUR_COMMAND_COUNT,
};

struct spur_ids {
    const uint32_t *values; /* NULL is all */
    size_t count;
};

struct spur_items {
    const void *const *items;
    size_t count;
};

/* The arguments of every call. It travels as a JSON object. */
struct spur_control_request {
    uint64_t command; /* enum spur_command */
    const char *session, *channel, *name;
    uint64_t attribute, schedule, value;
    struct spur_ids ids;
    const struct spur_control_session *new_session;
    const struct spur_control_channel *new_channel;
    const struct spur_control_rule *rule;
    const struct spur_control_snapshot *snapshot;
    const struct spur_control_condition *condition;
    struct spur_items actions; /* struct spur_control_action */
};
