/* The input is all that a server says. */
#include "fuzz_live/speech.h"
#include "live/client.h"

#include <unistd.h>

static void ignore(void *context, const char *message)
{
    (void)context, (void)message;
}

static void read_round(struct spur_feed *feed, struct spur_horizon horizon)
{
    static const struct spur_time_range all = {INT64_MIN, INT64_MAX};
    struct spur_error error;
    struct spur_round round;
    const struct spur_batch *batch;
    if (!spur_feed_begin_round(feed, horizon, &round, &error))
        abort();
    struct spur_cursor *cursor = spur_cursor_open(round.reader, NULL, &error);
    if (cursor)
        spur_cursor_confine(cursor, round.stretches, &all);
    while (cursor && spur_cursor_next(cursor, &batch, &error) == SPUR_READ_BATCH)
        continue;
    spur_cursor_close(cursor);
    spur_feed_end_round(feed);
}

static void read_session(struct spur_live_source *source)
{
    struct spur_error error;
    struct spur_feed *feed = spur_feed_create(0, ignore, NULL);
    for (bool goes_on = true; goes_on;) {
        struct spur_horizon horizon = SPUR_NO_HORIZON;
        goes_on = source->pull(source, feed, &horizon, &error) < SPUR_LIVE_ENDED;
        read_round(feed, goes_on ? horizon : SPUR_LAST_HORIZON);
    }
    spur_feed_destroy(feed);
    source->close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct spur_live_url url = {.traced_host = "h", .session = "s"};
    struct spur_error error;
    struct spur_buffer listing = {0};
    int ends[2];
    prepare_speech(ends, data, size);
    spur_live_client_list(ends[0], &url, &listing, &error);
    spur_buffer_release(&listing);
    close(ends[1]);

    prepare_speech(ends, data, size);
    struct spur_live_source *source = spur_live_client_attach(ends[0], &url, false, &error);
    if (source)
        read_session(source);
    close(ends[1]);
    return 0;
}
