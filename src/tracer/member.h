/* The process's place among those that share its card. Async-signal-safe, once prepared. */
#pragma once

#include "wire/card.h"

bool spur_member_prepare(void);

/* For a new card, of which this process is the first member. */
void spur_member_found_family(void);

/* Lists a child of fork() in the card, unless it is there, and returns the process's number. */
uint32_t spur_member_join(void);

/* The process has logged state, which its later children inherit. */
void spur_member_note_state(uint32_t sequence);
