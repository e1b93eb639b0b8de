/* Futexes that work between processes. Both calls are async-signal-safe and may change errno. */
#pragma once

#include "wire/clock.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns how many threads it woke. */
static inline long spur_futex_wake(const _Atomic uint32_t *word, int threads)
{
    return syscall(SYS_futex, word, FUTEX_WAKE, threads, NULL, NULL, 0);
}

static inline void spur_futex_wait(const _Atomic uint32_t *word, uint32_t expected,
                                   uint64_t timeout_ns)
{
    /* SYS_futex takes two longs, whatever the size of time_t. */
    const long timeout[2] = {(long)(timeout_ns / SPUR_NS_PER_SECOND),
                             (long)(timeout_ns % SPUR_NS_PER_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT, expected, timeout, NULL, 0);
}
