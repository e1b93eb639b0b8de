/* One request to a recorder and its reply, over a connection of their own. Signal-safe. */
#pragma once

#include "wire/messages.h"

struct spur_peer {
    const char *folder, *socket_name;         /* a daemon's socket; */
    const char *abstract_name;                /* or, with no folder, this one */
    const struct spur_invitation *invitation; /* NULL for a daemon, which is known by its user: */
    uid_t uid;                                /* this one, or root */
};

struct spur_exchange {
    struct spur_request request; /* the header needs only its kind */
    bool is_one_way;
    struct spur_reply reply;
    int descriptors[SPUR_DESCRIPTOR_COUNT]; /* that came with the reply, or -1 */
};

/* Returns 0 if there was a reply of any kind, or else an errno value. */
int spur_exchange_run(struct spur_exchange *exchange, const struct spur_peer *peer);

void spur_exchange_close_descriptors(struct spur_exchange *exchange);
