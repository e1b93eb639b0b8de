#include "recorder/bell.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/eventfd.h>

static void *listen_for_rings(void *context)
{
    struct spur_bell *bell = context;
    struct spur_directory *directory = bell->directory;

    /* This takes the place of libc's list, which the thread has no use for. */
    bell->robust_entry.next = &bell->robust_head.list;
    bell->robust_head = (struct robust_list_head){
        {&bell->robust_entry},
        (long)((uintptr_t)&directory->recorder - (uintptr_t)&bell->robust_entry)};
    syscall(SYS_set_robust_list, &bell->robust_head, sizeof bell->robust_head);
    atomic_store(&directory->recorder, gettid());

    while (!atomic_load(&directory->bell)) {
        eventfd_write(bell->descriptor, 1);
        spur_futex_wait(&directory->bell, 0, 3600 * SPUR_NS_PER_SECOND);
    }
    atomic_store(&directory->recorder, 0);
    return NULL;
}

bool spur_bell_start(struct spur_bell *bell, struct spur_directory *directory,
                     struct spur_error *error)
{
    *bell = (struct spur_bell){directory, eventfd(0, EFD_CLOEXEC)};
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    int failure = bell->descriptor < 0
                      ? errno
                      : pthread_create(&bell->thread, &attributes, listen_for_rings, bell);
    pthread_attr_destroy(&attributes);
    if (!failure) {
        /* The first ring says that the thread owns its word. */
        eventfd_t rings;
        while (eventfd_read(bell->descriptor, &rings) != 0 && errno == EINTR)
            continue;
        return true;
    }
    if (bell->descriptor >= 0)
        close(bell->descriptor);
    bell->directory = NULL;
    errno = failure;
    return spur_error_from_errno(error, "cannot start the recorder");
}

void spur_bell_stop(struct spur_bell *bell)
{
    if (!bell->directory)
        return;
    atomic_store(&bell->directory->bell, 1);
    spur_futex_wake(&bell->directory->bell, INT_MAX);
    pthread_join(bell->thread, NULL);
    close(bell->descriptor);
    bell->directory = NULL;
}
