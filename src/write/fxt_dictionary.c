#include "write/fxt_dictionary.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16,
    BUCKETS_PER_ENTRY = 8,
    MAX_TEXT_BYTES = 16 << 20, /* beyond it, long strings are written again at each use */
};

static uint16_t *bucket_of(const struct spur_fxt_dictionary *table, uint32_t index)
{
    const struct spur_fxt_definition *entry = &table->entries[index];
    return spur_fxt_bucket_of(
        table, (struct spur_fxt_key){entry->head, entry->tail, {entry->text, entry->size}});
}

static void link_entry(struct spur_fxt_dictionary *table, uint32_t index)
{
    uint16_t *bucket = bucket_of(table, index);
    table->entries[index].next = *bucket;
    *bucket = index;
}

static bool grow(struct spur_fxt_dictionary *table, uint32_t index)
{
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity <= index)
        capacity *= 2;
    struct spur_fxt_definition *entries = realloc(table->entries, capacity * sizeof *entries);
    if (!entries)
        return false;
    table->entries = entries;
    uint16_t *buckets = calloc(capacity, BUCKETS_PER_ENTRY * sizeof *buckets);
    if (!buckets)
        return false;

    memset(entries + table->capacity, 0, (capacity - table->capacity) * sizeof *entries);
    free(table->buckets);
    table->buckets = buckets;
    table->hash_shift = 64 - __builtin_ctz(capacity * BUCKETS_PER_ENTRY);
    table->capacity = capacity;
    for (uint32_t i = 1; i < capacity; i++)
        if (entries[i].size)
            link_entry(table, i);
    return true;
}

static void forget(struct spur_fxt_dictionary *table, uint32_t index)
{
    struct spur_fxt_definition *entry = &table->entries[index];
    if (!entry->size)
        return;
    uint16_t *link = bucket_of(table, index);
    while (*link != index)
        link = &table->entries[*link].next;
    *link = entry->next;
    if (entry->text)
        *table->text_bytes -= entry->size;
    free(entry->text);
    *entry = (struct spur_fxt_definition){0};
}

bool spur_fxt_dictionary_init(struct spur_fxt_dictionary *table, uint32_t last_index,
                              size_t *text_bytes)
{
    *table = (struct spur_fxt_dictionary){.last_index = last_index};
    table->text_bytes = text_bytes;
    return grow(table, 0);
}

void spur_fxt_dictionary_release(struct spur_fxt_dictionary *table)
{
    for (uint32_t i = 1; i < table->capacity; i++) {
        if (table->entries[i].text)
            *table->text_bytes -= table->entries[i].size;
        free(table->entries[i].text);
    }
    free(table->entries);
    free(table->buckets);
    *table = (struct spur_fxt_dictionary){0};
}

uint32_t spur_fxt_dictionary_take_index(struct spur_fxt_dictionary *table, uint32_t record)
{
    uint32_t index = table->last_taken;
    do
        index = index == table->last_index ? 1 : index + 1;
    while (index < table->capacity && table->entries[index].last_record == record);
    return table->last_taken = index;
}

uint32_t spur_fxt_dictionary_find(struct spur_fxt_dictionary *table, struct spur_bytes bytes,
                                  uint32_t record)
{
    uint32_t index = spur_fxt_dictionary_peek(table, bytes);
    table->entries[index].last_record = record;
    return index;
}

bool spur_fxt_dictionary_set(struct spur_fxt_dictionary *table, uint32_t index,
                             struct spur_bytes bytes, uint32_t record)
{
    if (index >= table->capacity && !grow(table, index))
        return false;
    forget(table, index);
    struct spur_fxt_definition *entry = &table->entries[index];
    entry->last_record = record;

    /* Copies of one text would make a long chain, and one is enough. */
    if (!bytes.size || spur_fxt_dictionary_find(table, bytes, record))
        return true;
    if (bytes.size > SPUR_FXT_SHORT_KEY_BYTES) {
        if (*table->text_bytes + bytes.size > MAX_TEXT_BYTES)
            return true;
        if (!(entry->text = malloc(bytes.size)))
            return false;
        memcpy(entry->text, bytes.data, bytes.size);
        *table->text_bytes += bytes.size;
    }
    struct spur_fxt_key key = spur_fxt_key_of(bytes);
    entry->head = key.head;
    entry->tail = key.tail;
    entry->size = bytes.size;

    link_entry(table, index);
    return true;
}
