/* Reading from an lttng-live server. Each function takes the socket over, whatever happens. */
#pragma once

#include "live/source.h"
#include "live/url.h"

/* Appends a line for each session, as babeltrace2 has it. `text->bytes` is then not NULL. */
bool spur_live_client_list(int socket, const struct spur_live_url *url, struct spur_buffer *text,
                           struct spur_error *error);

/* Attaches to all sessions that have the URL's names. NULL on failure. */
struct spur_live_source *spur_live_client_attach(int socket, const struct spur_live_url *url,
                                                 bool from_start, struct spur_error *error);
