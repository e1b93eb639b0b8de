/*
 * Running triggers' actions. A firing waits in a bounded queue, since it may come from inside the
 * engine, and since a storm must leave time for commands. Past the bound, firings are merged.
 */
#pragma once

#include "daemon/state.h"

/* `news` has what the condition does not say itself. It calls nothing of the engine. */
void spur_trigger_fire(struct spur_trigger *trigger, struct spur_notification news);

void spur_trigger_drop_firings(struct spur_trigger *trigger);

/* Lets triggers act in turn for a moment, and at least once if any is waiting. */
void spur_firings_work(struct spur_daemon *daemon);
