#include "recorder/bell.h"

#include "recorder/shared_memory.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

static void *listen_for_rings(void *context)
{
    struct spur_bell *bell = context;
    struct spur_beacon *beacon = bell->beacon;

    /* This takes the place of libc's list, which the thread has no use for. */
    bell->robust_entry.next = &bell->robust_head.list;
    bell->robust_head = (struct robust_list_head){
        {&bell->robust_entry},
        (long)((uintptr_t)&beacon->recorder - (uintptr_t)&bell->robust_entry)};
    syscall(SYS_set_robust_list, &bell->robust_head, sizeof bell->robust_head);
    atomic_store(&beacon->recorder, gettid());
    spur_futex_wake(&beacon->recorder, INT_MAX);

    for (;;) {
        eventfd_write(bell->rings, 1);
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
        spur_futex_wait(&beacon->bell, 0, 3600 * SPUR_NS_PER_SECOND);
        pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    }
    return NULL;
}

static void release_beacon(struct spur_bell *bell)
{
    munmap(bell->beacon, sizeof *bell->beacon);
    close(bell->beacon_descriptor);
    bell->beacon = NULL;
}

bool spur_bell_start(struct spur_bell *bell, int rings, struct spur_error *error)
{
    *bell = (struct spur_bell){.rings = rings};
    bell->beacon = spur_shared_memory_create("spur-beacon", sizeof *bell->beacon, false,
                                             &bell->beacon_descriptor, error);
    if (!bell->beacon)
        return false;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    int failure = pthread_create(&bell->thread, &attributes, listen_for_rings, bell);
    pthread_attr_destroy(&attributes);
    if (failure) {
        release_beacon(bell);
        errno = failure;
        return spur_error_from_errno(error, "cannot start the recorder's thread");
    }
    while (!atomic_load(&bell->beacon->recorder))
        spur_futex_wait(&bell->beacon->recorder, 0, SPUR_NS_PER_SECOND);
    return true;
}

void spur_bell_stop(struct spur_bell *bell)
{
    if (!bell->beacon)
        return;
    /* A process can have moved the thread to some other futex, but not out of a signal's reach. */
    pthread_cancel(bell->thread);
    pthread_join(bell->thread, NULL);
    atomic_store(&bell->beacon->recorder, 0);
    release_beacon(bell);
}
