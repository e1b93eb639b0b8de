#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>

/* The other end, `ends[1]`, has said all of this and no more. Neither end ever waits. */
static inline void prepare_speech(int ends[2], const uint8_t *data, size_t size)
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        abort();
    send(ends[1], data, size, 0);
    shutdown(ends[1], SHUT_WR);
}
