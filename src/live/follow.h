/* A recording's files as a live source. */
#pragma once

#include "live/source.h"

/* Sets `*source` to NULL if nobody is recording at `path`, which must outlive it. */
bool spur_follow(const char *path, struct spur_live_source **source, struct spur_error *error);
