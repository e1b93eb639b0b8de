#include "live/url.h"

#include "live/link.h"
#include "live/protocol.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 60
};

static bool take(const char **text, const char *word)
{
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* Takes `length` bytes, if that is some and they fit. */
static bool take_text(const char **text, size_t length, char *copy, size_t room)
{
    if (!length || length >= room)
        return false;
    *(char *)mempcpy(copy, *text, length) = '\0';
    *text += length;
    return true;
}

/* -1 if it is no such URL. */
static int take_family(const char **text)
{
    return take(text, "net://")    ? AF_UNSPEC
           : take(text, "net4://") ? AF_INET
           : take(text, "net6://") ? AF_INET6
                                   : -1;
}

bool spur_is_live_url(const char *text)
{
    return take_family(&text) >= 0;
}

static bool take_address(const char **text, struct spur_live_url *url)
{
    bool has_brackets = take(text, "[");
    if (!take_text(text, strcspn(*text, has_brackets ? "]" : ":/"), url->host, sizeof url->host) ||
        (has_brackets && !take(text, "]")))
        return false;
    snprintf(url->port, sizeof url->port, "%d", SPUR_LIVE_DEFAULT_PORT);
    if (take(text, ":") &&
        !take_text(text, strspn(*text, "0123456789"), url->port, sizeof url->port))
        return false;
    long port = strtol(url->port, NULL, 10);
    return port > 0 && port <= UINT16_MAX;
}

static bool take_path(const char **text, struct spur_live_url *url)
{
    if (take(text, "/host/") &&
        !(take_text(text, strcspn(*text, "/"), url->traced_host, sizeof url->traced_host) &&
          take(text, "/") &&
          take_text(text, strcspn(*text, "/"), url->session, sizeof url->session)))
        return false;
    take(text, "/");
    return !**text;
}

bool spur_live_url_parse(const char *text, struct spur_live_url *url, struct spur_error *error)
{
    const char *next = text, *start = text;
    *url = (struct spur_live_url){take_family(&next)};
    return (url->family >= 0 && take_address(&next, url) &&
            take_text(&start, next - text, url->server, sizeof url->server) &&
            take_path(&next, url)) ||
           spur_error_set(error, "'%s' is not of the form net://HOST[:PORT][/host/HOSTNAME/NAME]",
                          text);
}

static int connect_to(const struct addrinfo *address)
{
    int link = socket(address->ai_family, address->ai_socktype | SOCK_CLOEXEC, 0);
    if (link < 0)
        return -1;
    spur_link_set_up(link, PATIENCE_SECONDS);
    if (connect(link, address->ai_addr, address->ai_addrlen) == 0)
        return link;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(link);
    errno = cause;
    return -1;
}

int spur_live_url_connect(const struct spur_live_url *url, struct spur_error *error)
{
    const struct addrinfo wish = {.ai_family = url->family, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int link = -1, failure = getaddrinfo(url->host, url->port, &wish, &found);
    if (failure) {
        spur_error_set(error, "cannot find %s: %s", url->server, gai_strerror(failure));
        return -1;
    }
    for (const struct addrinfo *address = found; address && link < 0; address = address->ai_next)
        if ((link = connect_to(address)) < 0)
            spur_error_from_errno(error, "cannot connect to %s", url->server);
    freeaddrinfo(found);
    return link;
}
