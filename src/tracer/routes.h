/* Decides which channels get an event, while recorders change their minds. Async-signal-safe. */
#pragma once

#include "tracer/operands.h"
#include "wire/card.h"

/* Fills in the words of the seat's channels that want the event, and returns how many. */
unsigned spur_routes_choose(const struct spur_switch *event_switch, unsigned seat,
                            struct spur_subject *subject, uint64_t words[SPUR_SLOT_COUNT]);
