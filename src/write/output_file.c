#include "write/output_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/*
 * The page cache makes its pages as large as a write. Up to this size the kernel reuses ones that
 * were just freed; larger ones cost twice the time or more, above all in a virtual machine.
 */
#define MOST_WRITE_BYTES (32 << 10)

int spur_create_appendable(int folder, const char *name)
{
    return openat(folder, name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

bool spur_append_whole(int file, const void *bytes, size_t size, uint64_t whole_bytes)
{
    size_t done = 0;
    for (size_t part; done < size; done += part) {
        part = size - done < MOST_WRITE_BYTES ? size - done : MOST_WRITE_BYTES;
        if (!spur_write_all(file, (const char *)bytes + done, part))
            break;
    }
    if (done == size)
        return true;
    int cause = errno;
    (void)!ftruncate(file, (off_t)whole_bytes);
    errno = cause;
    return false;
}
