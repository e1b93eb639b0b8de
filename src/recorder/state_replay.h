/* Records the state events that a program has kept in its card, as if they happened now. */
#pragma once

#include "recorder/tenancy.h"

/*
 * For each tracked process of the program. One that is present in the slot's channel already gets
 * only the events that are newly on, unless `again`.
 */
void spur_state_replay(struct spur_program *program, unsigned slot, bool again);

/* For a process that has come by itself: the state that it has from its ancestors. */
void spur_state_replay_inherited(struct spur_presence *presence);
