#include "tracer/link.h"

#include "tracer/exchange.h"
#include "tracer/writer.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Lives in a page that the kernel zeroes in a child, so any kind of fork starts afresh. */
struct process {
    struct spur_attachment *_Atomic attachment;
    _Atomic bool is_attaching;
};

const struct spur_directory *spur_link_directory;

static struct spur_invitation invitation;
static pid_t recorder_pid;
static size_t directory_size;
static struct spur_mishaps *mishaps;
static struct process *process;
static struct spur_attachment *_Atomic inherited; /* the same pointer, which fork() keeps */
static _Atomic bool is_off;

void spur_block_signals(sigset_t *previous)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, previous);
}

void spur_restore_signals(const sigset_t *previous)
{
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

static void *map_zeros(void *fixed_address, size_t size, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (fixed_address ? MAP_FIXED : 0);
    void *memory = mmap(fixed_address, size, protection, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void *map_wiped_on_fork(size_t size)
{
    void *memory = map_zeros(NULL, size, PROT_READ | PROT_WRITE);
    return memory && madvise(memory, size, MADV_WIPEONFORK) == 0 ? memory : NULL;
}

static struct iovec text_part(const char *text)
{
    return (struct iovec){(void *)text, strlen(text)};
}

/* Only if the recorder cannot be told: by later on, descriptor 2 may be the program's own file. */
static void say_off(const char *reason)
{
    const struct iovec line[] = {text_part("spur: tracing is off in "),
                                 text_part(program_invocation_short_name), text_part(": "),
                                 text_part(reason), text_part("\n")};
    (void)!writev(STDERR_FILENO, line, sizeof line / sizeof *line);
}

static void note_mishap(_Atomic uint32_t *counter, int error_number)
{
    atomic_store(&mishaps->last_errno, error_number);
    atomic_fetch_add(counter, 1);
}

static void turn_off(int error_number, const char *reason)
{
    if (atomic_exchange(&is_off, true))
        return;
    bool is_missed = error_number && spur_link_recorder_is_alive();
    /* With zeros in place of the directory, every switch reads as off. */
    if (spur_link_directory)
        map_zeros((void *)spur_link_directory, directory_size, PROT_READ);
    if (is_missed && mishaps)
        note_mishap(&mishaps->turned_off, error_number);
    else if (is_missed)
        say_off(reason);
}

void spur_link_turn_off(int error_number)
{
    turn_off(error_number, "it cannot set itself up");
}

bool spur_link_is_off(void)
{
    return atomic_load_explicit(&is_off, memory_order_relaxed);
}

bool spur_link_recorder_is_alive(void)
{
    if (!spur_link_directory)
        return kill(recorder_pid, 0) == 0 || errno == EPERM;
    /* Relaxed: nothing is read on the strength of it. */
    uint32_t owner = atomic_load_explicit(&spur_link_directory->recorder, memory_order_relaxed);
    return owner && !(owner & FUTEX_OWNER_DIED);
}

static int map_pool(const struct spur_attach_reply *reply, const int *descriptors,
                    struct spur_attachment **result)
{
    if (!spur_link_directory) {
        void *page = mmap(NULL, sizeof *mishaps, PROT_READ | PROT_WRITE, MAP_SHARED,
                          descriptors[SPUR_DESCRIPTOR_MISHAPS], 0);
        if (page == MAP_FAILED)
            return errno;
        mishaps = page;
        void *directory = mmap(NULL, reply->directory_size, PROT_READ, MAP_SHARED,
                               descriptors[SPUR_DESCRIPTOR_DIRECTORY], 0);
        if (directory == MAP_FAILED)
            return errno;
        directory_size = reply->directory_size;
        spur_link_directory = directory;
    }

    uint64_t size = spur_pool_size(&reply->geometry);
    if (size > SIZE_MAX / 2)
        return ENOMEM;
    void *pool =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptors[SPUR_DESCRIPTOR_POOL], 0);
    if (pool == MAP_FAILED)
        return errno;
    madvise(pool, size, MADV_DONTDUMP);

    size_t lanes = reply->geometry.lane_count;
    struct spur_writer *writers = map_wiped_on_fork(lanes * sizeof *writers);
    struct spur_attachment *attachment =
        map_zeros(NULL, sizeof *attachment + lanes / 8 + sizeof(uint32_t), PROT_READ | PROT_WRITE);
    if (!writers || !attachment) {
        munmap(pool, size);
        return ENOMEM;
    }
    attachment->pool = spur_pool_view_of(pool, &reply->geometry);
    attachment->writers = writers;
    attachment->claimed = (void *)(attachment + 1);
    *result = attachment;
    return 0;
}

/* The kernel draws these bytes at each exec. libc's stack guards use them, so send a digest. */
static uint64_t image_id(void)
{
    uint64_t halves[2] = {0};
    const void *random_bytes = (const void *)getauxval(AT_RANDOM);
    if (random_bytes)
        memcpy(halves, random_bytes, sizeof halves);
    return halves[0] ^ halves[1];
}

static struct spur_attachment *attach(void)
{
    struct spur_attach_request request = {.pid = getpid()};
    request.image = image_id();
    request.takes_barriers =
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;

    struct spur_attach_reply reply;
    struct spur_exchange exchange = {SPUR_MESSAGE_ATTACH, &request, sizeof request, &reply,
                                     sizeof reply};
    struct spur_attachment *attachment = NULL;
    int failure = spur_exchange_run(&exchange, &invitation);
    if (!failure)
        failure = map_pool(&reply, exchange.descriptors, &attachment);
    for (int i = 0; i < SPUR_DESCRIPTOR_COUNT; i++)
        if (exchange.descriptors[i] >= 0)
            close(exchange.descriptors[i]);

    /* A child that is out of descriptors counts its events, and tries again with the next. */
    if (failure && !(spur_link_directory && (failure == EMFILE || failure == ENFILE)))
        turn_off(failure, exchange.refusal[0] ? exchange.refusal : "it cannot reach the recorder");
    return attachment;
}

/*
 * A child forked by a signal handler returns into the event that was interrupted. It must finish
 * that in memory of its own, not in its parent's pool. The child may have emitted already, from a
 * signal or an earlier fork handler, and then `inherited` is its own.
 */
static void leave_parent_pool(void)
{
    int saved_errno = errno;
    struct spur_attachment *parent = atomic_load(&inherited);
    if (parent && parent != atomic_load(&process->attachment) &&
        atomic_compare_exchange_strong(&inherited, &parent, NULL))
        map_zeros(parent->pool.header, spur_pool_size(&parent->pool.geometry),
                  PROT_READ | PROT_WRITE);
    errno = saved_errno;
}

struct spur_attachment *spur_link_attachment(void)
{
    /* Acquire: pairs with the store below, which publishes the attachment's fields. */
    struct spur_attachment *attachment =
        atomic_load_explicit(&process->attachment, memory_order_acquire);
    if (attachment)
        return attachment;

    sigset_t signals;
    int cancel_state;
    spur_block_signals(&signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (atomic_exchange(&process->is_attaching, true))
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);

    leave_parent_pool();
    attachment = atomic_load(&process->attachment);
    if (!attachment && !atomic_load(&is_off) && (attachment = attach())) {
        atomic_store(&inherited, attachment);
        atomic_store(&process->attachment, attachment);
    }

    atomic_store(&process->is_attaching, false);
    pthread_setcancelstate(cancel_state, NULL);
    spur_restore_signals(&signals);
    return attachment;
}

void spur_link_count_lost(void)
{
    atomic_fetch_add(&mishaps->lost_events, 1);
}

static bool read_invitation(void)
{
    const char *text = secure_getenv(SPUR_RECORDER_VARIABLE);
    if (!text)
        return false;
    char *rest;
    recorder_pid = (pid_t)strtol(text, &rest, 10);
    if (recorder_pid <= 0 || *rest != ':' || strlen(rest + 1) < sizeof invitation)
        return false;
    memcpy(&invitation, rest + 1, sizeof invitation);
    return true;
}

static void look_for_recorder(void)
{
    if (!read_invitation()) {
        spur_link_turn_off(0);
        return;
    }
    process = map_wiped_on_fork(sizeof *process);
    int failure = process ? spur_writers_prepare() : errno;
    if (!failure)
        failure = pthread_atfork(NULL, NULL, leave_parent_pool);
    if (failure)
        spur_link_turn_off(failure);
    else
        spur_link_attachment();
}

bool spur_link_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_recorder);
    return !atomic_load(&is_off);
}

void spur_link_registration_failed(int error_number)
{
    note_mishap(&mishaps->failed_registrations, error_number);
}

bool spur_link_register(const void *table, size_t table_size, uint32_t *offsets, size_t event_count)
{
    struct spur_exchange exchange = {SPUR_MESSAGE_REGISTER, table, table_size, NULL,
                                     event_count * sizeof *offsets};
    exchange.reply = offsets;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int failure = spur_exchange_run(&exchange, &invitation);
    if (failure)
        spur_link_registration_failed(failure);
    pthread_setcancelstate(cancel_state, NULL);
    return !failure;
}
