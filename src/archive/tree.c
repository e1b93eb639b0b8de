#include "archive/tree.h"

#include "archive/owner.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_LINKS = 16,
    DEEPEST_REMOVAL = 8,
    MOST_SUFFIXES = 10000,
    LEAST_FREE_BYTES = 1 << 20,
    LEAST_FREE_FILES = 16,
};

struct spur_path spur_path_format(const char *format, ...)
{
    struct spur_path path;
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    errno = cause;
    return path;
}

struct spur_path spur_path_name(const char *text)
{
    struct spur_path name = spur_path_format("%.*s", SPUR_LONGEST_NAME, text);
    spur_force_utf8(name.text);
    for (char *at = name.text; *at; at++)
        if (*at == '/' || (unsigned char)*at < ' ' || (at == name.text && *at == '.'))
            *at = '_';
    return name;
}

struct spur_path spur_path_date(time_t time)
{
    struct spur_path date = {""};
    strftime(date.text, sizeof date.text, "%Y%m%d-%H%M%S", localtime_r(&time, &(struct tm){0}));
    return date;
}

struct spur_path spur_path_zoned_date(time_t time)
{
    struct spur_path date = {""};
    strftime(date.text, sizeof date.text, "%Y%m%dT%H%M%S%z", localtime_r(&time, &(struct tm){0}));
    return date;
}

static void close_quietly(int descriptor)
{
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = cause;
}

static mode_t mode_for(struct spur_access access, mode_t mode)
{
    return access.is_private ? mode & S_IRWXU : mode;
}

/* A way down through folders, one name at a time. */
struct descent {
    struct spur_access access;
    bool makes, made_last;
    int links_left;
};

static int descend(struct descent *descent, int start, const char *path, size_t length);

static int follow(struct descent *descent, int parent, const char *name)
{
    const struct spur_owner *owner = descent->access.owner;
    char target[PATH_MAX];
    struct stat status;
    ssize_t length = -1;
    int link = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (link >= 0 && fstat(link, &status) == 0) {
        errno = S_ISLNK(status.st_mode) ? ELOOP : ENOTDIR;
        if (errno == ELOOP && descent->links_left-- > 0 &&
            (!descent->access.is_private || status.st_uid == 0 ||
             status.st_uid == (owner ? owner->uid : geteuid())))
            length = readlinkat(link, "", target, sizeof target);
    }
    close_quietly(link);
    return length < 0 ? -1 : descend(descent, parent, target, length);
}

static int step_into(struct descent *descent, int parent, const char *name)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int folder = openat(parent, name, flags);
    descent->made_last = false;
    if (folder < 0 && errno == ENOENT && descent->makes) {
        descent->made_last = mkdirat(parent, name, mode_for(descent->access, 0777)) == 0;
        if (descent->made_last || errno == EEXIST)
            folder = openat(parent, name, flags);
    }
    return folder < 0 && errno == ENOTDIR ? follow(descent, parent, name) : folder;
}

static int descend(struct descent *descent, int start, const char *path, size_t length)
{
    int folder = openat(start, length && *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
    for (const char *end = path + length; folder >= 0 && path < end; path++) {
        const char *slash = memchr(path, '/', end - path);
        int size = (int)((slash ? slash : end) - path), parent = folder;
        if (size) {
            folder = step_into(descent, parent, spur_path_format("%.*s", size, path).text);
            close_quietly(parent);
        }
        path += size;
    }
    return folder;
}

bool spur_tree_open(struct spur_tree *folder, struct spur_access access, const char *path,
                    struct spur_error *error)
{
    *folder = (struct spur_tree){access, strdup(path), -1};
    if (!folder->path)
        return spur_error_no_memory(error);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        folder->path[--length] = '\0';

    struct descent descent = {access, true, .links_left = MOST_LINKS};
    struct spur_own_ids own;
    errno = ENOENT;
    if (length && spur_owner_become(access.owner, &own))
        folder->descriptor = descend(&descent, AT_FDCWD, path, length);
    if (length)
        spur_owner_leave(&own);
    folder->was_created = descent.made_last;
    if (folder->descriptor < 0 && errno == ELOOP && access.is_private)
        return spur_error_set(
            error, "cannot create '%s': the way there has another user's symbolic link, or a loop",
            folder->path);
    return folder->descriptor >= 0 ||
           spur_error_from_errno(error, "cannot create '%s'", folder->path);
}

char *spur_tree_full_path(const struct spur_tree *folder, const char *path)
{
    char *full;
    int length = asprintf(&full, "%s/%s", folder->path, path);
    if (length < 0)
        return NULL;
    if (full[length - 1] == '/')
        full[length - 1] = '\0';
    return full;
}

bool spur_tree_open_new(struct spur_tree *folder, const struct spur_tree *parent,
                        struct spur_path name, struct spur_error *error)
{
    *folder = SPUR_NO_TREE;
    if (!spur_tree_make_new(parent, &name))
        return spur_tree_error(parent, "create", name.text, error);
    *folder = (struct spur_tree){parent->access, spur_tree_full_path(parent, name.text), -1, true};
    if (folder->path)
        folder->descriptor = spur_tree_open_file(parent, name.text, O_PATH | O_DIRECTORY);
    return folder->descriptor >= 0 || spur_tree_error(parent, "create", name.text, error);
}

/* The owner's ids, and the folder that has the last name of a path. */
struct visit {
    struct spur_own_ids own;
    int parent;
    const char *name;
};

static int open_parent(const struct spur_tree *folder, const char *path, bool makes,
                       const char **name)
{
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    return descend(&(struct descent){folder->access, makes}, folder->descriptor, path,
                   *name - path);
}

static bool enter(struct visit *visit, const struct spur_tree *folder, const char *path, bool makes)
{
    visit->parent = spur_owner_become(folder->access.owner, &visit->own)
                        ? open_parent(folder, path, makes, &visit->name)
                        : -1;
    return visit->parent >= 0;
}

static bool leave(struct visit *visit, bool result)
{
    close_quietly(visit->parent);
    spur_owner_leave(&visit->own);
    return result;
}

void spur_tree_close(struct spur_tree *folder, bool undo)
{
    if (undo && folder->was_created && folder->descriptor >= 0)
        spur_tree_remove_empty(folder, spur_path_format("../%s", basename(folder->path)).text);
    close_quietly(folder->descriptor);
    free(folder->path);
    *folder = SPUR_NO_TREE;
}

static const char *next_name(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

static DIR *list(int descriptor)
{
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing)
        close_quietly(descriptor);
    return listing;
}

bool spur_tree_check_empty(const struct spur_tree *folder, struct spur_error *error)
{
    DIR *listing = list(spur_tree_open_file(folder, ".", O_RDONLY | O_DIRECTORY));
    if (!listing)
        return spur_error_from_errno(error, "cannot record into '%s'", folder->path);
    const char *name;
    do
        name = next_name(listing);
    while (name && strcmp(name, "lost+found") == 0);
    bool is_empty = !name;
    closedir(listing);
    return is_empty || spur_error_set(error,
                                      "'%s' exists and is not empty, and a trace is never "
                                      "overwritten; choose another folder with -o",
                                      folder->path);
}

bool spur_tree_has_space(const struct spur_tree *folder)
{
    struct statvfs space;
    return fstatvfs(folder->descriptor, &space) == 0 &&
           (uint64_t)space.f_bavail * space.f_frsize >= LEAST_FREE_BYTES &&
           (!space.f_files || space.f_favail >= LEAST_FREE_FILES);
}

bool spur_tree_error(const struct spur_tree *folder, const char *verb, const char *path,
                     struct spur_error *error)
{
    if (errno == ELOOP)
        return spur_error_set(error, "cannot %s '%s/%s': symbolic links are not followed there",
                              verb, folder->path, path);
    return spur_error_from_errno(error, "cannot %s '%s/%s'", verb, folder->path, path);
}

bool spur_tree_make(const struct spur_tree *folder, const char *path)
{
    struct visit visit;
    return leave(&visit,
                 enter(&visit, folder, path, true) &&
                     mkdirat(visit.parent, visit.name, mode_for(folder->access, 0777)) == 0);
}

bool spur_tree_make_new(const struct spur_tree *folder, struct spur_path *path)
{
    const struct spur_path stem = *path;
    for (int suffix = 2; !spur_tree_make(folder, path->text); suffix++) {
        if (errno != EEXIST || suffix > MOST_SUFFIXES)
            return false;
        *path = spur_path_format("%s-%d", stem.text, suffix);
    }
    return true;
}

int spur_tree_open_file(const struct spur_tree *folder, const char *path, int flags)
{
    struct visit visit;
    int file = enter(&visit, folder, path, flags & O_CREAT)
                   ? openat(visit.parent, visit.name,
                            flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                            mode_for(folder->access, 0666))
                   : -1;
    leave(&visit, true);
    return file;
}

static bool give_name(const struct spur_tree *folder, const char *from, const char *to,
                      bool keeps_old)
{
    struct visit visit;
    const char *name;
    int parent = enter(&visit, folder, from, false) ? open_parent(folder, to, false, &name) : -1;
    bool is_done =
        parent >= 0 && (keeps_old ? linkat(visit.parent, visit.name, parent, name, 0)
                                  : renameat(visit.parent, visit.name, parent, name)) == 0;
    close_quietly(parent);
    return leave(&visit, is_done);
}

bool spur_tree_move(const struct spur_tree *folder, const char *from, const char *to)
{
    return give_name(folder, from, to, false);
}

bool spur_tree_link(const struct spur_tree *folder, const char *from, const char *to)
{
    return give_name(folder, from, to, true);
}

static bool remove_tree(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR || depth == DEEPEST_REMOVAL)
        return false;
    DIR *listing = list(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!listing)
        return false;
    /* First, so that a trace is no trace from here on, and never half of one. */
    unlinkat(dirfd(listing), "metadata", 0);
    for (const char *child; (child = next_name(listing));)
        remove_tree(dirfd(listing), child, depth + 1);
    closedir(listing);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

bool spur_tree_remove(const struct spur_tree *folder, const char *path)
{
    struct visit visit;
    return leave(&visit, enter(&visit, folder, path, false)
                             ? remove_tree(visit.parent, visit.name, 0)
                             : errno == ENOENT);
}

void spur_tree_empty(const struct spur_tree *folder)
{
    DIR *listing = list(spur_tree_open_file(folder, ".", O_RDONLY | O_DIRECTORY));
    if (!listing)
        return;
    for (const char *name; (name = next_name(listing));)
        spur_tree_remove(folder, name);
    closedir(listing);
}

bool spur_tree_remove_empty(const struct spur_tree *folder, const char *path)
{
    struct visit visit;
    return leave(&visit, enter(&visit, folder, path, false) &&
                             unlinkat(visit.parent, visit.name, AT_REMOVEDIR) == 0);
}
