/* The tracer's link to a recorder: finding it, talking to it, and turning tracing off. */
#pragma once

#include "wire/messages.h"

#include <signal.h>

/* One process's pool. It is never freed, because other threads may emit until the very end. */
struct spur_attachment {
    struct spur_pool_view pool;

    struct spur_writer *writers; /* one per lane; a child of fork() sees them as zeros */
    _Atomic uint32_t *claimed;   /* one bit per lane */
    /* 1 + the pool's `refills` when a writer last gave up waiting for it to change. */
    _Atomic uint32_t gave_up_at;
};

/* Set once, before any tracepoint is on. Children of fork() keep using it. */
extern const struct spur_directory *spur_link_directory;

/* Looks for a recorder, the first time. True if there is one. Not for signal handlers. */
bool spur_link_open(void);

/* This process's pool; a child of fork() gets its own here. NULL on failure. Signal-safe. */
struct spur_attachment *spur_link_attachment(void);

/* Counts an event that no writer could take. Signal-safe. */
void spur_link_count_lost(void);

/* Sends a registration and reads one switch offset per event. On failure they stay off. */
bool spur_link_register(const void *table, size_t table_size, uint32_t *offsets,
                        size_t event_count);

void spur_link_registration_failed(int error_number);

bool spur_link_recorder_is_alive(void);
bool spur_link_is_off(void);

/* Turns every event off for good. Unless the cause is 0, a living recorder hears. Signal-safe. */
void spur_link_turn_off(int error_number);

/* Keeps signal handlers out of steps that they must not see half done. */
void spur_block_signals(sigset_t *previous);
void spur_restore_signals(const sigset_t *previous);
