/* Which folders an output may take the place of. */
#pragma once

#include "base/error.h"

bool spur_folder_is_empty(const char *path);

/* Whether all in it is CTF traces and numbered pieces. If not, the error names something else. */
bool spur_folder_holds_only_traces(const char *path, struct spur_error *error);
