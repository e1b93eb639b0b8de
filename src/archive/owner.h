/* Lends this thread another user's ids, as far as files are concerned. */
#pragma once

#include "archive/archive.h"

struct spur_own_ids {
    bool is_lent;
    gid_t *groups;
    int group_count;
};

/* Does nothing for NULL or this process's own user. Call the next even after a failure. */
bool spur_owner_become(const struct spur_owner *owner, struct spur_own_ids *own);

/* Keeps errno. */
void spur_owner_leave(struct spur_own_ids *own);
