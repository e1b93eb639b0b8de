#include "recorder/fault_guard.h"

#include "base/buffer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

struct range {
    void *start;
    size_t size;
    bool *was_hit;
};

static _Thread_local struct range *ranges;
static _Thread_local size_t range_count, range_capacity;
static struct sigaction previous;

static void on_fault(int number, siginfo_t *fault, void *context)
{
    int saved_errno = errno;
    for (size_t i = 0; fault->si_code > 0 && i < range_count; i++) {
        const struct range *range = &ranges[i];
        if ((uintptr_t)fault->si_addr - (uintptr_t)range->start < range->size &&
            mmap(range->start, range->size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED) {
            *range->was_hit = true;
            errno = saved_errno;
            return;
        }
    }
    if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, fault, context);
    } else {
        sigaction(number, &previous, NULL);
        raise(number);
    }
}

static void install(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
              &previous);
}

bool spur_fault_guard_add(void *start, size_t size, bool *was_hit)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!range_count) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, SIGBUS);
        pthread_once(&once, install);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    }
    if (!SPUR_ARRAY_RESERVE(ranges, range_capacity, range_count + 1))
        return false;
    ranges[range_count] = (struct range){start, size};
    ranges[range_count++].was_hit = was_hit;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

void spur_fault_guard_remove(const void *start)
{
    for (size_t i = 0; i < range_count; i++)
        if (ranges[i].start == start)
            ranges[i] = ranges[--range_count];
    if (!range_count) {
        free(ranges);
        ranges = NULL;
        range_capacity = 0;
    }
}
