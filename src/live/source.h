/* Where a feed's metadata and packets come from. */
#pragma once

#include "live/feed.h"

enum spur_live_progress {
    SPUR_LIVE_MORE,    /* is there already */
    SPUR_LIVE_WAITING, /* for more to happen */
    SPUR_LIVE_ENDED,
    SPUR_LIVE_CUT_OFF, /* ended badly, as the error says */
    SPUR_LIVE_FAILED,
};

struct spur_live_source {
    /* Adds what has arrived until the feed is full. It is the same feed each time. */
    enum spur_live_progress (*pull)(struct spur_live_source *source, struct spur_feed *feed,
                                    struct spur_horizon *horizon, struct spur_error *error);

    /* It does not touch the feed, which may be gone. */
    void (*close)(struct spur_live_source *source);
};
