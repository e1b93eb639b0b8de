#include "read/fxt/pile.h"

#include "base/buffer.h"
#include "ctf/bits.h"

#include <stdlib.h>

#define SHORT_RUN 16

char *spur_pile_reserve(struct spur_pile *pile, size_t size)
{
    size_t needed = pile->size + size + SPUR_DATA_PADDING;
    bool has_room = needed <= pile->capacity && pile->count < pile->item_capacity;
    return has_room || (SPUR_ARRAY_RESERVE(pile->bytes, pile->capacity, needed) &&
                        SPUR_ARRAY_RESERVE(pile->items, pile->item_capacity, pile->count + 1))
               ? pile->bytes + pile->size
               : NULL;
}

static void sort_by_insertion(struct spur_pile_item *items, size_t count)
{
    for (size_t i = 1, place; i < count; i++) {
        struct spur_pile_item item = items[i];
        for (place = i; place && items[place - 1].time > item.time; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Unlike qsort() it is stable, and costs little where most items are in their place. */
static void sort(struct spur_pile_item *items, size_t count, struct spur_pile_item *spare)
{
    if (count <= SHORT_RUN) {
        sort_by_insertion(items, count);
        return;
    }
    struct spur_pile_item *right = items + count / 2, *end = items + count, *out = right;
    sort(items, count / 2, spare);
    sort(right, end - right, spare);
    while (out > items && out[-1].time > right->time)
        out--;
    const struct spur_pile_item *left_end = mempcpy(spare, out, (right - out) * sizeof *out);
    for (const struct spur_pile_item *left = spare; left < left_end;)
        *out++ = right < end && right->time < left->time ? *right++ : *left++;
}

bool spur_pile_sort(struct spur_pile *pile)
{
    if (!SPUR_ARRAY_RESERVE(pile->spare_items, pile->spare_capacity, pile->count / 2))
        return false;
    sort(pile->items, pile->count, pile->spare_items);
    return true;
}

void spur_pile_release(struct spur_pile *pile)
{
    free(pile->bytes);
    free(pile->items);
    free(pile->spare_items);
    *pile = (struct spur_pile){0};
}
