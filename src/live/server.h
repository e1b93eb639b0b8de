/*
 * Serves recordings to lttng-live viewers from their files. Each viewer has a thread of its own,
 * and nothing here waits for one. One thread calls these, for one server at a time.
 */
#pragma once

#include "archive/archive.h"

struct spur_live_server;

/* Everything in it is copied. */
struct spur_live_offer {
    const char *name, *output;
    const struct spur_owner *owner; /* NULL: this process */
    uint64_t timer_us;
    int ctf_version;
};

/* Port 0 is any that is free. NULL on failure. */
struct spur_live_server *spur_live_server_start(const char *host, uint16_t port,
                                                struct spur_error *error);

/* Stops listening. Viewers that are attached read on to their recordings' ends. */
void spur_live_server_stop(struct spur_live_server *server);

/* Returns the offer's URL for the caller to free, or NULL. `key` stands for it from then on. */
char *spur_live_server_offer(struct spur_live_server *server, const void *key,
                             const struct spur_live_offer *offer, struct spur_error *error);

/* Accepts a key that has no offer. Returns whether any offer is left. */
bool spur_live_server_withdraw(const void *key);
