/* Records the state events that a program has kept in its card, as if they happened now. */
#pragma once

#include "recorder/tenancy.h"

/*
 * Switches are set between these two, under the log's lock, so that each state event is either
 * replayed or finds its switch on. The engine does not wait for a thread that is held up with the
 * lock, whose one event may then do both.
 */
void spur_state_log_lock(struct spur_program *program);
void spur_state_log_unlock(struct spur_program *program);

/* What a process gets that is present in the channel already. Any other gets all that is on. */
enum spur_replay_reason {
    SPUR_REPLAY_SWITCHED, /* what is newly on, and was logged before that */
    SPUR_REPLAY_TRACKED,  /* nothing */
    SPUR_REPLAY_AGAIN,    /* all */
};

/* For each tracked process of the program, in the slot's channel. */
void spur_state_replay(struct spur_program *program, unsigned slot, enum spur_replay_reason reason);

/* For a process that has come by itself: the state that it has from its ancestors. */
void spur_state_replay_inherited(struct spur_presence *presence);
