/* The client's end of the control socket. What fails here sets errno as <spur/control.h> says. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "control/protocol.h"

#include <sys/un.h>

/* Sets errno and gives false. */
#define SPUR_CONTROL_FAIL(error, number, ...) \
    (spur_error_set(error, __VA_ARGS__), errno = (number), false)

/* Whether SPUR_RUNDIR names the run folder. */
bool spur_run_folder_is_chosen(void);

/* An O_PATH descriptor, or -1 with errno as open() left it. */
int spur_run_folder_open(const char *path);

/* Of the control socket, however long the path. It holds while `folder` is open. */
struct sockaddr_un spur_control_address(const char *path, int folder);

/* A socket on which a daemon that may be trusted has greeted us, or -1. */
int spur_control_dial(const char *run_folder, struct spur_error *error);

bool spur_control_send(int socket, const struct spur_control_request *request,
                       struct spur_error *error);

/* Replaces `text`, and reads nothing beyond the frame. A refusal is a failure. */
bool spur_control_receive(int socket, struct spur_buffer *text, struct spur_error *error);
