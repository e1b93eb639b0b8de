#include "archive/trace_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    PARTS_PER_WRITE = 128
};

static bool write_parts(int file, uint64_t *offset, struct iovec *parts, int count)
{
    while (count) {
        ssize_t written = pwritev(file, parts, count, (off_t)*offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        *offset += written;
        for (; count && (size_t)written >= parts->iov_len; parts++, count--)
            written -= (ssize_t)parts->iov_len;
        if (count)
            *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - written};
    }
    return true;
}

bool spur_append_whole(int file, uint64_t *size, struct iovec head, const struct iovec *parts,
                       size_t part_count)
{
    struct iovec batch[PARTS_PER_WRITE];
    uint64_t offset = *size;
    int count = 0;
    batch[count++] = head;
    for (size_t next = 0; count || next < part_count; count = 0) {
        while (count < PARTS_PER_WRITE && next < part_count)
            batch[count++] = parts[next++];
        if (!write_parts(file, &offset, batch, count)) {
            int cause = errno;
            (void)!ftruncate(file, (off_t)*size);
            errno = cause;
            return false;
        }
    }
    *size = offset;
    return true;
}

static bool make_dated_folder(struct spur_trace_folder *folder, struct spur_error *error)
{
    char stem[64];
    struct tm local;
    time_t now = time(NULL);
    strftime(stem, sizeof stem, "spur-trace-%Y%m%d-%H%M%S", localtime_r(&now, &local));
    for (int attempt = 1;; attempt++) {
        char name[96];
        snprintf(name, sizeof name, attempt == 1 ? "%s" : "%s-%d", stem, attempt);
        if (mkdir(name, 0777) == 0) {
            folder->was_created = true;
            return (folder->path = strdup(name)) || spur_error_no_memory(error);
        }
        if (errno != EEXIST)
            return spur_error_from_errno(
                error, "cannot create '%s' here (choose another place with -o)", name);
    }
}

static bool make_named_folder(struct spur_trace_folder *folder, const char *path,
                              struct spur_error *error)
{
    if (!(folder->path = strdup(path)))
        return spur_error_no_memory(error);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        folder->path[length - 1] = '\0';
    /* A parent that cannot be made shows in the last mkdir(). */
    for (char *slash = folder->path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder->path, 0777);
        *slash = '/';
    }
    folder->was_created = mkdir(folder->path, 0777) == 0;
    return folder->was_created || errno == EEXIST ||
           spur_error_from_errno(error, "cannot create '%s'", folder->path);
}

static bool check_empty(const char *path, struct spur_error *error)
{
    DIR *listing = opendir(path);
    if (!listing)
        return spur_error_from_errno(error, "cannot record into '%s'", path);
    const struct dirent *entry;
    do
        entry = readdir(listing);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                     strcmp(entry->d_name, "lost+found") == 0));
    bool is_empty = !entry;
    closedir(listing);
    return is_empty || spur_error_set(error,
                                      "'%s' exists and is not empty, and a trace is never "
                                      "overwritten; choose another folder with -o",
                                      path);
}

bool spur_trace_folder_create(struct spur_trace_folder *folder, const char *path,
                              struct spur_error *error)
{
    *folder = (struct spur_trace_folder){.descriptor = -1, .metadata = -1};
    if (!(path ? make_named_folder(folder, path, error) : make_dated_folder(folder, error)) ||
        !check_empty(folder->path, error))
        return false;

    /* O_EXCL settles a race between two recorders. */
    folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor >= 0)
        folder->metadata =
            openat(folder->descriptor, "metadata", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return folder->metadata >= 0 ||
           spur_error_from_errno(error, "cannot create '%s/metadata'", folder->path);
}

bool spur_trace_folder_update_metadata(struct spur_trace_folder *folder,
                                       const struct spur_trace_class *trace_class, int ctf_version,
                                       struct spur_error *error)
{
    struct spur_buffer text = {0};
    bool is_written = spur_metadata_generate(&folder->walk, trace_class, ctf_version, &text, error);
    if (is_written && text.size &&
        !spur_append_whole(folder->metadata, &folder->metadata_size,
                           (struct iovec){text.bytes, text.size}, NULL, 0))
        is_written = spur_error_from_errno(error, "cannot write '%s/metadata'", folder->path);
    spur_buffer_release(&text);
    return is_written;
}

void spur_trace_folder_remove(struct spur_trace_folder *folder)
{
    if (folder->metadata >= 0)
        unlinkat(folder->descriptor, "metadata", 0);
    if (folder->was_created && folder->path)
        rmdir(folder->path);
}

void spur_trace_folder_close(struct spur_trace_folder *folder)
{
    if (folder->metadata >= 0)
        close(folder->metadata);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    spur_class_walk_release(&folder->walk);
    free(folder->path);
}
