#include "daemon/home.h"

#include "control/dial.h"
#include "wire/clock.h"
#include "wire/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Not the pid file: whoever can read a file can lock it, and so keep a daemon from starting. */
#define LOCK_NAME "daemon.lock"
#define PID_NAME "daemon.pid"
#define CLAIM_NS (60 * SPUR_NS_PER_SECOND)
#define RETRY_MS 5

static bool find_path(char path[PATH_MAX], struct spur_error *error)
{
    return spur_own_run_folder(path, PATH_MAX) ||
           spur_error_set(error, SPUR_RUN_FOLDER_VARIABLE " is too long");
}

/* Every user's programs must get to root's daemon. Failures show when the folder is opened. */
static void make_folders(char *path)
{
    mode_t usual = umask(geteuid() == 0 ? 022 : 077);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0777);
    umask(usual);
}

static bool open_folder(struct spur_home *home, struct spur_error *error)
{
    char path[PATH_MAX];
    struct stat status;
    if (!find_path(path, error))
        return false;
    make_folders(path);
    int making_errno = errno;
    home->folder = spur_run_folder_open(path);
    if (home->folder < 0 && errno == ENOENT)
        errno = making_errno;
    if (home->folder < 0 || fstat(home->folder, &status) != 0 || !realpath(path, home->path))
        return spur_error_from_errno(error, "cannot use %s as the run folder", path);
    return status.st_uid == geteuid() || status.st_uid == 0 ||
           spur_error_set(error, "the run folder %s belongs to user %u; set SPUR_RUNDIR to another",
                          path, (unsigned)status.st_uid);
}

/* Its holder, or -1 if it is free. */
static pid_t lock_holder(int lock)
{
    struct flock query = {.l_type = F_WRLCK};
    return fcntl(lock, F_GETLK, &query) == 0 && query.l_type != F_UNLCK ? query.l_pid : -1;
}

static bool open_lock(struct spur_home *home, struct spur_error *error)
{
    struct stat status;
    home->lock = openat(home->folder, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (home->lock < 0 || fstat(home->lock, &status) != 0)
        return spur_error_from_errno(error, "cannot open %s/" LOCK_NAME, home->path);
    return status.st_uid == geteuid() ||
           spur_error_set(error, "%s/" LOCK_NAME " belongs to user %u", home->path,
                          (unsigned)status.st_uid);
}

static void watch_lock(struct spur_home *home)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", home->lock);
    home->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    inotify_add_watch(home->watch, path, IN_ATTRIB); /* which includes the count of links */
}

bool spur_home_claim(struct spur_home *home, struct spur_error *error)
{
    *home = (struct spur_home){.folder = -1, .lock = -1, .listener = -1, .watch = -1};
    if (!open_folder(home, error) || !open_lock(home, error))
        return false;
    uint64_t end_ns = spur_now_ns() + CLAIM_NS;
    while (fcntl(home->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        if (errno != EAGAIN && errno != EACCES)
            return spur_error_from_errno(error, "cannot lock %s/" LOCK_NAME, home->path);
        home->rival = lock_holder(home->lock);
        int socket = spur_control_dial(home->path, error);
        if (socket >= 0) {
            close(socket);
            return true;
        }
        if ((errno != ECONNREFUSED && errno != ECONNRESET) || spur_now_ns() > end_ns)
            return spur_error_prefix(error, "process %d holds %s/" LOCK_NAME, (int)home->rival,
                                     home->path);
        poll(NULL, 0, RETRY_MS);
    }
    home->is_ours = true;
    watch_lock(home);
    return true;
}

static bool write_pid(const struct spur_home *home)
{
    unlinkat(home->folder, PID_NAME, 0);
    int file = openat(home->folder, PID_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0)
        return false;
    bool ok = dprintf(file, "%d\n", (int)getpid()) > 0;
    return close(file) == 0 && ok;
}

bool spur_home_listen(struct spur_home *home, gid_t group, struct spur_error *error)
{
    if (!write_pid(home))
        return spur_error_from_errno(error, "cannot write %s/" PID_NAME, home->path);
    const struct sockaddr_un address = spur_control_address(home->path, home->folder);
    bool has_group = group != (gid_t)-1;
    unlinkat(home->folder, SPUR_CONTROL_SOCKET, 0);
    home->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    mode_t usual = umask(has_group ? 0117 : 0177);
    bool ok = home->listener >= 0 &&
              bind(home->listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
              fchownat(home->folder, SPUR_CONTROL_SOCKET, -1, group, AT_SYMLINK_NOFOLLOW) == 0 &&
              listen(home->listener, SOMAXCONN) == 0;
    umask(usual);
    return ok ||
           spur_error_from_errno(error, "cannot listen on %s/" SPUR_CONTROL_SOCKET, home->path);
}

bool spur_home_is_lost(struct spur_home *home)
{
    char events[1024];
    while (read(home->watch, events, sizeof events) > 0)
        continue;
    struct stat status;
    return fstat(home->lock, &status) == 0 && status.st_nlink == 0;
}

void spur_home_close(struct spur_home *home)
{
    if (home->is_ours && !spur_home_is_lost(home)) {
        unlinkat(home->folder, SPUR_CONTROL_SOCKET, 0);
        unlinkat(home->folder, PID_NAME, 0);
    }
    const int descriptors[] = {home->listener, home->watch, home->lock, home->folder};
    for (size_t i = 0; i < SPUR_COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

static bool stop_holder(int lock, const char *path, struct spur_error *error)
{
    pid_t pid = lock_holder(lock);
    if (pid < 0)
        return spur_error_set(error, "no daemon runs in %s", path);
    /* Asking again shows that the handle is the daemon's, and not a later owner's of its pid. */
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    bool ok = lock_holder(lock) != pid ||
              (process >= 0 && syscall(SYS_pidfd_send_signal, process, SIGTERM, NULL, 0) == 0 &&
               poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, -1) == 1);
    if (!ok)
        spur_error_from_errno(error, "cannot stop the daemon of %s", path);
    if (process >= 0)
        close(process);
    return ok;
}

bool spur_home_stop_daemon(struct spur_error *error)
{
    char path[PATH_MAX];
    if (!find_path(path, error))
        return false;
    int folder = spur_run_folder_open(path);
    int lock =
        folder < 0 ? -1 : openat(folder, LOCK_NAME, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    bool ok = lock >= 0 || errno == ENOENT
                  ? stop_holder(lock, path, error)
                  : spur_error_from_errno(error, "cannot stop the daemon of %s", path);
    if (lock >= 0)
        close(lock);
    if (folder >= 0)
        close(folder);
    return ok;
}
