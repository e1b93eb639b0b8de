/* Whole messages over a blocking socket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* No delays, and so long a wait for the other side; 0 is no limit. */
void spur_link_set_up(int socket, int patience_seconds);

/* Sends both parts at once. False leaves errno set. */
bool spur_link_send(int socket, const void *head, size_t head_size, const void *body,
                    size_t body_size);

/* False leaves errno set: ECONNRESET at the end, and ETIMEDOUT. */
bool spur_link_receive(int socket, void *bytes, size_t size);
