/* Events in memory that are to be put in time order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct spur_pile_item {
    uint64_t time;
    uint32_t offset, size;
};

/* Zeroed, it is empty. */
struct spur_pile {
    char *bytes;
    size_t size, capacity;
    struct spur_pile_item *items, *spare_items;
    size_t count, item_capacity, spare_capacity;
};

/* Where the next event goes, with room for `size` and for padding. NULL when out of memory. */
char *spur_pile_reserve(struct spur_pile *pile, size_t size);

/* Takes the event that was put there. */
static inline void spur_pile_add(struct spur_pile *pile, uint64_t time, size_t size)
{
    pile->items[pile->count++] =
        (struct spur_pile_item){time, (uint32_t)pile->size, (uint32_t)size};
    pile->size += size;
}

/* Sorts the items, and keeps the order of equal times. False when out of memory. */
bool spur_pile_sort(struct spur_pile *pile);

void spur_pile_release(struct spur_pile *pile);
