/* The records that others depend on: providers, tick rates, and the entries of tables. */
#include "write/fxt_state.h"

#include <inttypes.h>
#include <stdlib.h>

#define DEFAULT_TICKS_PER_SECOND 1000000000

enum {
    PROVIDER_INFO = 1,
    PROVIDER_SECTION,
    PROVIDER_EVENT,
    MAX_PROVIDER_NAME_BYTES = 255,
    DEFAULT_PROVIDER_ID = 1,
};

bool spur_fxt_check(uint64_t value, uint64_t most, const char *what, struct spur_error *error)
{
    return value <= most ||
           spur_error_set(error, "%s is %" PRIu64 ", and FXT allows at most %" PRIu64, what, value,
                          most);
}

struct spur_bytes spur_fxt_cut(struct spur_fxt_writer *writer, struct spur_bytes text, size_t limit)
{
    if (text.size <= limit)
        return text;
    writer->cut_count++;
    text.size = limit;
    /* A character has at most three bytes after its first. */
    while (text.size > limit - 3 && (text.data[text.size] & 0xC0) == 0x80)
        text.size--;
    return text;
}

static void put_metadata(struct spur_fxt_writer *writer, uint64_t subtype, uint64_t provider_id,
                         uint64_t detail, struct spur_bytes name)
{
    spur_fxt_end(writer, spur_fxt_put_bytes(spur_fxt_begin(writer), name),
                 SPUR_FXT_TYPE_METADATA | subtype << 16 | provider_id << 20 | detail << 52);
}

static struct spur_fxt_section *find_provider(const struct spur_fxt_writer *writer, uint32_t id)
{
    return spur_map_get(&writer->providers_by_id, &id, sizeof id);
}

/* Makes it current with empty tables, as a reader does, even if it was known. */
static void reset_provider(struct spur_fxt_writer *writer, uint32_t id)
{
    struct spur_fxt_section *provider = find_provider(writer, id);
    if (!provider) {
        provider = calloc(1, sizeof *provider);
        if (!provider || !spur_map_put(&writer->providers_by_id, &id, sizeof id, provider)) {
            free(provider);
            spur_fxt_run_out_of_memory(writer);
            return;
        }
        provider->id = id;
        provider->older = writer->newest;
        writer->newest = provider;
    }
    writer->provider = provider;
    provider->ticks_per_second = 0;
    spur_fxt_dictionary_release(&provider->strings);
    spur_fxt_dictionary_release(&provider->threads);
    if (!spur_fxt_dictionary_init(&provider->strings, SPUR_FXT_LAST_STRING_INDEX,
                                  &writer->text_bytes) ||
        !spur_fxt_dictionary_init(&provider->threads, SPUR_FXT_LAST_THREAD_INDEX,
                                  &writer->text_bytes))
        spur_fxt_run_out_of_memory(writer);
}

static void declare_provider(struct spur_fxt_writer *writer, uint32_t id, struct spur_bytes name)
{
    name = spur_fxt_cut(writer, name, MAX_PROVIDER_NAME_BYTES);
    put_metadata(writer, PROVIDER_INFO, id, name.size, name);
    reset_provider(writer, id);
}

/* Readers drop what follows a section of a provider that they do not know, except provider 0. */
static void switch_provider(struct spur_fxt_writer *writer, uint32_t id)
{
    struct spur_fxt_section *provider = find_provider(writer, id);
    if (!provider && id) {
        declare_provider(writer, id, (struct spur_bytes){"spur", strlen("spur")});
        return;
    }
    if (writer->provider)
        put_metadata(writer, PROVIDER_SECTION, id, 0, (struct spur_bytes){0});
    if (provider)
        writer->provider = provider;
    else
        reset_provider(writer, id);
}

/* False after a failure. */
static bool choose_provider(struct spur_fxt_writer *writer, uint32_t id)
{
    if (!writer->provider)
        switch_provider(writer, id ? id : DEFAULT_PROVIDER_ID);
    else if (id && id != writer->provider->id)
        switch_provider(writer, id);
    return !writer->has_failed;
}

static void put_initialization(struct spur_fxt_writer *writer, uint64_t ticks_per_second)
{
    spur_fxt_end(writer, spur_fxt_put_word(spur_fxt_begin(writer), ticks_per_second),
                 SPUR_FXT_TYPE_INITIALIZATION);
    writer->provider->ticks_per_second = ticks_per_second;
}

void spur_fxt_enter_provider(struct spur_fxt_writer *writer, const struct spur_fxt_record *record)
{
    if (!choose_provider(writer, record->provider_id))
        return;
    uint64_t current = writer->provider->ticks_per_second, wanted = record->ticks_per_second;
    if (!current || (wanted && wanted != current))
        put_initialization(writer, wanted ? wanted : DEFAULT_TICKS_PER_SECOND);
}

static void define_string(struct spur_fxt_writer *writer, uint64_t index, struct spur_bytes text)
{
    spur_fxt_end(writer, spur_fxt_put_bytes(spur_fxt_begin(writer), text),
                 SPUR_FXT_TYPE_STRING | index << 16 | (uint64_t)text.size << 32);
    if (index &&
        !spur_fxt_dictionary_set(&writer->provider->strings, index, text, writer->record_number))
        spur_fxt_run_out_of_memory(writer);
}

static void define_thread(struct spur_fxt_writer *writer, uint64_t index,
                          const struct spur_fxt_thread *thread)
{
    uint64_t *at = spur_fxt_put_word(spur_fxt_begin(writer), thread->process_id);
    spur_fxt_end(writer, spur_fxt_put_word(at, thread->thread_id),
                 SPUR_FXT_TYPE_THREAD | index << 16);
    struct spur_bytes key = spur_fxt_thread_key(thread);
    if (index &&
        !spur_fxt_dictionary_set(&writer->provider->threads, index, key, writer->record_number))
        spur_fxt_run_out_of_memory(writer);
}

uint32_t spur_fxt_add_string(struct spur_fxt_writer *writer, struct spur_bytes text)
{
    struct spur_fxt_dictionary *strings = &writer->provider->strings;
    if (!text.size)
        return 0;
    text = spur_fxt_cut(writer, text, SPUR_FXT_MAX_TEXT_BYTES);
    uint32_t index = spur_fxt_dictionary_find(strings, text, writer->record_number);
    if (!index) {
        index = spur_fxt_dictionary_take_index(strings, writer->record_number);
        define_string(writer, index, text);
    }
    return index;
}

uint32_t spur_fxt_add_thread(struct spur_fxt_writer *writer, const struct spur_fxt_thread *thread)
{
    struct spur_fxt_dictionary *threads = &writer->provider->threads;
    uint32_t index =
        spur_fxt_dictionary_find(threads, spur_fxt_thread_key(thread), writer->record_number);
    if (!index) {
        index = spur_fxt_dictionary_take_index(threads, writer->record_number);
        define_thread(writer, index, thread);
    }
    return index;
}

static bool put_provider_record(struct spur_fxt_writer *writer,
                                const struct spur_fxt_record *record, struct spur_error *error)
{
    if (!spur_fxt_check(record->id, UINT32_MAX, "the provider's id", error))
        return false;
    if (record->kind == SPUR_FXT_PROVIDER_INFO) {
        declare_provider(writer, record->id, record->name);
        return true;
    }
    if (record->kind == SPUR_FXT_PROVIDER_SECTION) {
        switch_provider(writer, record->id);
        return true;
    }
    if (!spur_fxt_check(record->type, 15, "the provider event's type", error))
        return false;
    if (choose_provider(writer, record->provider_id))
        put_metadata(writer, PROVIDER_EVENT, record->id, record->type, (struct spur_bytes){0});
    return true;
}

static bool put_raw(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                    struct spur_error *error)
{
    struct spur_bytes raw = record->raw;
    uint64_t header = raw.size >= 8 ? le64toh(spur_load_word(raw.data)) : 0, type = header & 15;
    if (!raw.size || spur_fxt_record_bytes(header) != raw.size)
        return spur_error_set(error, "the raw record has %zu bytes, and its header says %" PRIu64,
                              raw.size, spur_fxt_record_bytes(header));
    uint64_t subtype = header >> 16 & 15;
    if (type == SPUR_FXT_TYPE_METADATA ? subtype == PROVIDER_INFO || subtype == PROVIDER_SECTION
                                       : type <= SPUR_FXT_TYPE_THREAD)
        return spur_error_set(error, "a raw record must not change providers, tick rates or "
                                     "tables; write it by its kind");
    spur_fxt_enter_provider(writer, record);
    if (raw.size / 8 > SPUR_FXT_MAX_WORDS)
        spur_fxt_drain(writer, raw);
    else
        writer->at = spur_fxt_put_bytes(spur_fxt_begin(writer) - 1, raw);
    return true;
}

bool spur_fxt_put_framing(struct spur_fxt_writer *writer, const struct spur_fxt_record *record,
                          struct spur_error *error)
{
    switch (record->kind) {
    case SPUR_FXT_MAGIC:
        /* A copy of a file begins with one, not two. */
        if (spur_fxt_writer_size_bytes(writer) != sizeof(uint64_t))
            spur_fxt_end(writer, spur_fxt_begin(writer), SPUR_FXT_MAGIC_WORD);
        return true;
    case SPUR_FXT_PROVIDER_INFO:
    case SPUR_FXT_PROVIDER_SECTION:
    case SPUR_FXT_PROVIDER_EVENT:
        return put_provider_record(writer, record, error);
    case SPUR_FXT_INITIALIZATION:
        if (!record->ticks_per_second)
            return spur_error_set(error, "an initialization record needs a tick rate above 0");
        if (choose_provider(writer, record->provider_id))
            put_initialization(writer, record->ticks_per_second);
        return true;
    case SPUR_FXT_STRING:
        if (!spur_fxt_check(record->id, SPUR_FXT_LAST_STRING_INDEX, "the string's index", error))
            return false;
        if (choose_provider(writer, record->provider_id))
            define_string(writer, record->id,
                          spur_fxt_cut(writer, record->data, SPUR_FXT_MAX_TEXT_BYTES));
        return true;
    case SPUR_FXT_THREAD:
        if (!spur_fxt_check(record->id, SPUR_FXT_LAST_THREAD_INDEX, "the thread's index", error))
            return false;
        if (choose_provider(writer, record->provider_id))
            define_thread(writer, record->id, &record->thread);
        return true;
    case SPUR_FXT_UNKNOWN:
        return put_raw(writer, record, error);
    default:
        return spur_error_set(error, "%d is not a kind of FXT record", (int)record->kind);
    }
}
