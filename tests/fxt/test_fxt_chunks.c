/* <spur/fxt.h>, through libspur as a program would use it. */
#include "support/unit.h"

#include <spur/fxt.h>
#include <stdlib.h>
#include <string.h>

/* In this machine's byte order, whichever that is. The texts read the same both ways. */
static const uint64_t words[] = {
    0x0016547846040010, /* magic */
    0x0000000800010022,
    0x6161616161616161, /* string 1 */
    0x0000000000020033,
    5,
    6, /* thread 2 */
    0x0001000002200054,
    70,                 /* an instant with two arguments: */
    0x000000000000001F, /* of unknown type */
    0x0000000000010024,
    42, /* a uint64 */
    0x0009000002000024,
    80,                 /* with a string that is not defined */
    0x000000000000001B, /* of unknown type */
    0,
    1,
    0x0016547846040010, /* a size of 0, and a new start */
    0x0001000002000024,
    90,                 /* an instant */
    0x0001000002000024, /* and half of one */
};

/* One letter for each thing that the reader gives: a record's kind from 'A' on, or '!'. */
static const char expected[] = "UZ[A!\\!UA!";

static void check_record(const struct spur_fxt_record *record)
{
    assert_memory_equal(record->raw.data, (const char *)words + record->offset_bytes,
                        record->raw.size);
    if (record->kind != SPUR_FXT_INSTANT)
        return;
    assert_int_equal(record->name.size, 8);
    assert_memory_equal(record->name.data, "aaaaaaaa", 8);
    assert_true(record->thread.process_id == 5 && record->thread.thread_id == 6);
    assert_int_equal(record->argument_count, record->ticks == 70);
    assert_true(!record->argument_count || record->arguments->as_unsigned == 42);
}

/* Each chunk has memory of its own, at an odd address, which is freed once it is used up. */
static void read_in_chunks_of(size_t chunk_size)
{
    struct spur_fxt_reader *reader = spur_fxt_reader_create();
    char seen[2 * sizeof expected] = "", *chunk = NULL;
    const struct spur_fxt_record *record;
    struct spur_error error;
    size_t fed = 0;
    for (enum spur_fxt_status status; (status = spur_fxt_reader_next(reader, &record, &error));) {
        assert_true(status != SPUR_FXT_FAILED && strlen(seen) < sizeof expected);
        if (status == SPUR_FXT_RECORD)
            check_record(record);
        if (status != SPUR_FXT_NEEDS_DATA) {
            seen[strlen(seen)] = (char)(status == SPUR_FXT_DAMAGE ? '!' : 'A' + record->kind);
            continue;
        }
        size_t size = chunk_size < sizeof words - fed ? chunk_size : sizeof words - fed;
        free(chunk);
        chunk = malloc(size + 1);
        spur_fxt_reader_feed(reader, memcpy(chunk + 1, (const char *)words + fed, size), size);
        if ((fed += size) == sizeof words)
            spur_fxt_reader_finish(reader);
    }
    assert_string_equal(seen, expected);
    assert_string_equal(error.message, "offset 152: the data ends inside a record");
    struct spur_fxt_skipped skipped = spur_fxt_reader_skipped(reader);
    assert_true(skipped.unknown_records == 1 && skipped.unknown_arguments == 1);
    assert_int_equal(spur_fxt_reader_next(reader, &record, &error), SPUR_FXT_END);
    spur_fxt_reader_close(reader);
    free(chunk);
}

static void chunks_of_any_size_give_the_same(void **state)
{
    (void)state;
    for (size_t size = 1; size <= sizeof words; size++)
        read_in_chunks_of(size);
}

static void a_record_within_a_chunk_is_not_copied(void **state)
{
    (void)state;
    struct spur_fxt_reader *reader = spur_fxt_reader_create();
    const struct spur_fxt_record *record;
    struct spur_error error;
    spur_fxt_reader_feed(reader, words + 1, 2 * sizeof *words);
    assert_int_equal(spur_fxt_reader_next(reader, &record, &error), SPUR_FXT_RECORD);
    assert_ptr_equal(record->data.data, words + 2);
    assert_int_equal(spur_fxt_reader_next(reader, &record, &error), SPUR_FXT_NEEDS_DATA);
    spur_fxt_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_of_any_size_give_the_same),
        cmocka_unit_test(a_record_within_a_chunk_is_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
