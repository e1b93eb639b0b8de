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
    uint64_t last_record; /* the number of the last record that needed it */
    char *text;           /* a long key */
    uint32_t hash;
    uint16_t size; /* 0 when the content is not known */
    uint16_t next; /* in its bucket */
};

struct spur_fxt_dictionary {
    struct spur_fxt_definition *entries; /* index 0 is never used */
    uint16_t *buckets;
    uint32_t capacity, bucket_mask;
    uint32_t last_index, last_taken;
    size_t *text_bytes; /* held by all of a writer's tables together */
};

/* False when out of memory. */
bool spur_fxt_dictionary_init(struct spur_fxt_dictionary *table, uint32_t last_index,
                              size_t *text_bytes);
void spur_fxt_dictionary_release(struct spur_fxt_dictionary *table);

/* The index to use next: each in turn, except those that this record needs. */
uint32_t spur_fxt_dictionary_take_index(struct spur_fxt_dictionary *table, uint64_t record);

/* Replaces an entry; an empty `bytes` only forgets it. False when out of memory. */
bool spur_fxt_dictionary_set(struct spur_fxt_dictionary *table, uint32_t index,
                             struct spur_bytes bytes, uint64_t record);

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

SPUR_INLINE uint32_t spur_fxt_key_hash(struct spur_fxt_key key)
{
    const uint64_t odd = 0x9E3779B97F4A7C15;
    uint64_t hash = key.head * odd;
    if (key.bytes.size > SPUR_FXT_SHORT_KEY_BYTES)
        for (size_t at = 8; at + 8 < key.bytes.size; at += 8)
            hash = (__builtin_bswap64(hash) ^ spur_load_word(key.bytes.data + at)) * odd;
    return __builtin_bswap64((__builtin_bswap64(hash) ^ key.tail) * odd);
}

/* The index that holds these bytes, now marked as needed by the record; 0 if there is none. */
SPUR_INLINE uint32_t spur_fxt_dictionary_find(struct spur_fxt_dictionary *table,
                                              struct spur_bytes bytes, uint64_t record)
{
    struct spur_fxt_key key = spur_fxt_key_of(bytes);
    uint32_t index = table->buckets[spur_fxt_key_hash(key) & table->bucket_mask];
    for (; index; index = table->entries[index].next) {
        struct spur_fxt_definition *entry = &table->entries[index];
        if (SPUR_LIKELY(entry->head == key.head && entry->tail == key.tail &&
                        entry->size == bytes.size) &&
            (bytes.size <= SPUR_FXT_SHORT_KEY_BYTES ||
             memcmp(entry->text, bytes.data, bytes.size) == 0)) {
            entry->last_record = record;
            break;
        }
    }
    return index;
}
