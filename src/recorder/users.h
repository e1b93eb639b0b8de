/* What the programs of one user share, and how much they may take. */
#pragma once

#include "recorder/bell.h"
#include "recorder/parts.h"
#include "recorder/registry.h"

/* Per user, unless the engine is private. */
#define SPUR_MOST_PROGRAMS 2048
#define SPUR_MOST_PRESENCES 8192 /* processes, counted once per channel that records them */
#define SPUR_MOST_TABLE_BYTES (64u << 20)
#define SPUR_MOST_DEFINITION_BYTES (128u << 20)

struct spur_user {
    struct spur_engine *engine;
    uid_t uid;
    size_t holders;
    struct spur_registry registry;
    const struct spur_registered_type **events; /* by their ids */
    size_t event_count, event_capacity;
    struct spur_bell *bell;
    int lifelines; /* see card_access.c */
    uint64_t lifeline_count;
    size_t program_count, presence_count, table_bytes;
    uint64_t round, effort;
};

/* Finds or adds the user; a private engine has only one. NULL when out of memory. */
struct spur_user *spur_user_hold(struct spur_engine *engine, uid_t uid);
void spur_user_drop(struct spur_user *user);

/* Whether `amount` is within a limit that holds for this user. */
bool spur_user_may_have(const struct spur_user *user, size_t amount, size_t limit);

/* Books work that a program can ask for at no cost to itself. False once the round has had enough.
 */
bool spur_user_may_cause(struct spur_user *user, uint64_t microseconds);

/* Starts the user's bell the first time. */
bool spur_user_provide_bell(struct spur_user *user, struct spur_error *error);

void spur_users_publish_scale(const struct spur_engine *engine);
