/* These stand in for the C library's functions, in this program only. */
#include "stop_points.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static long steps_left = -1;

void stop_after_steps(long count)
{
    steps_left = count;
}

static void step(void)
{
    if (steps_left >= 0 && !steps_left--)
        raise(SIGKILL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* Writes as far as the end of a page, which a caller must allow for. */
ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset)
{
    if (steps_left < 0)
        return pwritev2(file, parts, count, offset, 0);
    char page[PAGE];
    size_t size = 0, room = PAGE - offset % PAGE;
    for (int i = 0; i < count && size < room; i++) {
        size_t part = MIN(parts[i].iov_len, room - size);
        memcpy(page + size, parts[i].iov_base, part);
        size += part;
    }
    step();
    return pwrite(file, page, size, offset);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    step();
    return renameat2(from_folder, from, to_folder, to, 0);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    step();
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int unlinkat(int folder, const char *name, int flags)
{
    step();
    return (int)syscall(SYS_unlinkat, folder, name, flags);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
