/*
 * The quick way for an event whose strings and thread are in the tables already: one pass, past the
 * end of the buffer's records, which moves only if nothing was missing or unusual.
 */
#include "write/fxt_words.h"

SPUR_INLINE bool is_usual(const struct spur_fxt_writer *writer,
                          const struct spur_fxt_record *record)
{
    const struct spur_fxt_section *provider = writer->provider;
    return (unsigned)record->kind <= SPUR_FXT_FLOW_END &&
           record->argument_count <= SPUR_FXT_MAX_ARGUMENTS &&
           (record->kind != SPUR_FXT_INSTANT || (unsigned)record->scope <= SPUR_FXT_SCOPE_GLOBAL) &&
           !writer->has_failed && writer->at < writer->words + SPUR_FXT_FLUSH_WORDS && provider &&
           provider->ticks_per_second &&
           (!record->provider_id || record->provider_id == provider->id) &&
           (!record->ticks_per_second || record->ticks_per_second == provider->ticks_per_second);
}

SPUR_INLINE bool find_string(const struct spur_fxt_dictionary *strings, struct spur_bytes text,
                             uint64_t *index)
{
    *index = 0;
    return !text.size || (text.size <= SPUR_FXT_MAX_TEXT_BYTES &&
                          (*index = spur_fxt_dictionary_peek(strings, text)));
}

static SPUR_OUTLINE uint64_t *put_arguments(uint64_t *restrict at,
                                            const struct spur_fxt_dictionary *restrict strings,
                                            const struct spur_fxt_argument *restrict argument,
                                            size_t count)
{
    for (const struct spur_fxt_argument *end = argument + count; argument != end; argument++) {
        uint64_t name;
        if (SPUR_UNLIKELY(
                !find_string(strings, argument->name, &name) ||
                !(at = spur_fxt_put_argument(at, argument, name, SPUR_FXT_SMALL_VALUE_BYTES))))
            return NULL;
    }
    return at;
}

SPUR_INLINE bool put_event(struct spur_fxt_writer *writer, const struct spur_fxt_record *record)
{
    const struct spur_fxt_section *provider = writer->provider;
    uint64_t category, name,
        thread = spur_fxt_dictionary_peek(&provider->threads, spur_fxt_thread_key(&record->thread));
    if (SPUR_UNLIKELY(!thread || !find_string(&provider->strings, record->category, &category) ||
                      !find_string(&provider->strings, record->name, &name)))
        return false;
    uint64_t references = thread << 24 | category << 32 | name << 48;
    uint64_t *at = spur_fxt_put_word(writer->at + 1, record->ticks);
    if (record->argument_count &&
        !(at = put_arguments(at, &provider->strings, record->arguments, record->argument_count)))
        return false;
    spur_fxt_end_event(writer, at, record, references);
    return true;
}

bool spur_fxt_writer_write(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                           struct spur_error *error)
{
    if (!writer)
        return false;
    if (SPUR_LIKELY(is_usual(writer, record) && put_event(writer, record)))
        return true;
    return spur_fxt_write_any(writer, record, error);
}
