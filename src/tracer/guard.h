/* Keeping signal handlers and cancellation out of steps that must not be left half done. */
#pragma once

#include <pthread.h>
#include <signal.h>

static inline void spur_block_signals(sigset_t *previous)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, previous);
}

static inline void spur_restore_signals(const sigset_t *previous)
{
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

/* For steps that may sleep, and so are cancellation points. */
struct spur_guard {
    sigset_t signals;
    int cancel_state;
};

static inline void spur_guard_begin(struct spur_guard *guard)
{
    spur_block_signals(&guard->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
}

static inline void spur_guard_end(const struct spur_guard *guard)
{
    pthread_setcancelstate(guard->cancel_state, NULL);
    spur_restore_signals(&guard->signals);
}
