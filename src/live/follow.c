#include "live/follow.h"

#include "ctf/metadata.h"
#include "live/tail.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

struct followed_trace {
    struct spur_feed_trace *fed;
    struct spur_metadata_stamp stamp;
    LIST_ENTRY(followed_trace) link;
    char path[];
};

struct following {
    struct spur_live_source source; /* first, so that it leads here */
    const char *path;
    struct spur_tail *tail;
    LIST_HEAD(, followed_trace) traces;
};

static void end_trace(void *context, struct spur_tail_trace *trace)
{
    (void)context;
    struct followed_trace *followed = trace->user;
    if (!followed)
        return;
    spur_feed_end_trace(followed->fed);
    LIST_REMOVE(followed, link);
    free(followed);
    trace->user = NULL;
}

static struct followed_trace *begin_trace(struct following *following, struct spur_feed *feed,
                                          struct spur_tail_trace *trace)
{
    const char *name = trace->name;
    struct spur_buffer path = {0};
    spur_buffer_format(&path, "%s%s%s", following->path, name ? "/" : "", name ? name : "");
    struct followed_trace *followed =
        path.failed ? NULL : calloc(1, sizeof *followed + path.size + 1);
    if (followed) {
        memcpy(followed->path, path.bytes, path.size);
        followed->fed = spur_feed_add_trace(feed, name, path.bytes);
        LIST_INSERT_HEAD(&following->traces, followed, link);
        trace->user = followed;
    }
    spur_buffer_release(&path);
    return followed && followed->fed ? followed : NULL;
}

static bool update_metadata(struct following *following, struct spur_feed *feed,
                            const struct spur_tail_trace *trace, struct spur_error *error)
{
    struct followed_trace *followed = trace->user;
    struct spur_buffer text = {0};
    bool is_current = spur_tail_read_metadata(following->tail, trace, SPUR_METADATA_MAX_BYTES,
                                              &followed->stamp, &text, error) &&
                      (!text.size || spur_feed_set_metadata(feed, followed->fed, &text, error));
    spur_buffer_release(&text);
    return is_current;
}

/* A packet that the recording has removed shows as a gap in its stream's numbers, if at all. */
static bool pass_on(struct spur_feed *feed, const struct followed_trace *followed,
                    const struct spur_tail_packet *packet, struct spur_error *error)
{
    struct spur_error line;
    size_t size;
    char *bytes = spur_tail_read(packet, &size);
    if (!bytes && errno == ENOENT)
        return true;
    if (!bytes) {
        bool is_damage = errno == EBADMSG;
        spur_error_from_errno(is_damage ? &line : error,
                              "%s/%s: offset %" PRIu64 ": cannot read the packet of the index",
                              followed->path, packet->name, packet->offset_bytes);
        if (is_damage)
            spur_feed_report_damage(feed, line.message);
        return is_damage;
    }
    spur_error_set(&line, "%s/%s", followed->path, packet->name);
    return spur_feed_add_packet(
        feed, followed->fed,
        (struct spur_feed_packet){line.message, packet->offset_bytes, 0, bytes, size}, error);
}

static bool feed_packet(struct following *following, struct spur_feed *feed,
                        const struct spur_tail_packet *packet, struct spur_error *error)
{
    struct followed_trace *followed = packet->trace->user;
    if (!followed && !(followed = begin_trace(following, feed, packet->trace)))
        return spur_error_no_memory(error);
    if ((packet->is_fresh || !followed->stamp.size) &&
        !update_metadata(following, feed, packet->trace, error))
        return false;
    return !followed->stamp.size || pass_on(feed, followed, packet, error);
}

static enum spur_live_progress pull(struct spur_live_source *source, struct spur_feed *feed,
                                    struct spur_horizon *horizon, struct spur_error *error)
{
    struct following *following = (struct following *)source;
    enum spur_tail_status status =
        spur_tail_look(following->tail, error) ? SPUR_TAIL_PACKET : SPUR_TAIL_FAILED;
    while (status == SPUR_TAIL_PACKET && !spur_feed_is_full(feed)) {
        struct spur_tail_packet packet;
        if ((status = spur_tail_take(following->tail, &packet, error)) != SPUR_TAIL_PACKET)
            break;
        if (!feed_packet(following, feed, &packet, error))
            status = SPUR_TAIL_FAILED;
        spur_tail_drop(&packet);
    }
    *horizon = (struct spur_horizon){(int64_t)spur_tail_horizon_ns(following->tail), true};
    if (status == SPUR_TAIL_WRITER_DIED)
        spur_error_set(error, "%s: the recorder died; all that it had written has been read",
                       following->path);
    static const enum spur_live_progress outcomes[] = {
        [SPUR_TAIL_PACKET] = SPUR_LIVE_MORE,    [SPUR_TAIL_WAITING] = SPUR_LIVE_WAITING,
        [SPUR_TAIL_FINISHED] = SPUR_LIVE_ENDED, [SPUR_TAIL_WRITER_DIED] = SPUR_LIVE_CUT_OFF,
        [SPUR_TAIL_FAILED] = SPUR_LIVE_FAILED,
    };
    return outcomes[status];
}

static void close_source(struct spur_live_source *source)
{
    struct following *following = (struct following *)source;
    for (struct followed_trace *trace = LIST_FIRST(&following->traces), *next; trace;
         trace = next) {
        next = LIST_NEXT(trace, link);
        free(trace);
    }
    spur_tail_close(following->tail);
    free(following);
}

bool spur_follow(const char *path, struct spur_live_source **source, struct spur_error *error)
{
    const struct spur_tail_options options = {.open_files = (size_t)getdtablesize() / 3,
                                              .trace_ended = end_trace};
    struct spur_tail *tail = NULL;
    struct stat status;
    *source = NULL;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
        !spur_tail_open(path, &options, &tail, error))
        return false;
    if (!tail)
        return true;
    struct following *following = malloc(sizeof *following);
    if (!following) {
        spur_tail_close(tail);
        return spur_error_no_memory(error);
    }
    *following = (struct following){{pull, close_source}, path, tail};
    *source = &following->source;
    return true;
}
