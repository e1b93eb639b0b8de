#include "model/field_class.h"

#include <string.h>

bool spur_range_set_contains(const struct spur_range_set *set, uint64_t value, bool is_signed)
{
    /* Flipping the top bit maps signed order onto unsigned order. */
    uint64_t bias = is_signed ? UINT64_C(1) << 63 : 0;
    for (size_t i = 0; i < set->count; i++)
        if ((set->ranges[i].low ^ bias) <= (value ^ bias) &&
            (value ^ bias) <= (set->ranges[i].high ^ bias))
            return true;
    return false;
}

const struct spur_member *spur_field_class_member(const struct spur_field_class *field_class,
                                                  const char *name)
{
    for (size_t i = 0; i < field_class->member_count; i++)
        if (field_class->members[i].name && strcmp(field_class->members[i].name, name) == 0)
            return &field_class->members[i];
    return NULL;
}
