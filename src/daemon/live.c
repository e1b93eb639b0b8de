#include "daemon/live.h"

#include "live/server.h"

#include <stdlib.h>

bool spur_live_prepare(struct spur_daemon *daemon, const struct spur_session *session,
                       struct spur_error *error)
{
    if (session->settings->mode != SPUR_SESSION_LIVE || daemon->live_server)
        return true;
    daemon->live_server =
        spur_live_server_start(daemon->live_address.host, daemon->live_address.port, error);
    return daemon->live_server;
}

bool spur_live_offer(struct spur_daemon *daemon, struct spur_session *session,
                     const struct spur_owner *owner, struct spur_error *error)
{
    const struct spur_control_session *settings = session->settings;
    if (settings->mode != SPUR_SESSION_LIVE)
        return true;
    const struct spur_live_offer offer = {settings->name, settings->output, owner,
                                          settings->live_timer_us, (int)settings->ctf_version};
    session->live_url = spur_live_server_offer(daemon->live_server, session, &offer, error);
    return session->live_url;
}

void spur_live_withdraw(struct spur_daemon *daemon, struct spur_session *session)
{
    free(session->live_url);
    session->live_url = NULL;
    if (!daemon->live_server || spur_live_server_withdraw(session))
        return;
    spur_live_server_stop(daemon->live_server);
    daemon->live_server = NULL;
}
