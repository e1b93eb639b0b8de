#include "convert/sieve.h"

#include "analysis/meaning.h"
#include "read/fxt_origin.h"

static bool is_name_or_state(const struct spur_meaning *meaning)
{
    if (meaning->sense == SPUR_SENSE_FXT)
        return spur_fxt_origin_kind(meaning->origin) == SPUR_FXT_KERNEL_OBJECT;
    return meaning->is_state || meaning->sense == SPUR_SENSE_THREAD_NAME ||
           meaning->sense == SPUR_SENSE_PROCESS_NAME;
}

bool spur_sieve_init(struct spur_sieve *sieve, const struct spur_convert_job *job,
                     struct spur_error *error)
{
    const struct spur_reader *reader = job->reader;
    if (!job->selection.pattern_count && !job->selection.filter)
        return true;
    if (!spur_selector_init(&sieve->selector, reader, &job->selection, error))
        return false;
    struct spur_arena *arena = &sieve->selector.arena;
    sieve->spares = SPUR_ARENA_NEW(arena, bool, reader->type_count);
    if (!sieve->spares)
        return spur_error_no_memory(error);
    if (!job->carries)
        return true;
    const struct spur_meaning *meanings =
        spur_meanings_decide(reader, job->span_rules, arena, error);
    for (size_t i = 0; meanings && i < reader->type_count; i++)
        sieve->spares[i] = is_name_or_state(&meanings[i]);
    return meanings;
}

void spur_sieve_release(struct spur_sieve *sieve)
{
    spur_selector_release(&sieve->selector);
}

size_t spur_sieve_run(const struct spur_sieve *sieve, const struct spur_event *const *events,
                      size_t count, const struct spur_event **kept)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (sieve->spares[events[i]->type->index] ||
            spur_selector_accepts(&sieve->selector, events[i]))
            kept[kept_count++] = events[i];
    return kept_count;
}
