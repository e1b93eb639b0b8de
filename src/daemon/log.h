/* The daemon's log, which is its standard error. */
#pragma once

#include "base/error.h"

/* One dated line. It is dropped if writing it would block. */
void spur_daemon_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes standard error a file in the folder, which starts over whenever it has grown large. */
bool spur_daemon_log_to_file(int folder, struct spur_error *error);
