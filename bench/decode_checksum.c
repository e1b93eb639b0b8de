/*
 * decode_checksum TRACE...: decodes every value of every field on one thread, and adds them up.
 *
 * The sums wrap at 64 bits. An integer counts as its value, sign-extended; a float as the bits of
 * its double; a string or blob as its bytes, each from 0 to 255. Lengths and tags that are fields
 * count like any other. The checksum covers times, contexts and payloads; the payload sum only
 * the last.
 */
#include <inttypes.h>
#include <spur/read.h>
#include <stdio.h>
#include <stdlib.h>

/* A field that is no structure, with the handles of what is in it resolved once. */
struct leaf {
    const struct spur_field *field;
    enum spur_kind kind;
    struct leaves *inside; /* one for each child */
};

struct leaves {
    struct leaf *items;
    size_t count;
};

struct type_leaves {
    struct leaves contexts, payload;
};

static void *checked(void *memory)
{
    if (!memory) {
        fputs("decode_checksum: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

static void add_leaves(struct leaves *leaves, const struct spur_field *field)
{
    if (!field)
        return;
    size_t child_count = spur_field_child_count(field);
    if (spur_field_kind_of(field) == SPUR_KIND_STRUCT) {
        for (size_t i = 0; i < child_count; i++)
            add_leaves(leaves, spur_field_child(field, i));
        return;
    }
    struct leaves *inside = checked(calloc(child_count + 1, sizeof *inside));
    for (size_t i = 0; i < child_count; i++)
        add_leaves(&inside[i], spur_field_child(field, i));
    leaves->items = checked(realloc(leaves->items, (leaves->count + 1) * sizeof *leaves->items));
    leaves->items[leaves->count++] = (struct leaf){field, spur_field_kind_of(field), inside};
}

static void free_leaves(const struct leaves *leaves)
{
    for (const struct leaf *leaf = leaves->items; leaf != leaves->items + leaves->count; leaf++) {
        for (size_t i = 0; i < spur_field_child_count(leaf->field); i++)
            free_leaves(&leaf->inside[i]);
        free(leaf->inside);
    }
    free(leaves->items);
}

static uint64_t sum_of_nested(const struct leaf *leaf, struct spur_value value);

static inline uint64_t sum_of(const struct leaf *leaf, struct spur_value value)
{
    if (leaf->kind <= SPUR_KIND_BITS)
        return value.as_unsigned;
    if (leaf->kind > SPUR_KIND_BLOB)
        return sum_of_nested(leaf, value);
    struct spur_bytes bytes = spur_value_bytes(value);
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes.size; i++)
        sum += (unsigned char)bytes.data[i];
    return sum;
}

static uint64_t sum_within(const struct leaves *leaves, struct spur_value value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < leaves->count; i++)
        sum += sum_of(&leaves->items[i], spur_value_get(value, leaves->items[i].field));
    return sum;
}

static uint64_t sum_of_nested(const struct leaf *leaf, struct spur_value value)
{
    uint64_t sum = 0;
    if (leaf->kind != SPUR_KIND_ARRAY) {
        struct spur_value chosen = spur_value_chosen(value);
        for (size_t i = 0; chosen.field && i < spur_field_child_count(leaf->field); i++)
            if (spur_field_child(leaf->field, i) == chosen.field)
                return sum_within(&leaf->inside[i], chosen);
        return 0;
    }
    const struct leaves *inside = leaf->inside;
    uint64_t length = spur_value_length(value);
    for (uint64_t i = 0; i < length; i++) {
        struct spur_value element = spur_value_element(value, i);
        bool is_leaf = inside->count == 1 && inside->items->field == element.field;
        sum += is_leaf ? sum_of(inside->items, element) : sum_within(inside, element);
    }
    return sum;
}

static inline uint64_t sum_of_event(const struct leaves *leaves, const struct spur_event *event)
{
    uint64_t sum = 0;
    const struct leaf *leaf = leaves->items;
    for (size_t left = leaves->count; left; left--, leaf++)
        sum += sum_of(leaf, spur_event_get(event, leaf->field));
    return sum;
}

static int sum_events(struct spur_cursor *cursor, const struct type_leaves *types)
{
    uint64_t count = 0, others = 0, payloads = 0;
    bool is_damaged = false;
    struct spur_error error;
    const struct spur_batch *batch;
    enum spur_read_status status;
    while ((status = spur_cursor_next(cursor, &batch, &error)) == SPUR_READ_BATCH) {
        for (size_t i = 0; i < batch->event_count; i++) {
            const struct spur_event *event = batch->events[i];
            const struct type_leaves *type =
                &types[spur_event_type_index(spur_event_type_of(event))];
            others += (uint64_t)spur_event_time_ns(event) + sum_of_event(&type->contexts, event);
            payloads += sum_of_event(&type->payload, event);
        }
        count += batch->event_count;
        for (size_t i = 0; i < batch->report_count; i++) {
            fprintf(stderr, "decode_checksum: %s\n", batch->reports[i]->message);
            is_damaged |= batch->reports[i]->kind == SPUR_REPORT_DAMAGE;
        }
    }
    if (status == SPUR_READ_FAILED) {
        fprintf(stderr, "decode_checksum: %s\n", error.message);
        return 1;
    }
    printf("events %" PRIu64 "\nchecksum %" PRIu64 "\npayload_sum %" PRIu64 "\n", count,
           others + payloads, payloads);
    return is_damaged ? 3 : 0;
}

int main(int argc, char **argv)
{
    struct spur_error error;
    struct spur_reader *reader = spur_reader_open((const char **)argv + 1, argc - 1, NULL, &error);
    struct spur_cursor *cursor = reader ? spur_cursor_open(reader, NULL, &error) : NULL;
    if (!cursor) {
        fprintf(stderr, "decode_checksum: %s\n", error.message);
        spur_reader_close(reader);
        return 1;
    }
    size_t type_count = spur_reader_type_count(reader);
    struct type_leaves *types = checked(calloc(type_count + 1, sizeof *types));
    for (size_t i = 0; i < type_count; i++)
        for (enum spur_root root = 0; root <= SPUR_ROOT_PAYLOAD; root++)
            add_leaves(root == SPUR_ROOT_PAYLOAD ? &types[i].payload : &types[i].contexts,
                       spur_event_type_root(spur_reader_type(reader, i), root));

    int status = sum_events(cursor, types);
    for (size_t i = 0; i < type_count; i++) {
        free_leaves(&types[i].contexts);
        free_leaves(&types[i].payload);
    }
    free(types);
    spur_cursor_close(cursor);
    spur_reader_close(reader);
    return status;
}
