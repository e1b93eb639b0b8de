/*
 * Writers keep no descriptor, so they call the recorder through a futex. One thread waits on it
 * and passes each ring on to a descriptor that poll() can watch. The same thread owns the word
 * that tells writers that the recorder is alive, which the kernel marks however the thread dies.
 */
#pragma once

#include "base/error.h"
#include "wire/futex.h"
#include "wire/layout.h"

#include <pthread.h>

struct spur_bell {
    struct spur_directory *directory; /* NULL until it has started */
    int descriptor;
    pthread_t thread;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

/* The bell must not move until it is stopped. */
bool spur_bell_start(struct spur_bell *bell, struct spur_directory *directory,
                     struct spur_error *error);
void spur_bell_stop(struct spur_bell *bell);
