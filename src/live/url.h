/* net://HOST[:PORT][/host/HOSTNAME/NAME], and likewise net4:// and net6://. */
#pragma once

#include "base/error.h"

struct spur_live_url {
    int family;
    char host[256], port[6];
    char server[300];                    /* all before the path */
    char traced_host[256], session[256]; /* empty if there is no path */
};

bool spur_is_live_url(const char *text);
bool spur_live_url_parse(const char *text, struct spur_live_url *url, struct spur_error *error);

/* Returns a socket, or -1. */
int spur_live_url_connect(const struct spur_live_url *url, struct spur_error *error);
