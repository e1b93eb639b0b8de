/* Who may command the daemon. */
#pragma once

#include "daemon/state.h"

#define SPUR_NO_GROUP ((gid_t)-1)

struct spur_admission {
    uid_t daemon_uid;
    gid_t tracing_group; /* whose members may command root's daemon, or SPUR_NO_GROUP */
};

/* Asks the kernel who the socket's peer is. Release the requester, also after a refusal. */
bool spur_admit(const struct spur_admission *admission, int socket,
                struct spur_requester *requester, struct spur_error *error);

void spur_requester_release(struct spur_requester *requester);

/* By name or number. False if there is none. */
bool spur_group_find(const char *name, gid_t *group);
