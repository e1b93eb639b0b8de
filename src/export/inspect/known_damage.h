#pragma once

#include "export/inspect.h"

/* Warns of what opening the reader showed, without reading events. False when out of memory. */
bool spur_warn_of_known_damage(struct spur_inspection *inspection);
