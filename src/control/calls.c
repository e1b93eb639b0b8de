/* Each call is one request. The daemon checks the arguments. */
#include "control/connection.h"

#define ASK(...) spur_control_ask(control, &(const struct spur_control_request){__VA_ARGS__}, error)

const char *spur_control_list(struct spur_control *control, enum spur_listing what,
                              const char *name, struct spur_error *error)
{
    return ASK(what == SPUR_LIST_SESSIONS   ? SPUR_COMMAND_LIST_SESSIONS
               : what == SPUR_LIST_PROGRAMS ? SPUR_COMMAND_LIST_PROGRAMS
               : what == SPUR_LIST_TRIGGERS ? SPUR_COMMAND_LIST_TRIGGERS
                                            : SPUR_COMMAND_NONE,
               .name = name);
}

bool spur_control_create(struct spur_control *control, const struct spur_control_session *session,
                         struct spur_error *error)
{
    return ASK(SPUR_COMMAND_CREATE, .new_session = session);
}

bool spur_control_start(struct spur_control *control, const char *session, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_START, session);
}

const char *spur_control_stop(struct spur_control *control, const char *session,
                              struct spur_error *error)
{
    return ASK(SPUR_COMMAND_STOP, session);
}

const char *spur_control_destroy(struct spur_control *control, const char *session,
                                 struct spur_error *error)
{
    return ASK(SPUR_COMMAND_DESTROY, session);
}

bool spur_control_clear(struct spur_control *control, const char *session, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_CLEAR, session);
}

bool spur_control_regenerate(struct spur_control *control, const char *session,
                             enum spur_regeneration what, struct spur_error *error)
{
    return ASK(what == SPUR_REGENERATE_METADATA    ? SPUR_COMMAND_REGENERATE_METADATA
               : what == SPUR_REGENERATE_STATEDUMP ? SPUR_COMMAND_REGENERATE_STATEDUMP
                                                   : SPUR_COMMAND_NONE,
               session);
}

bool spur_control_track(struct spur_control *control, const char *session,
                        enum spur_process_attribute attribute, const uint32_t *values, size_t count,
                        struct spur_error *error)
{
    return ASK(SPUR_COMMAND_TRACK, session, .attribute = attribute, .ids = {values, count});
}

bool spur_control_untrack(struct spur_control *control, const char *session,
                          enum spur_process_attribute attribute, const uint32_t *values,
                          size_t count, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_UNTRACK, session, .attribute = attribute, .ids = {values, count});
}

bool spur_control_enable_channel(struct spur_control *control, const char *session,
                                 const struct spur_control_channel *channel,
                                 struct spur_error *error)
{
    return ASK(SPUR_COMMAND_ENABLE_CHANNEL, session, .new_channel = channel);
}

bool spur_control_disable_channel(struct spur_control *control, const char *session,
                                  const char *channel, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_DISABLE_CHANNEL, session, channel);
}

bool spur_control_add_context(struct spur_control *control, const char *session,
                              const char *channel, const char *name, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_ADD_CONTEXT, session, channel, name);
}

bool spur_control_enable_event(struct spur_control *control, const char *session,
                               const char *channel, const struct spur_control_rule *rule,
                               struct spur_error *error)
{
    return ASK(SPUR_COMMAND_ENABLE_EVENT, session, channel, .rule = rule);
}

bool spur_control_disable_event(struct spur_control *control, const char *session,
                                const char *channel, const char *pattern, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_DISABLE_EVENT, session, channel, .name = pattern);
}

bool spur_control_add_snapshot_output(struct spur_control *control, const char *session,
                                      const struct spur_control_snapshot *output,
                                      struct spur_error *error)
{
    return ASK(SPUR_COMMAND_ADD_SNAPSHOT_OUTPUT, session, .snapshot = output);
}

bool spur_control_remove_snapshot_output(struct spur_control *control, const char *session,
                                         const char *name_or_id, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_REMOVE_SNAPSHOT_OUTPUT, session, .name = name_or_id);
}

const char *spur_control_take_snapshot(struct spur_control *control, const char *session,
                                       const struct spur_control_snapshot *snapshot,
                                       struct spur_error *error)
{
    return ASK(SPUR_COMMAND_TAKE_SNAPSHOT, session, .snapshot = snapshot);
}

const char *spur_control_rotate(struct spur_control *control, const char *session,
                                struct spur_error *error)
{
    return ASK(SPUR_COMMAND_ROTATE, session);
}

bool spur_control_schedule_rotation(struct spur_control *control, const char *session,
                                    enum spur_rotation_schedule schedule, uint64_t value,
                                    struct spur_error *error)
{
    return ASK(SPUR_COMMAND_SCHEDULE_ROTATION, session, .schedule = schedule, .value = value);
}

const char *spur_control_add_trigger(struct spur_control *control, const char *name,
                                     const struct spur_control_condition *condition,
                                     const struct spur_control_action *const *actions,
                                     size_t action_count, struct spur_error *error)
{
    return ASK(SPUR_COMMAND_ADD_TRIGGER, .name = name, .condition = condition,
               .actions = {(const void *const *)actions, action_count});
}

bool spur_control_remove_trigger(struct spur_control *control, const char *name,
                                 struct spur_error *error)
{
    return ASK(SPUR_COMMAND_REMOVE_TRIGGER, .name = name);
}
