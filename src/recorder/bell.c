#include "recorder/bell.h"

#include "recorder/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#define LONGEST_WAIT_NS (60 * SPUR_NS_PER_SECOND)

static void drop(struct spur_bell *bell)
{
    if (atomic_fetch_sub(&bell->holders, 1) > 1)
        return;
    if (bell->beacon) {
        munmap(bell->beacon, sizeof *bell->beacon);
        close(bell->beacon_descriptor);
    }
    if (bell->rings >= 0)
        close(bell->rings);
    free(bell);
}

static void *listen_for_rings(void *context)
{
    struct spur_bell *bell = context;
    struct spur_beacon *beacon = bell->beacon;

    /* This takes the place of libc's list, which the thread has no use for. */
    struct robust_list_head head;
    struct robust_list entry = {&head.list};
    head = (struct robust_list_head){{&entry},
                                     (long)((uintptr_t)&beacon->recorder - (uintptr_t)&entry)};
    syscall(SYS_set_robust_list, &head, sizeof head);
    atomic_store(&beacon->recorder, gettid());
    spur_futex_wake(&beacon->recorder, INT_MAX);

    while (!atomic_load(&beacon->bell)) {
        eventfd_write(bell->rings, 1);
        spur_futex_wait(&beacon->bell, 0, LONGEST_WAIT_NS);
    }
    syscall(SYS_set_robust_list, NULL, sizeof head);
    drop(bell);
    return NULL;
}

/* Returns 0 or an errno value. */
static int start_thread(struct spur_bell *bell)
{
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int failure = pthread_create(&thread, &attributes, listen_for_rings, bell);
    pthread_attr_destroy(&attributes);
    while (!failure && !atomic_load(&bell->beacon->recorder))
        spur_futex_wait(&bell->beacon->recorder, 0, SPUR_NS_PER_SECOND);
    return failure;
}

struct spur_bell *spur_bell_start(int rings, struct spur_error *error)
{
    struct spur_bell *bell = malloc(sizeof *bell);
    if (!bell) {
        spur_error_no_memory(error);
        return NULL;
    }
    *bell = (struct spur_bell){.rings = fcntl(rings, F_DUPFD_CLOEXEC, 0), .holders = 1};
    if (bell->rings >= 0)
        bell->beacon = spur_shared_memory_create("spur-beacon", sizeof *bell->beacon, false,
                                                 &bell->beacon_descriptor, error);
    if (bell->beacon && (errno = start_thread(bell)) == 0) {
        /* The thread lets go only after spur_bell_stop(). */
        atomic_fetch_add(&bell->holders, 1);
        return bell;
    }
    spur_error_from_errno(error, "cannot start the recorder's thread");
    drop(bell);
    return NULL;
}

void spur_bell_stop(struct spur_bell *bell)
{
    if (!bell)
        return;
    atomic_store(&bell->beacon->recorder, 0);
    atomic_store(&bell->beacon->bell, 1);
    spur_futex_wake(&bell->beacon->bell, INT_MAX);
    drop(bell);
}
