/* The programs that an engine serves. A program is a card, with all the processes that share it. */
#pragma once

#include "recorder/card_access.h"

struct spur_program_event {
    const struct spur_registered_type *type;
    uint32_t switch_offset;
    uint64_t on, ever_on, newly_on; /* sets of slots */
};

struct spur_program_slot {
    struct spur_tenancy *tenancy; /* NULL when it is free */
    uint64_t offer;
    uint64_t lost, lost_ns; /* the card's total, and when it was last read */
};

/* All of it is the engine's own copy: nothing that a program writes is read back as true. */
struct spur_program {
    struct spur_user *user;
    struct spur_card_access card;
    struct spur_cookie cookie;
    uint64_t image;
    struct spur_seat *seat;
    uint32_t term, epoch;

    uint32_t last_table;
    size_t table_bytes;
    struct spur_program_event *events;
    size_t event_count, event_capacity;

    size_t routed_count;   /* of events, whose switches are set */
    size_t first_newly_on; /* no event before it is */
    uint32_t routes_size;  /* in the area that is in use */
    bool has_any_on;
    uint32_t state_horizon; /* later state events found the switches as they were last set */
    uint32_t slots_given;
    struct spur_program_slot slots[SPUR_SLOT_COUNT];
};

struct spur_program *spur_programs_find(const struct spur_engine *engine,
                                        const struct spur_cookie *cookie);

/* These two add a program that has no events yet. The first fails without a word. */
struct spur_program *spur_programs_adopt(struct spur_engine *engine, int segment);
struct spur_program *spur_programs_lend(struct spur_engine *engine,
                                        const struct spur_request *request,
                                        const struct ucred *peer, struct spur_answer *answer,
                                        struct spur_error *error);

/* Registers the tables that are new in its card, and sets their switches. */
void spur_program_update(struct spur_program *program);

/* Adopts and updates every program that can be found, whether or not it has announced itself. */
void spur_programs_scan(struct spur_engine *engine);

/* Removes the programs that have ended, or all of them. */
void spur_programs_sweep(struct spur_engine *engine, bool all);

void spur_program_add_mishaps(const struct spur_program *program, struct spur_mishaps *mishaps);
