/* The daemon's run folder. A lock decides whose it is, so nothing that is left there matters. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

struct spur_home {
    char path[PATH_MAX]; /* absolute */
    int folder, lock, listener;
    int watch; /* readable when the lock's file may have been removed; can be -1 */
    bool is_ours;
    pid_t rival; /* the daemon that has it, when it is not ours */
};

/*
 * Makes the folder if need be. Succeeds when it is ours, or when a rival there answers; it waits
 * for one that is starting or ending. Close it also after a failure.
 */
bool spur_home_claim(struct spur_home *home, struct spur_error *error);

/* Writes the pid file, and opens the control socket to the owner and to `group` unless that is -1.
 */
bool spur_home_listen(struct spur_home *home, gid_t group, struct spur_error *error);

/* Whether it has been emptied, so that nobody can reach us and another daemon may start. */
bool spur_home_is_lost(struct spur_home *home);

void spur_home_close(struct spur_home *home);

/* Asks the daemon that has it to end, and waits until it has. */
bool spur_home_stop_daemon(struct spur_error *error);
