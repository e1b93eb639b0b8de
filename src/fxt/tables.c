#include "fxt/tables.h"

#include "base/buffer.h"
#include "fxt/words.h"

#include <stdlib.h>

static const struct spur_fxt_term first_term = {.ticks_per_second = 1000000000};

const struct spur_fxt_provider *spur_fxt_tables_provider(const struct spur_fxt_tables *tables,
                                                         uint32_t id)
{
    return spur_map_get(&tables->providers_by_id, &id, sizeof id);
}

static bool switch_to(struct spur_fxt_tables *tables, uint32_t id, struct spur_error *error)
{
    if ((tables->current = spur_map_get(&tables->providers_by_id, &id, sizeof id)))
        return true;
    if (tables->provider_count++ > SPUR_FXT_MAX_PROVIDERS)
        return spur_error_set(error, "there are more providers than the limit of %d",
                              SPUR_FXT_MAX_PROVIDERS);
    struct spur_fxt_provider *provider = calloc(1, sizeof *provider);
    if (!provider)
        return spur_error_no_memory(error);
    *provider = (struct spur_fxt_provider){
        .id = id, .terms.latest.term = first_term, .next = tables->providers};
    tables->providers = tables->current = provider;
    return spur_map_put(&tables->providers_by_id, &id, sizeof id, provider) ||
           spur_error_no_memory(error);
}

bool spur_fxt_tables_start(struct spur_fxt_tables *tables, struct spur_fxt_place *place,
                           struct spur_error *error)
{
    bool started = switch_to(tables, 0, error);
    *place = (struct spur_fxt_place){tables->current, first_term};
    return started;
}

static void release_table(struct spur_fxt_table *table, bool holds_text)
{
    for (size_t i = 0; i < table->size; i++) {
        struct spur_fxt_slot *slot = &table->slots[i];
        for (size_t k = 0; holds_text && k <= slot->earlier_count; k++)
            free((void *)(k ? slot->earlier[k - 1] : slot->latest).text.data);
        free(slot->earlier);
    }
    free(table->slots);
}

void spur_fxt_tables_release(struct spur_fxt_tables *tables)
{
    for (struct spur_fxt_provider *provider; (provider = tables->providers); free(provider)) {
        tables->providers = provider->next;
        release_table(&provider->strings, true);
        release_table(&provider->threads, false);
        free(provider->terms.earlier);
    }
    spur_map_release(&tables->providers_by_id);
    *tables = (struct spur_fxt_tables){0};
}

/* NULL when out of memory. */
static struct spur_fxt_slot *slot_for(struct spur_fxt_tables *tables, struct spur_fxt_table *table,
                                      size_t index)
{
    size_t old_size = table->size;
    if (!SPUR_ARRAY_RESERVE(table->slots, table->size, index + 1))
        return NULL;
    memset(table->slots + old_size, 0, (table->size - old_size) * sizeof *table->slots);
    tables->live_bytes += (table->size - old_size) * sizeof *table->slots;
    return &table->slots[index];
}

static bool is_kept(const struct spur_fxt_tables *tables, const struct spur_fxt_entry *entry)
{
    return entry->since && entry->since <= tables->history_until;
}

static bool replace(struct spur_fxt_tables *tables, struct spur_fxt_slot *slot,
                    struct spur_fxt_entry entry)
{
    if (is_kept(tables, &slot->latest)) {
        size_t old_capacity = slot->earlier_capacity;
        if (!SPUR_ARRAY_RESERVE(slot->earlier, slot->earlier_capacity, slot->earlier_count + 1))
            return false;
        slot->earlier[slot->earlier_count++] = slot->latest;
        tables->history_bytes += (slot->earlier_capacity - old_capacity) * sizeof entry;
    }
    slot->latest = entry;
    return true;
}

static bool is_in_force(const struct spur_fxt_tables *tables, const struct spur_fxt_entry *entry)
{
    return entry->since > tables->current->terms.latest.term.start;
}

static size_t cost_of(struct spur_bytes text)
{
    return text.data ? text.size + 2 * SPUR_FXT_TEXT_PADDING : 0;
}

static bool define_string(struct spur_fxt_tables *tables, size_t index, struct spur_bytes text,
                          uint64_t since)
{
    struct spur_fxt_slot *slot = slot_for(tables, &tables->current->strings, index);
    if (!slot)
        return false;
    struct spur_fxt_entry old = slot->latest;
    if (is_in_force(tables, &old) && old.text.size == text.size &&
        memcmp(old.text.data, text.data, text.size) == 0)
        return true;
    char *copy = calloc(1, text.size + SPUR_FXT_TEXT_PADDING);
    if (!copy ||
        !replace(tables, slot, (struct spur_fxt_entry){since, .text = {copy, text.size}})) {
        free(copy);
        return false;
    }
    memcpy(copy, text.data, text.size);
    tables->has_replacements |= old.since != 0;
    tables->live_bytes += cost_of(text) - cost_of(old.text);
    if (is_kept(tables, &old))
        tables->history_bytes += cost_of(old.text);
    else
        free((void *)old.text.data);
    return true;
}

static bool define_thread(struct spur_fxt_tables *tables, size_t index,
                          struct spur_fxt_thread thread, uint64_t since)
{
    struct spur_fxt_slot *slot = slot_for(tables, &tables->current->threads, index);
    if (!slot)
        return false;
    if (is_in_force(tables, &slot->latest) &&
        memcmp(&slot->latest.thread, &thread, sizeof thread) == 0)
        return true;
    tables->has_replacements |= slot->latest.since != 0;
    return replace(tables, slot, (struct spur_fxt_entry){since, .thread = thread});
}

static bool define(struct spur_fxt_tables *tables, const struct spur_fxt_record *record)
{
    struct spur_fxt_provider *provider = tables->current;
    uint64_t since = record->offset_bytes + record->raw.size;
    struct spur_fxt_term term = provider->terms.latest.term;
    switch (record->kind) {
    case SPUR_FXT_STRING:
        return !record->id || define_string(tables, record->id, record->data, since);
    case SPUR_FXT_THREAD:
        return !record->id || define_thread(tables, record->id, record->thread, since);
    case SPUR_FXT_INITIALIZATION:
        if (term.ticks_per_second == record->ticks_per_second)
            return true;
        term.ticks_per_second = record->ticks_per_second;
        break;
    case SPUR_FXT_PROVIDER_INFO:
        /* Some writers name their provider only after they have begun to use it. */
        if (!provider->is_named)
            return provider->is_named = true;
        term = (struct spur_fxt_term){first_term.ticks_per_second, record->offset_bytes};
        break;
    default:
        return true;
    }
    return replace(tables, &provider->terms, (struct spur_fxt_entry){since, .term = term});
}

static bool is_switch(const struct spur_fxt_record *record)
{
    return record->kind == SPUR_FXT_PROVIDER_INFO || record->kind == SPUR_FXT_PROVIDER_SECTION;
}

bool spur_fxt_tables_define(struct spur_fxt_tables *tables, const struct spur_fxt_record *record,
                            struct spur_error *error)
{
    if (is_switch(record) && !switch_to(tables, (uint32_t)record->id, error))
        return false;
    if (!define(tables, record))
        return spur_error_no_memory(error);
    return tables->live_bytes <= SPUR_FXT_MAX_TABLE_BYTES ||
           spur_error_set(error, "the string and thread tables are past the limit of %zu MiB",
                          SPUR_FXT_MAX_TABLE_BYTES >> 20);
}

const struct spur_fxt_entry *spur_fxt_slot_earlier(const struct spur_fxt_slot *slot,
                                                   uint64_t offset)
{
    size_t low = 0, high = slot->earlier_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slot->earlier[middle].since <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &slot->earlier[low - 1] : NULL;
}

static struct spur_fxt_term term_at(const struct spur_fxt_slot *terms, uint64_t offset)
{
    const struct spur_fxt_entry *entry =
        terms->latest.since <= offset ? &terms->latest : spur_fxt_slot_earlier(terms, offset);
    return entry ? entry->term : first_term;
}

void spur_fxt_tables_follow(const struct spur_fxt_tables *tables, struct spur_fxt_place *place,
                            const struct spur_fxt_record *record)
{
    uint64_t after = record->offset_bytes + record->raw.size;
    if (is_switch(record)) {
        /* It is there unless the file has changed since. */
        const struct spur_fxt_provider *provider =
            spur_fxt_tables_provider(tables, (uint32_t)record->id);
        place->provider = provider ? provider : place->provider;
    }
    if (is_switch(record) || record->kind == SPUR_FXT_INITIALIZATION)
        place->term = term_at(&place->provider->terms, after);
}
