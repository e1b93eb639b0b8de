/* Where daemons and those who look for them meet. It needs only libc. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SPUR_RUN_FOLDER_VARIABLE "SPUR_RUNDIR"
#define SPUR_SYSTEM_RUN_FOLDER "/run/spur"

/*
 * The folder of this user's own daemon, which for root is the system's. It depends on no variable
 * that a login sets, so that a service, a cron job and a shell agree. False if it does not fit.
 */
static inline bool spur_own_run_folder(char *path, size_t capacity)
{
    const char *chosen = secure_getenv(SPUR_RUN_FOLDER_VARIABLE);
    int size = chosen && *chosen ? snprintf(path, capacity, "%s", chosen)
               : geteuid() == 0  ? snprintf(path, capacity, "%s", SPUR_SYSTEM_RUN_FOLDER)
                                : snprintf(path, capacity, "/dev/shm/spur-%u", (unsigned)geteuid());
    return size > 0 && (size_t)size < capacity;
}

/* The sockets in a run folder that programs talk to. */
#define SPUR_USER_SOCKET "programs"
#define SPUR_SYSTEM_SOCKET "all-programs"

/* One spelling for a folder, whether or not it exists yet. `result` holds PATH_MAX bytes. */
static inline bool spur_resolve_folder(const char *path, char *result)
{
    char start[PATH_MAX];
    size_t size = strlen(path), known = size;
    if (size >= sizeof start)
        return false;
    memcpy(start, path, size + 1);
    while (!realpath(known ? start : *path == '/' ? "/" : ".", result)) {
        if (!known)
            return false;
        while (known && start[--known] != '/')
            continue;
        start[known] = '\0';
    }
    size_t end = strcmp(result, "/") == 0 ? 0 : strlen(result);
    for (const char *rest = path + known; *(rest += strspn(rest, "/"));) {
        size_t length = strcspn(rest, "/");
        if (end + 1 + length >= PATH_MAX)
            return false;
        result[end] = '/';
        memcpy(result + end + 1, rest, length);
        result[end += 1 + length] = '\0';
        rest += length;
    }
    return true;
}

/*
 * The address of a socket in a folder. For a path too long for one it opens the folder; the caller
 * closes `*opened`, unless it is -1, after using the address. Async-signal-safe.
 */
static inline bool spur_socket_address(const char *folder, const char *name,
                                       struct sockaddr_un *address, int *opened)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *end = address->sun_path;
    *opened = -1;
    if (strlen(folder) + 1 + strlen(name) < sizeof address->sun_path) {
        end = stpcpy(end, folder);
    } else {
        if ((*opened = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            return false;
        end = stpcpy(end, "/proc/self/fd/");
        for (int power = 1000000000; power; power /= 10)
            if (*opened >= power || power == 1)
                *end++ = (char)('0' + *opened / power % 10);
    }
    stpcpy(stpcpy(end, "/"), name);
    return true;
}
