#include "daemon/live.h"

#include "daemon/sessions.h"

bool spur_live_prepare(struct spur_daemon *daemon, const struct spur_session *session,
                       struct spur_error *error)
{
    (void)daemon, (void)session, (void)error;
    return true;
}

bool spur_live_offer(struct spur_daemon *daemon, struct spur_session *session,
                     struct spur_error *error)
{
    (void)daemon, (void)error;
    if (session->settings->mode == SPUR_SESSION_LIVE)
        spur_session_warn(session, "this daemon has no live server; follow the output's files");
    return true;
}

void spur_live_withdraw(struct spur_daemon *daemon, struct spur_session *session)
{
    (void)daemon, (void)session;
}
