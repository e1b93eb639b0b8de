/* The daemon's process. It takes over signals and limits, so it is for a command to call. */
#pragma once

#include "daemon/state.h"

struct spur_daemon_options {
    const char *group; /* NULL: "tracing", if there is such a group */
    struct spur_live_address live_address;
    bool use_cycle_counter;
    bool detaches;
};

enum spur_daemon_outcome {
    SPUR_DAEMON_FAILED,
    SPUR_DAEMON_HAS_RIVAL, /* another one runs, and answers; the error says which */
    SPUR_DAEMON_DONE,      /* it has ended cleanly, or it has detached and is ready */
};

enum spur_daemon_outcome spur_daemon_run(const struct spur_daemon_options *options,
                                         struct spur_error *error);
