#include "recorder/summary.h"

#include <inttypes.h>
#include <sys/param.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void say_unused_choices(const struct spur_summary *summary)
{
    const struct spur_recording_options *options = summary->options;
    const struct spur_choice_tally *tally = summary->tally;
    for (size_t i = 0; tally->named && i < options->events.count; i++)
        if (!tally->pattern_matched[i])
            options->say("no event matches the pattern '%s'", options->events.items[i]);
    for (size_t i = 0; tally->at_level && options->filter && i < options->filter->operand_count;
         i++)
        if (!tally->operand_found[i])
            options->say("no chosen event has a number or text called '%s', which the filter reads",
                         options->filter->operands[i].text);
}

static void say_why_empty(const struct spur_summary *summary)
{
    const struct spur_choice_tally *tally = summary->tally;
    spur_say *say = summary->options->say;
    if (!summary->joined_count && !summary->turned_away_count)
        say("no events: no process had a Spur tracepoint; build with libspur-trace and without "
            "SPUR_DISABLE, and keep " SPUR_RECORDER_VARIABLE " in the environment");
    else if (!tally->offered)
        say("no events: no process could register one");
    else if (!tally->named)
        say("no events: the patterns match none of the program's, which are %s",
            tally->sample_names.failed ? "not known" : tally->sample_names.bytes);
    else if (!tally->at_level)
        say("no events: none is at the chosen log level; those declared without one are at "
            "DEBUG_LINE");
    else if (summary->options->filter && !tally->on)
        say("no events: none has all the fields that the filter reads");
    else if (summary->options->filter)
        say("no events: none that the program reached passed the filter");
    else
        say("no events: %" PRIu32 " kind%s on, and the program reached none", tally->on,
            tally->on == 1 ? " was" : "s were");
}

static void say_loss(const struct spur_summary *summary, uint64_t count,
                     const char *cause_and_advice)
{
    if (count)
        summary->options->say("lost %" PRIu64 " event%s: %s", count, plural(count),
                              cause_and_advice);
}

static void say_losses(const struct spur_summary *summary)
{
    const struct spur_totals *totals = &summary->totals;
    uint64_t oversized = MIN(summary->oversized_count, totals->dropped);
    say_loss(
        summary, totals->dropped - oversized,
        summary->options->on_full == SPUR_ON_FULL_DROP
            ? "the buffers were full; raise --memory, choose fewer events, or use --on-full block"
            : "a thread could get no buffer; raise --memory, and check the limit on open files");
    if (oversized)
        summary->options->say("lost %" PRIu64 " event%s: larger than the %" PRIu64
                              " bytes that fit; raise --memory",
                              oversized, plural(oversized), summary->largest_event_bytes);
    say_loss(summary, totals->overwritten,
             "overwritten by newer ones; raise --memory to keep a longer history");
    say_loss(summary, totals->unwritten,
             "the trace could not be written; make room, or choose another disk with -o");
}

static void say_mishaps(const struct spur_summary *summary)
{
    spur_say *say = summary->options->say;
    uint32_t turned_off = atomic_load(&summary->mishaps->turned_off);
    uint32_t unregistered = atomic_load(&summary->mishaps->failed_registrations);
    const char *cause = strerror(atomic_load(&summary->mishaps->last_errno));
    if (summary->turned_away_count)
        say("%" PRIu64 " process%s could not be given buffers; try a lower --memory",
            summary->turned_away_count, summary->turned_away_count == 1 ? "" : "es");
    if (turned_off)
        say("tracing turned itself off in %" PRIu32
            " process%s (%s); later events there are neither recorded nor counted",
            turned_off, turned_off == 1 ? "" : "es", cause);
    if (unregistered)
        say("%" PRIu32 " registration%s failed (%s); those events are neither recorded nor counted",
            unregistered, plural(unregistered), cause);
}

void spur_summary_say(const struct spur_summary *summary)
{
    const struct spur_totals *totals = &summary->totals;
    uint64_t lost = totals->dropped + totals->overwritten + totals->unwritten;
    say_unused_choices(summary);
    say_mishaps(summary);
    if (!totals->recorded && !lost)
        say_why_empty(summary);
    say_losses(summary);
    if (!totals->bytes) {
        summary->options->say("there is no trace: nothing could be written in %s", summary->path);
        return;
    }
    summary->options->say(
        "recorded %" PRIu64 " event%s (%" PRIu64 " bytes, %" PRIu64 " lost) in %s",
        totals->recorded, plural(totals->recorded), totals->bytes, lost, summary->path);
}
