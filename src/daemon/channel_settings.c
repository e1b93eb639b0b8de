#include "daemon/channel_settings.h"

#include "daemon/names.h"

#include <sys/param.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)
#define LEAST_SUBBUFFER_BYTES 4096
#define USUAL_SUBBUFFER_BYTES (MIB / 2)
#define USUAL_SUBBUFFER_COUNT 4

/*
 * A thread at full speed writes a gigabyte a second, and must not run out while the daemon is held
 * up. Memory follows use, so the room costs nothing until then; but a history always fills its own.
 */
#define DEFAULT_MEMORY (256 * MIB)
#define DEFAULT_HISTORY (64 * MIB)

/*
 * LTTng's users choose sizes for buffers that threads share. Here each thread needs a page of its
 * own, and with fewer pages than threads most events would be discarded, however seldom they come.
 */
#define LEAST_DISCARDING_MEMORY (4 * MIB)

static uint64_t round_up(uint64_t wanted, uint64_t least)
{
    uint64_t power = least;
    while (power < wanted && power <= SPUR_MOST_MEMORY)
        power *= 2;
    return power;
}

static bool settle_sizes(struct spur_control_channel *settings,
                         struct spur_channel_options *options, struct spur_error *error)
{
    long configured = sysconf(_SC_NPROCESSORS_CONF);
    uint64_t cpus = configured > 0 ? (uint64_t)configured : 1;
    uint64_t bytes = settings->subbuffer_bytes, count = settings->subbuffer_count;
    if (!bytes && !count)
        bytes = round_up((options->overwrites ? DEFAULT_HISTORY : DEFAULT_MEMORY) /
                             (USUAL_SUBBUFFER_COUNT * cpus),
                         USUAL_SUBBUFFER_BYTES);
    bytes = round_up(bytes ? bytes : USUAL_SUBBUFFER_BYTES, LEAST_SUBBUFFER_BYTES);
    count = round_up(count ? count : USUAL_SUBBUFFER_COUNT, 1);
    if (bytes > SPUR_MOST_MEMORY / cpus / count)
        return spur_error_set(error, "sub-buffer size x count x %u CPUs is over the limit of 32G",
                              (unsigned)cpus);
    settings->subbuffer_bytes = bytes;
    settings->subbuffer_count = count;
    bool discards = !options->overwrites && options->blocking_ns != SPUR_BLOCK_FOR_EVER;
    options->memory_bytes =
        MAX(bytes * count * cpus, discards ? LEAST_DISCARDING_MEMORY : SPUR_LEAST_MEMORY);
    return true;
}

static uint64_t ns_from_us(uint64_t us)
{
    return us > INT64_MAX / 1000 ? INT64_MAX : us * 1000;
}

static uint64_t flush_period_us(const struct spur_control_session *session,
                                const struct spur_control_channel *settings)
{
    uint64_t own = settings->switch_timer_us, live = session->live_timer_us;
    return own && (!live || own < live) ? own : live;
}

bool spur_channel_settle(const struct spur_control_session *session,
                         struct spur_control_channel *settings,
                         struct spur_channel_options *options, struct spur_error *error)
{
    if (!spur_check_channel_name(settings->name, error))
        return false;
    if (settings->file_count && !settings->file_bytes)
        return spur_error_set(error, "a trace file count needs a trace file size");
    if (session->mode == SPUR_SESSION_SNAPSHOT)
        settings->flags |= SPUR_CHANNEL_OVERWRITE;
    else if ((settings->flags & SPUR_CHANNEL_OVERWRITE) && settings->blocking_timeout_us)
        return spur_error_set(error, "a channel that overwrites cannot have a blocking timeout");

    *options = (struct spur_channel_options){
        .name = settings->name,
        /* With an output, all is written out as it comes, and so there is nothing to overwrite. */
        .overwrites = !session->output,
        .blocking_ns = settings->blocking_timeout_us == SPUR_CHANNEL_BLOCK_FOR_EVER
                           ? SPUR_BLOCK_FOR_EVER
                           : ns_from_us(settings->blocking_timeout_us),
        .is_per_process = settings->flags & SPUR_CHANNEL_PER_PROCESS,
        .file_bytes = settings->file_bytes,
        .file_count = settings->file_count,
        .flush_period_ns = ns_from_us(flush_period_us(session, settings)),
    };
    return settle_sizes(settings, options, error);
}
