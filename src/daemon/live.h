/* Telling the live server about sessions. These do nothing for a session in another mode. */
#pragma once

#include "daemon/state.h"

/* Listens, if this is the first. It comes before anything is made on disk, as it may well fail. */
bool spur_live_prepare(struct spur_daemon *daemon, const struct spur_session *session,
                       struct spur_error *error);

/* Once its recording exists. Sets its `live_url`. `owner` is as its archive has it. */
bool spur_live_offer(struct spur_daemon *daemon, struct spur_session *session,
                     const struct spur_owner *owner, struct spur_error *error);

/* Undoes either, once the session is not among the daemon's. The last one ends the listening. */
void spur_live_withdraw(struct spur_daemon *daemon, struct spur_session *session);
