/*
 * A probe makes a call for each field that it writes, but gives a filter all of them in one. So an
 * event of plain numbers is recorded by its "filter", which then rejects it. For strings and lists,
 * see pointers.h.
 */
#pragma once

#include "lttng/recording.h"

/* Leaves the data of any other event as it is. */
void spur_use_stack_if_all_numbers(struct spur_probe_data *data, enum spur_switching switching);
