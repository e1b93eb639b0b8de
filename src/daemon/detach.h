/* Leaving whoever started the daemon, and telling them how the start went. */
#pragma once

#include "daemon/daemon.h"

/*
 * Returns twice. The child, in a session of its own and with no inherited descriptor, gets one to
 * report on. The parent gets -1 once the child has reported, and `*outcome`.
 */
int spur_detach(enum spur_daemon_outcome *outcome, struct spur_error *error);

/* Closes the descriptor. */
void spur_detach_report(int descriptor, enum spur_daemon_outcome outcome,
                        const struct spur_error *error);

/* Does nothing unless systemd is waiting for it. */
void spur_tell_service_manager_ready(void);
