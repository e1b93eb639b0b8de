#include "write/output_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int spur_create_appendable(int folder, const char *name)
{
    return openat(folder, name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

bool spur_append_whole(int file, const void *bytes, size_t size, uint64_t whole_bytes)
{
    if (spur_write_all(file, bytes, size))
        return true;
    int cause = errno;
    (void)!ftruncate(file, (off_t)whole_bytes);
    errno = cause;
    return false;
}
