#include "base/read_at.h"

#include <errno.h>
#include <unistd.h>

bool spur_read_at(int descriptor, void *bytes, size_t size, uint64_t offset, size_t *done)
{
    for (*done = 0; *done < size;) {
        ssize_t got =
            pread(descriptor, (char *)bytes + *done, size - *done, (off_t)(offset + *done));
        if (got == 0)
            break;
        if (got > 0)
            *done += got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}
