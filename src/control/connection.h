#pragma once

#include "control/dial.h"

#include <limits.h>

struct spur_control {
    int socket;
    char run_folder[PATH_MAX];
    struct spur_buffer reply;
    bool acts_for_one_user;
    uint32_t user;
};

/* The reply's text, or NULL on failure. */
const char *spur_control_ask(struct spur_control *control,
                             const struct spur_control_request *request, struct spur_error *error);

/* Another connection to the same daemon, which acts for the same user. NULL on failure. */
struct spur_control *spur_control_connect_again(const struct spur_control *control,
                                                struct spur_error *error);
