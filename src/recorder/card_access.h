/* Getting hold of cards, and telling when their programs are gone. */
#pragma once

#include "recorder/users.h"

/* The ids are the kernel's word; only what is in the view is the program's. */
struct spur_card_access {
    struct spur_card_view view;
    int segment;       /* -1 if it was lent */
    uint64_t lifeline; /* of one that was lent; 0 if it has none */
    struct ucred founder;
    bool has_faulted;
};

typedef void spur_segment_visitor(void *context, int segment);

/* Visits the System V segments that look like cards. */
void spur_card_segments_each(spur_segment_visitor *visit, void *context);

/* False unless it is a card that this engine may serve. `*card` must not move until it is closed.
 */
bool spur_card_attach(struct spur_card_access *card, const struct spur_engine *engine, int segment);

/* Makes a card for a program, and puts the descriptors to send in the answer. */
bool spur_card_lend(struct spur_card_access *card, struct spur_user *user, const struct ucred *peer,
                    struct spur_answer *answer, struct spur_error *error);

enum spur_card_use {
    SPUR_CARD_UNUSED,
    SPUR_CARD_DOUBTFUL, /* one other has it, who may be the recorder in the other seat */
    SPUR_CARD_USED,
};

enum spur_card_use spur_card_use(const struct spur_card_access *card, const struct spur_user *user);

void spur_card_close(struct spur_card_access *card);

static inline unsigned spur_engine_seat(const struct spur_engine *engine)
{
    return engine->role == SPUR_ENGINE_SYSTEM ? SPUR_SEAT_SYSTEM : SPUR_SEAT_USER;
}
