/* `spur print --records`. */
#pragma once

#include "cli/reading.h"

/* Lists each of the FXT files, and notes damage in `reading`. Returns an exit status. */
int spur_print_records(struct spur_cli_reading *reading, char *const *paths, size_t path_count,
                       int descriptor);
