/* What users may call things. Each check refuses NULL. */
#pragma once

#include "base/error.h"

bool spur_check_session_name(const char *name, struct spur_error *error);
bool spur_check_channel_name(const char *name, struct spur_error *error);
bool spur_check_snapshot_name(const char *name, struct spur_error *error);
bool spur_check_trigger_name(const char *name, struct spur_error *error);

/* This one accepts NULL. `what` is for the message. */
bool spur_check_path(const char *what, const char *path, struct spur_error *error);
