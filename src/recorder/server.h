/* The socket that traced processes talk to. No client, however slow or wrong, can stall it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/messages.h"

#include <poll.h>

#define SPUR_MAX_CONNECTIONS 128

struct spur_request {
    enum spur_message_kind kind;
    pid_t pid;
    const void *body;
    size_t size;
};

struct spur_reply {
    struct spur_buffer body;
    bool has_descriptors;
    int descriptors[SPUR_DESCRIPTOR_COUNT]; /* the pool's is closed once it is sent */
};

/* False refuses the request, and the client is told why. */
typedef bool spur_request_handler(void *context, const struct spur_request *request,
                                  struct spur_reply *reply, struct spur_error *error);

struct spur_connection {
    int descriptor;
    uint64_t deadline_ns;
    struct spur_buffer input, output;
    size_t sent;
    struct spur_reply reply;
};

struct spur_server {
    struct spur_invitation invitation;
    int listener;
    uint64_t paused_until_ns; /* after running out of descriptors */
    struct spur_connection connections[SPUR_MAX_CONNECTIONS];
    size_t connection_count;
    spur_request_handler *handle;
    void *context;
};

bool spur_server_open(struct spur_server *server, spur_request_handler *handle, void *context,
                      struct spur_error *error);
void spur_server_close(struct spur_server *server);

/* Fills in up to SPUR_MAX_CONNECTIONS + 1 entries for poll(), and returns how many. */
size_t spur_server_watch(const struct spur_server *server, struct pollfd *watched);

/* Does what those same entries now allow. */
void spur_server_serve(struct spur_server *server, const struct pollfd *watched);
