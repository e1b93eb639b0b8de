#include "convert/replaceable.h"

#include "convert/pieces.h"
#include "read/reader.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *next_name(DIR *folder)
{
    const struct dirent *entry;
    while ((entry = readdir(folder)))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

bool spur_folder_is_empty(const char *path)
{
    DIR *folder = opendir(path);
    bool is_empty = folder && !next_name(folder);
    if (folder)
        closedir(folder);
    return is_empty;
}

static bool add_file(struct spur_map *files, const char *path)
{
    return spur_map_put(files, path, strlen(path), files);
}

/* Pieces count from 1 without a gap, which tells them from a user's 2024.json. */
static bool list_pieces(const char *folder, const char *ending, struct spur_map *files)
{
    for (uint64_t number = 1;; number++) {
        char path[PATH_MAX + NAME_MAX];
        snprintf(path, sizeof path, SPUR_PIECE_PATH, folder, number, ending);
        if (access(path, F_OK) != 0)
            return true;
        if (!add_file(files, path))
            return false;
    }
}

/* A reader decides what belongs to a trace: a file that is named "metadata" proves nothing. */
static bool list_trace_files(const char *folder, struct spur_map *files, struct spur_error *error)
{
    char metadata[PATH_MAX + sizeof "/metadata"];
    snprintf(metadata, sizeof metadata, "%s/metadata", folder);
    if (access(metadata, F_OK) != 0)
        return true;
    struct spur_reader *reader = spur_reader_open(&folder, 1, NULL, error);
    if (!reader)
        return false;
    const struct spur_trace *trace = reader->traces[0];
    bool listed = add_file(files, metadata);
    for (size_t i = 0; listed && i < trace->file_count; i++)
        listed =
            add_file(files, trace->files[i].path) && add_file(files, trace->files[i].index_path);
    spur_reader_close(reader);
    return listed || spur_error_no_memory(error);
}

static bool check_folder(const char *path, struct spur_map *files, struct spur_error *error)
{
    if (!list_trace_files(path, files, error))
        return false;
    if (!list_pieces(path, ".fxt", files) || !list_pieces(path, ".json", files))
        return spur_error_no_memory(error);
    DIR *folder = opendir(path);
    if (!folder)
        return spur_error_from_errno(error, "cannot read %s", path);
    bool going = true;
    for (const char *name; going && (name = next_name(folder));) {
        char inner[PATH_MAX + NAME_MAX + 2];
        struct stat status;
        snprintf(inner, sizeof inner, "%s/%s", path, name);
        if (lstat(inner, &status) != 0)
            going = spur_error_from_errno(error, "cannot read %s", inner);
        else if (S_ISDIR(status.st_mode))
            going = check_folder(inner, files, error);
        else if (!spur_map_get(files, inner, strlen(inner)))
            going = spur_error_set(error, "%s is no part of a trace", inner);
    }
    closedir(folder);
    return going;
}

bool spur_folder_holds_only_traces(const char *path, struct spur_error *error)
{
    struct spur_map files = {0};
    bool holds_only_traces = check_folder(path, &files, error);
    spur_map_release(&files);
    return holds_only_traces;
}
