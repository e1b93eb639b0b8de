/* One request to the recorder and its reply, over a connection of their own. Signal-safe. */
#pragma once

#include "wire/messages.h"

struct spur_exchange {
    enum spur_message_kind kind;
    const void *request;
    size_t request_size;
    void *reply;
    size_t reply_size;
    int descriptors[SPUR_DESCRIPTOR_COUNT]; /* that came with the reply, or -1; the caller closes
                                               them */
    char refusal[200];                      /* the recorder's reason, if it refused */
};

/* Returns 0, or an errno value. */
int spur_exchange_run(struct spur_exchange *exchange, const struct spur_invitation *invitation);
