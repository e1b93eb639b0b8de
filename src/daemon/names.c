#include "daemon/names.h"

#include "daemon/state.h"

#include <limits.h>
#include <string.h>

/* For names that begin a file's name, and get numbers or a date after them. */
#define MOST_STEM_BYTES 200

static bool check_name(const char *kind, const char *name, size_t most_bytes,
                       struct spur_error *error)
{
    if (!name || !*name)
        return spur_error_set(error, "a %s needs a name", kind);
    if (strlen(name) > most_bytes)
        return spur_error_set(error, "a %s's name can have at most %zu bytes", kind, most_bytes);
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            return spur_error_set(error, "the %s name '%s' has a control character", kind, name);
    return true;
}

static bool check_file_name(const char *kind, const char *name, size_t most_bytes,
                            struct spur_error *error)
{
    if (!check_name(kind, name, most_bytes, error))
        return false;
    if (strchr(name, '/'))
        return spur_error_set(error, "the %s name '%s' must not contain '/'", kind, name);
    return (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) ||
           spur_error_set(error, "a %s cannot be called '%s'", kind, name);
}

bool spur_check_session_name(const char *name, struct spur_error *error)
{
    return check_file_name("recording session", name, SPUR_MOST_NAME_BYTES, error);
}

bool spur_check_channel_name(const char *name, struct spur_error *error)
{
    if (!check_file_name("channel", name, MOST_STEM_BYTES, error))
        return false;
    if (*name == '.')
        return spur_error_set(error, "the channel name '%s' would hide its files", name);
    return strcmp(name, "metadata") != 0 ||
           spur_error_set(error, "the channel name 'metadata' is reserved");
}

bool spur_check_snapshot_name(const char *name, struct spur_error *error)
{
    return check_file_name("snapshot", name, MOST_STEM_BYTES, error);
}

bool spur_check_trigger_name(const char *name, struct spur_error *error)
{
    return check_name("trigger", name, SPUR_MOST_NAME_BYTES, error);
}

bool spur_check_path(const char *what, const char *path, struct spur_error *error)
{
    if (path && *path != '/')
        return spur_error_set(error, "the %s '%s' is not an absolute path", what, path);
    return !path || strlen(path) < PATH_MAX || spur_error_set(error, "the %s is too long", what);
}
