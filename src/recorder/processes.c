#include "recorder/processes.h"

#include "wire/clock.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STALL_NS (2 * SPUR_NS_PER_SECOND)

enum {
    MOST_WARMED_BYTES = 4 << 20
};

static void retire(struct spur_processes *processes, size_t index)
{
    struct spur_process *process = processes->items[index];
    spur_process_drain(process, &processes->drain, processes->store, true);
    if (process->pool.is_corrupt)
        processes->say("process %d wrote over its trace buffers; its later events "
                       "are neither recorded nor counted",
                       (int)process->pid);
    else
        processes->oversized_count += atomic_load(&process->pool.view.header->oversized);
    spur_pool_destroy(&process->pool);
    free(process->lanes);
    free(process);
    memmove(processes->items + index, processes->items + index + 1,
            (--processes->count - index) * sizeof *processes->items);
}

/* Keeps no descriptor per process. A reused id only makes the end seen later. */
static bool has_ended(const struct spur_process *process)
{
    if (kill(process->pid, 0) != 0)
        return errno == ESRCH;
    /* A zombie's threads may have died in the middle of events, holding chunks that others need. */
    bool withholds = false;
    for (uint32_t i = 0; i < process->pool.held_count; i++)
        withholds |= process->pool.held[i].is_revoked;
    struct pollfd exit_watch = {withholds ? (int)syscall(SYS_pidfd_open, process->pid, 0) : -1,
                                POLLIN};
    if (exit_watch.fd < 0)
        return false;
    bool is_zombie = poll(&exit_watch, 1, 0) == 1;
    close(exit_watch.fd);
    return is_zombie;
}

void spur_processes_retire(struct spur_processes *processes, bool all)
{
    /* Oldest first, so that processes which ran one after another share a stream. */
    for (size_t i = 0; i < processes->count;) {
        if (all || processes->items[i]->pool.is_corrupt || has_ended(processes->items[i]))
            retire(processes, i);
        else
            i++;
    }
}

bool spur_processes_add(struct spur_processes *processes, pid_t pid,
                        const struct spur_attach_request *identity, int *descriptor,
                        struct spur_error *error)
{
    for (size_t i = processes->count; pid && i-- > 0;)
        if (processes->items[i]->pid == pid &&
            processes->items[i]->identity.image != identity->image)
            retire(processes, i);

    struct spur_process *process = calloc(1, sizeof *process);
    if (!process ||
        !SPUR_ARRAY_RESERVE(processes->items, processes->capacity, processes->count + 1)) {
        free(process);
        return spur_error_no_memory(error);
    }
    if (!spur_pool_create(&process->pool, &processes->budget->geometry, descriptor, error)) {
        free(process);
        return false;
    }
    process->pid = pid;
    process->identity = *identity;
    process->attached_ns = spur_now_ns();
    processes->items[processes->count++] = process;
    processes->joined_count++;
    if (!processes->progress_ns)
        processes->progress_ns = process->attached_ns;

    /* Its first event must find a chunk, under any policy. */
    atomic_store(&process->pool.view.header->wanted, 1);
    spur_processes_drain(processes, false);
    return true;
}

static void drain_each(struct spur_processes *processes)
{
    for (size_t i = 0; i < processes->count; i++) {
        struct spur_process *process = processes->items[i];
        uint64_t bytes = spur_process_drain(process, &processes->drain, processes->store, false);
        if (bytes)
            processes->progress_ns = spur_now_ns();
        spur_pool_warm_up(&process->pool, MIN(2 * bytes, MOST_WARMED_BYTES) /
                                              processes->budget->geometry.chunk_size);
    }
}

static bool revoke_open_chunks(struct spur_processes *processes)
{
    bool any = false, all_take_barriers = true;
    for (size_t i = 0; i < processes->count; i++) {
        if (spur_process_revoke(processes->items[i])) {
            any = true;
            all_take_barriers &= processes->items[i]->identity.takes_barriers != 0;
        }
    }
    if (!any)
        return false;
    /* Where a sandbox forbids both calls, wait far longer than a CPU can hold a store back. */
    if (syscall(SYS_membarrier,
                all_take_barriers ? MEMBARRIER_CMD_GLOBAL_EXPEDITED : MEMBARRIER_CMD_GLOBAL, 0,
                0) != 0)
        nanosleep(&(struct timespec){.tv_nsec = 2 * SPUR_NS_PER_MS}, NULL);
    return true;
}

/*
 * A process that is stopped, or that called exec, with threads in the middle of events can hold
 * every chunk for as long as it likes. Going over the cap is better than hanging the others.
 */
static void break_stall(struct spur_processes *processes, bool is_wanting)
{
    uint64_t now = spur_now_ns();
    if (is_wanting && now - processes->progress_ns > STALL_NS)
        processes->overdraft = processes->budget->geometry.max_extent;
    if (!is_wanting)
        processes->progress_ns = now;
}

bool spur_processes_drain(struct spur_processes *processes, bool take_open)
{
    drain_each(processes);
    bool is_short = spur_budget_balance(processes->budget, processes->items, processes->count,
                                        processes->overdraft);
    if ((is_short || take_open) && revoke_open_chunks(processes)) {
        drain_each(processes);
        spur_budget_balance(processes->budget, processes->items, processes->count,
                            processes->overdraft);
    }

    bool is_wanting = false;
    for (size_t i = 0; i < processes->count; i++) {
        spur_pool_rearm(&processes->items[i]->pool);
        is_wanting |= spur_pool_wanted(&processes->items[i]->pool) > 0;
    }
    break_stall(processes, is_wanting);
    return is_wanting;
}

void spur_processes_release(struct spur_processes *processes)
{
    spur_drain_release(&processes->drain);
    free(processes->items);
}
