/* Steps over the events that the tracer stored, and trusts none of their bytes. */
#pragma once

#include "model/trace_class.h"

/* How to find the end of an event of each class in one stream class. A zeroed table is empty. */
struct spur_walk_table {
    const struct spur_walk_step **plans; /* by id; NULL where there is no class */
    size_t count, capacity;
};

/* Compiles into `arena`. Fails for a layout that the tracer never uses. */
bool spur_walk_table_add(struct spur_walk_table *table, struct spur_arena *arena, uint64_t id,
                         const struct spur_field_class *context,
                         const struct spur_field_class *payload, struct spur_error *error);
void spur_walk_table_release(struct spur_walk_table *table);

struct spur_event_walk {
    const struct spur_walk_table *table;
    const unsigned char *next, *end;
    uint64_t ns, count; /* the time of the event last stepped over, and how many there were */
};

/* The time of the next event. False at the end, or when its header is unsound. */
bool spur_event_walk_peek(const struct spur_event_walk *walk, uint64_t *ns);

/* False, with the walk unchanged, when the next event is not whole and sound. */
bool spur_event_walk_step(struct spur_event_walk *walk);

/* Steps as far as it can, and much faster. */
void spur_event_walk_run(struct spur_event_walk *walk);
