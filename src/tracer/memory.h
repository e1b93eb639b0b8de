/* Memory for code that may not call malloc(). */
#pragma once

#include "wire/huge_pages.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void *spur_map_zeros(void *fixed_address, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (fixed_address ? MAP_FIXED : 0);
    void *memory = mmap(fixed_address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* A child sees it as zeros, so any kind of fork starts afresh. */
static inline void *spur_map_wiped_on_fork(size_t size)
{
    void *memory = spur_map_zeros(NULL, size);
    if (!memory || madvise(memory, size, MADV_WIPEONFORK) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

static inline void *spur_map_shared(int descriptor, size_t size, int protection)
{
    void *memory =
        mmap(spur_place_for_huge_pages(size), size, protection, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

/* A write to a sparse file on a full disk would raise SIGBUS, where this only fails. */
static inline bool spur_find_disk_space(void *start, size_t size)
{
    size_t into_page = (uintptr_t)start % getpagesize();
    return madvise((char *)start - into_page, into_page + size, MADV_POPULATE_WRITE) == 0 ||
           errno != EFAULT;
}
