/* Whether processes have ended, with no descriptor kept. A reused id makes an end seen later. */
#pragma once

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline bool spur_process_is_gone(pid_t pid)
{
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

/* Several times dearer. */
static inline bool spur_process_is_zombie(pid_t pid)
{
    struct pollfd exit_watch = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN};
    if (exit_watch.fd < 0)
        return false;
    bool is_zombie = poll(&exit_watch, 1, 0) == 1;
    close(exit_watch.fd);
    return is_zombie;
}
