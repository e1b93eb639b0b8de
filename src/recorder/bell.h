/*
 * Writers keep no descriptor, so they call the recorder through a futex. One thread waits on it
 * and passes each ring on to a descriptor that can be polled. The same thread owns the word
 * that tells writers that the recorder is alive, which the kernel marks however the thread dies.
 * Whoever can ring a futex can also muffle it, so each user has a bell of their own.
 */
#pragma once

#include "base/error.h"
#include "wire/futex.h"
#include "wire/layout.h"

#include <pthread.h>

struct spur_bell {
    struct spur_beacon *beacon; /* NULL until it has started */
    int beacon_descriptor;
    int rings; /* an eventfd, borrowed */
    pthread_t thread;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

/* The bell must not move until it is stopped. */
bool spur_bell_start(struct spur_bell *bell, int rings, struct spur_error *error);
void spur_bell_stop(struct spur_bell *bell);
