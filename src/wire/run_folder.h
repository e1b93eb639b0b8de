/* Where daemons and those who look for them meet. It needs only libc. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SPUR_RUN_FOLDER_VARIABLE "SPUR_RUNDIR"
#define SPUR_SYSTEM_RUN_FOLDER "/run/spur"

/*
 * The folder of this user's own daemon, which for root is the system's. It depends on no variable
 * that a login sets, so that a service, a cron job and a shell agree. False if it does not fit.
 */
static inline bool spur_own_run_folder(char *path, size_t capacity)
{
    const char *chosen = secure_getenv(SPUR_RUN_FOLDER_VARIABLE);
    int size = chosen && *chosen ? snprintf(path, capacity, "%s", chosen)
               : geteuid() == 0  ? snprintf(path, capacity, "%s", SPUR_SYSTEM_RUN_FOLDER)
                                : snprintf(path, capacity, "/dev/shm/spur-%u", (unsigned)geteuid());
    return size > 0 && (size_t)size < capacity;
}
