/* What a provider's string or thread table holds at this point of the file, found by content. */
#pragma once

#include "ctf/bits.h"

#include <spur/read.h>

/* Up to this size, the first and last eight bytes are the whole key. */
#define SPUR_FXT_SHORT_KEY_BYTES 16

struct spur_fxt_key {
    uint64_t head, tail;
    struct spur_bytes bytes; /* never empty */
};

struct spur_fxt_definition {
    uint64_t head, tail;
    char *text;           /* a long key */
    uint32_t last_record; /* the number of the last record that was told to keep it */
    uint16_t size;        /* 0 when the content is not known */
    uint16_t next;        /* in its bucket */
};

struct spur_fxt_dictionary {
    struct spur_fxt_definition *entries; /* index 0 is never used */
    uint16_t *buckets;
    uint32_t capacity, hash_shift;
    uint32_t last_index, last_taken;
    size_t *text_bytes; /* held by all of a writer's tables together */
};

/* False when out of memory. */
bool spur_fxt_dictionary_init(struct spur_fxt_dictionary *table, uint32_t last_index,
                              size_t *text_bytes);
void spur_fxt_dictionary_release(struct spur_fxt_dictionary *table);

/* The index to use next: each in turn, except those that this record needs. */
uint32_t spur_fxt_dictionary_take_index(struct spur_fxt_dictionary *table, uint32_t record);

/* As spur_fxt_dictionary_peek(), and keeps the entry from being replaced during this record. */
uint32_t spur_fxt_dictionary_find(struct spur_fxt_dictionary *table, struct spur_bytes bytes,
                                  uint32_t record);

/* Replaces an entry; an empty `bytes` only forgets it. False when out of memory. */
bool spur_fxt_dictionary_set(struct spur_fxt_dictionary *table, uint32_t index,
                             struct spur_bytes bytes, uint32_t record);

/* Reads no byte outside the text, which is the caller's and has no padding. */
SPUR_INLINE struct spur_fxt_key spur_fxt_key_of(struct spur_bytes bytes)
{
    const char *data = bytes.data;
    size_t size = bytes.size;
    if (size >= 8)
        return (struct spur_fxt_key){spur_load_word(data), spur_load_word(data + size - 8), bytes};
    if (size >= 4) {
        uint32_t head, tail;
        memcpy(&head, data, sizeof head);
        memcpy(&tail, data + size - sizeof tail, sizeof tail);
        return (struct spur_fxt_key){head, tail, bytes};
    }
    return (struct spur_fxt_key){(uint8_t)data[0] | (uint8_t)data[size / 2] << 8,
                                 (uint8_t)data[size - 1], bytes};
}

SPUR_INLINE uint16_t *spur_fxt_bucket_of(const struct spur_fxt_dictionary *table,
                                         struct spur_fxt_key key)
{
    const uint64_t odd = 0x9E3779B97F4A7C15;
    uint64_t hash = key.head * odd;
    for (size_t at = 8; at + 8 < key.bytes.size; at += 8)
        hash = (__builtin_bswap64(hash) ^ spur_load_word(key.bytes.data + at)) * odd;
    return &table->buckets[(hash + key.tail) * odd >> table->hash_shift];
}

SPUR_INLINE bool spur_fxt_defines(const struct spur_fxt_definition *entry, struct spur_fxt_key key)
{
    if (SPUR_UNLIKELY(entry->head != key.head || entry->tail != key.tail ||
                      entry->size != key.bytes.size))
        return false;
    for (size_t at = 8; at + 8 < key.bytes.size; at += 8)
        if (spur_load_word(entry->text + at) != spur_load_word(key.bytes.data + at))
            return false;
    return true;
}

SPUR_INLINE uint64_t spur_fxt_dictionary_search(const struct spur_fxt_dictionary *table,
                                                struct spur_fxt_key key)
{
    /* Entry 0 matches nothing, and ends every chain. */
    uint64_t index = *spur_fxt_bucket_of(table, key);
    while (SPUR_UNLIKELY(!spur_fxt_defines(&table->entries[index], key)))
        if (!(index = table->entries[index].next))
            break;
    return index;
}

/* The index that holds these bytes, which are not empty; 0 if there is none. */
SPUR_INLINE uint64_t spur_fxt_dictionary_peek(const struct spur_fxt_dictionary *table,
                                              struct spur_bytes bytes)
{
    /* Each copy is compiled for its own range of sizes. */
    if (bytes.size < 4)
        return spur_fxt_dictionary_search(table, spur_fxt_key_of(bytes));
    if (bytes.size < 8)
        return spur_fxt_dictionary_search(table, spur_fxt_key_of(bytes));
    if (bytes.size <= SPUR_FXT_SHORT_KEY_BYTES)
        return spur_fxt_dictionary_search(table, spur_fxt_key_of(bytes));
    return spur_fxt_dictionary_search(table, spur_fxt_key_of(bytes));
}
