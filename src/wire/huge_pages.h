/* A busy pool gets huge pages, which each end has to map at a multiple of their size. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* of Linux 6.1, which glibc names since 2.37 */
#endif

/* With other small pages, huge ones are too large to be of use. */
#define SPUR_SMALL_PAGE_SIZE 4096
#define SPUR_HUGE_PAGE_SIZE (2u << 20)

/* An address to suggest to mmap(), or NULL. Any other only costs speed. Async-signal-safe. */
static inline void *spur_place_for_huge_pages(size_t size)
{
    if (size < SPUR_HUGE_PAGE_SIZE)
        return NULL;
    const size_t span = size + SPUR_HUGE_PAGE_SIZE;
    char *gap = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (gap == MAP_FAILED)
        return NULL;
    munmap(gap, span);
    return gap + -(uintptr_t)gap % SPUR_HUGE_PAGE_SIZE;
}
