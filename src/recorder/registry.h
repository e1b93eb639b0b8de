/*
 * The registry: checks what programs register, merges equal definitions, keeps different ones
 * apart whatever their names, and gives the chosen events their ids. Not thread-safe.
 */
#pragma once

#include "archive/archive.h"
#include "base/buffer.h"
#include "recorder/types.h"

#define SPUR_MAX_NAMED_TYPES 65535
#define SPUR_MAX_EVENT_CLASSES 65535 /* a short header's ids */

struct spur_registry_listener {
    /* An event that no program has registered before. Returns what to answer for it from now on. */
    uint32_t (*new_event)(void *context, const struct spur_registered_type *event);
    /* An event that is unsound. Its answer is 0. */
    void (*refused_event)(void *context, const char *message);
    void *context;
};

/* Set the listener and perhaps the limit, and zero the rest. */
struct spur_registry {
    struct spur_registry_listener listener;
    size_t most_bytes; /* of definitions; 0 is no limit */
    struct spur_arena arena;
    struct spur_map definitions, refusals;
    uint32_t type_count, event_count, refusal_count;
};

/* The events that one user has in one channel. It starts zeroed. */
struct spur_numbering {
    uint32_t next_ids[2]; /* by whether they are state */
    uint64_t expanded_count;
};

/*
 * Takes one registration and appends a u32 answer per event. False when it is not even a list
 * of records, or memory has run out.
 */
bool spur_registry_register(struct spur_registry *registry, const void *table, size_t size,
                            struct spur_buffer *answers, struct spur_error *error);

/* Gives the event an id. False past a limit. */
bool spur_numbering_add(struct spur_numbering *numbering, const struct spur_registered_type *event,
                        uint32_t *id, struct spur_error *error);

struct spur_declaration spur_declaration_of(const struct spur_registered_type *event,
                                            uint32_t channel, uint32_t id);

/* Tells the listener, unless it has heard this, or a hundred others, before. */
void spur_registry_refuse(struct spur_registry *registry, const char *message);

void spur_registry_release(struct spur_registry *registry);
