/* A watch is a recording whose one channel gets only the headers of events, and stores nothing. */
#include "recorder/tenancy.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    WATCH_MEMORY = 2 << 20,
    MOST_WAITING_MATCHES = 1 << 20,
};

struct spur_watch *spur_watch_create(struct spur_engine *engine, const struct spur_rule *rule,
                                     spur_match_handler *handle, void *context,
                                     struct spur_error *error)
{
    struct spur_recording *recording = spur_recording_add(engine, error);
    if (!recording)
        return NULL;
    recording->handle_match = handle;
    recording->match_context = context;
    struct spur_recording_channel *channel = spur_recording_add_channel(
        recording, &(struct spur_channel_options){"watch", WATCH_MEMORY}, error);
    if (channel && spur_channel_set_rules(channel, rule, 1, error) &&
        spur_recording_set_active(recording, true, error))
        return (struct spur_watch *)recording;
    spur_recording_destroy(recording);
    return NULL;
}

void spur_watch_destroy(struct spur_watch *watch)
{
    if (watch)
        spur_recording_destroy((struct spur_recording *)watch);
}

/* Each part of a piece holds whole headers, but the process may still be changing them. */
static bool report_part(const struct spur_tenancy *tenancy, bool is_state, const struct iovec *part,
                        struct spur_match *match)
{
    struct spur_recording *recording = tenancy->channel->recording;
    for (size_t at = 0; at < part->iov_len;) {
        unsigned char header[SPUR_LONG_HEADER_SIZE] = {0};
        uint16_t short_id;
        uint32_t id, low_ns;
        memcpy(header, (const char *)part->iov_base + at, MIN(sizeof header, part->iov_len - at));
        memcpy(&short_id, header, sizeof short_id);
        if (short_id == SPUR_LONG_HEADER_ID) {
            memcpy(&id, header + sizeof short_id, sizeof id);
            memcpy(&match->time_ns, header + sizeof short_id + sizeof id, sizeof match->time_ns);
            at += SPUR_LONG_HEADER_SIZE;
        } else {
            id = short_id;
            memcpy(&low_ns, header + sizeof short_id, sizeof low_ns);
            match->time_ns += (uint32_t)(low_ns - (uint32_t)match->time_ns);
            at += SPUR_SHORT_HEADER_SIZE;
        }
        if (at > part->iov_len || id >= tenancy->numbering.next_ids[is_state])
            return false;
        match->event_name = tenancy->numbered[is_state].items[id]->name;
        if (recording->match_count < MOST_WAITING_MATCHES &&
            SPUR_ARRAY_RESERVE(recording->matches, recording->match_capacity,
                               recording->match_count + 1))
            recording->matches[recording->match_count++] = *match;
        spur_recording_wake(recording);
    }
    return true;
}

bool spur_watch_report(const struct spur_tenancy *tenancy, pid_t pid,
                       const struct spur_piece *piece)
{
    struct spur_match match = {.pid = pid, .time_ns = piece->begin_ns};
    for (size_t i = 0; i < piece->part_count; i++)
        if (!report_part(tenancy, piece->is_state, &piece->parts[i], &match))
            return false;
    return true;
}

void spur_watch_deliver(struct spur_recording *watch)
{
    for (size_t i = 0; i < watch->match_count; i++)
        watch->handle_match(watch->match_context, &watch->matches[i]);
    free(watch->matches);
    watch->matches = NULL;
    watch->match_count = watch->match_capacity = 0;
}
