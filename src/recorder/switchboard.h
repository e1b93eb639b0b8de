/* Writes what the recordings want into cards: routes, filters and switches. */
#pragma once

#include "recorder/programs.h"

/* Both go on to declare the events that come on, and to replay their state. */

/* Sets the switches of the events that the program has added. */
void spur_switchboard_extend(struct spur_program *program);

/* Sets every switch of every program anew. */
void spur_switchboard_renew(struct spur_engine *engine);

/* A word of 0 turns it off. */
void spur_switchboard_set(struct spur_program *program, uint32_t switch_offset, uint64_t word);
