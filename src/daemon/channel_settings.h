/* From LTTng's attributes of a channel to what the engine is asked for. */
#pragma once

#include "daemon/state.h"

/* Checks `settings`, fills in its defaults, and rounds its sizes. `options` borrows from it. */
bool spur_channel_settle(const struct spur_control_session *session,
                         struct spur_control_channel *settings,
                         struct spur_channel_options *options, struct spur_error *error);
