/* Arrays of pointers that keep their order. */
#pragma once

#include <string.h>

/* The item must be there. */
#define SPUR_LIST_REMOVE(items, count, item)                                                 \
    do {                                                                                     \
        size_t place_ = 0;                                                                   \
        while ((items)[place_] != (item))                                                    \
            place_++;                                                                        \
        (count)--;                                                                           \
        memmove((items) + place_, (items) + place_ + 1, ((count)-place_) * sizeof *(items)); \
    } while (0)
