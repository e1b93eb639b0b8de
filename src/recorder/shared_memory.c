#include "recorder/shared_memory.h"

#include "wire/huge_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

uint64_t spur_shared_memory_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void *spur_shared_memory_create(const char *name, uint64_t size, bool others_may_write,
                                int *descriptor, struct spur_error *error)
{
    int seals =
        F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (others_may_write ? 0 : F_SEAL_FUTURE_WRITE);
    void *memory = MAP_FAILED;
    int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && ftruncate(file, (off_t)size) == 0)
        memory = mmap(spur_place_for_huge_pages(size), size, PROT_READ | PROT_WRITE, MAP_SHARED,
                      file, 0);
    if (memory != MAP_FAILED && fcntl(file, F_ADD_SEALS, seals) == 0) {
        *descriptor = file;
        return memory;
    }

    spur_error_from_errno(error, "cannot make %llu bytes of buffers%s", (unsigned long long)size,
                          errno == ENOMEM ? " (try a lower --memory)" : "");
    if (memory != MAP_FAILED)
        munmap(memory, size);
    if (file >= 0)
        close(file);
    return NULL;
}
