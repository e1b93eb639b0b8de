#include "write/scratch.h"

#include <spur/write.h>

#define TEXT(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define WRITE(...) spur_fxt_writer_write(writer, &(struct spur_fxt_record){__VA_ARGS__}, &error)

static struct spur_fxt_writer *writer;
static struct spur_fxt_reader *reader;
static char long_text[800000];

static void start(void)
{
    assert_done(writer = spur_fxt_writer_open("t.fxt", &error));
}

static void turn_to_reading(void)
{
    assert_done(spur_fxt_writer_close(writer, &error));
    assert_done(reader = spur_fxt_reader_open("t.fxt", &error));
}

static const struct spur_fxt_record *next_of(enum spur_fxt_kind kind)
{
    const struct spur_fxt_record *record;
    do
        assert_int_equal(spur_fxt_reader_next(reader, &record, &error), SPUR_FXT_RECORD);
    while (record->kind != kind);
    return record;
}

static void assert_words(const uint64_t *expected, size_t size)
{
    uint64_t words[64];
    assert_done(spur_fxt_writer_close(writer, &error));
    FILE *file = fopen("t.fxt", "re");
    assert_int_equal(fread(words, 1, sizeof words, file), size);
    fclose(file);
    for (size_t i = 0; i < size / sizeof *words; i++)
        assert_int_equal(le64toh(words[i]), expected[i]);
}

static void an_event_brings_what_it_needs_once(void **state)
{
    (void)state;
    const uint64_t expected[] = {
        0x0016547846040010, /* magic */
        0x0040000000110020,
        0x72757073, /* provider 1, "spur" */
        0x21,
        1000000000, /* initialization */
        0x010033,
        5,
        6, /* thread 1 */
        0x0000000200010022,
        0x6968, /* string 1, "hi" */
        0x0001000101000034,
        7,
        2, /* an instant with its scope */
        0x0001000001020024,
        8, /* a duration's begin */
    };
    start();
    assert_done(WRITE(.kind = SPUR_FXT_MAGIC));
    assert_done(WRITE(.ticks = 7, .thread = {5, 6}, .category = TEXT("hi"), .name = TEXT("hi"),
                      .scope = SPUR_FXT_SCOPE_GLOBAL));
    assert_done(WRITE(SPUR_FXT_DURATION_BEGIN, .ticks = 8, .thread = {5, 6}, .name = TEXT("hi")));
    assert_words(expected, sizeof expected);
}

static void providers_can_be_written_by_hand(void **state)
{
    (void)state;
    const uint64_t expected[] = {
        0x0016547846040010, /* magic */
        0x21,
        5, /* the implicit provider's rate */
        0x0010000000910020,
        0x70,               /* provider 9, "p" */
        0x0000000000930010, /* its buffer was full */
        0x0000000000020010, /* back in provider 0 */
        0x2B,
        77, /* a record of an unknown type */
    };
    const uint64_t raw[] = {htole64(0x2B), htole64(77)};
    start();
    assert_done(WRITE(SPUR_FXT_PROVIDER_SECTION, .id = 0));
    assert_done(WRITE(SPUR_FXT_INITIALIZATION, .ticks_per_second = 5));
    assert_done(WRITE(SPUR_FXT_PROVIDER_INFO, .id = 9, .name = TEXT("p")));
    assert_done(WRITE(SPUR_FXT_PROVIDER_EVENT, .id = 9, .type = SPUR_FXT_PROVIDER_BUFFER_FULL));
    assert_done(WRITE(SPUR_FXT_PROVIDER_SECTION, .id = 0));
    assert_done(WRITE(SPUR_FXT_UNKNOWN, .raw = {(const char *)raw, sizeof raw}));
    assert_words(expected, sizeof expected);
}

static void long_texts_are_cut_between_characters_and_counted(void **state)
{
    (void)state;
    for (size_t i = 0; i + 3 <= sizeof long_text; i += 3)
        memcpy(long_text + i, (char[]){'\xE2', '\x82', '\xAC'}, 3);
    const struct spur_bytes text = {long_text, sizeof long_text - 2};
    struct spur_fxt_argument arguments[SPUR_FXT_MAX_ARGUMENTS];
    for (size_t i = 0; i < SPUR_FXT_MAX_ARGUMENTS; i++)
        arguments[i] = (struct spur_fxt_argument){TEXT("a"), SPUR_FXT_ARGUMENT_STRING,
                                                  .as_bytes = {text.data, 31998 - 3 * i}};
    arguments[0].as_bytes = text;

    start();
    assert_done(WRITE(SPUR_FXT_PROVIDER_INFO, .id = 1, .name = {long_text + 3, 258}));
    assert_done(
        WRITE(.name = text, .arguments = arguments, .argument_count = SPUR_FXT_MAX_ARGUMENTS));
    assert_done(WRITE(SPUR_FXT_LOG, .data = text));
    assert_int_equal(spur_fxt_writer_cut_count(writer), 4);
    turn_to_reading();
    assert_int_equal(next_of(SPUR_FXT_PROVIDER_INFO)->name.size, 255);
    const struct spur_fxt_record *event = next_of(SPUR_FXT_INSTANT);
    assert_int_equal(event->name.size, 31998);
    assert_memory_equal(event->name.data, long_text, 31998);
    for (size_t i = 0; i < SPUR_FXT_MAX_ARGUMENTS; i++)
        assert_int_equal(event->arguments[i].as_bytes.size, 31998 - 3 * i);
    assert_int_equal(next_of(SPUR_FXT_LOG)->data.size, 31998);
    spur_fxt_reader_close(reader);
}

/* The one that is due to be replaced is the outgoing thread, and then the category. */
static void a_full_table_keeps_what_the_record_needs(void **state)
{
    (void)state;
    char name[16];
    start();
    for (uint64_t i = 0; i < 32767; i++)
        assert_done(WRITE(.thread = {1, i % 255}, .name = {name, sprintf(name, "%d", (int)i)}));
    assert_done(
        WRITE(SPUR_FXT_LEGACY_CONTEXT_SWITCH, .thread = {1, 0}, .scheduling.incoming = {2, 2}));
    assert_done(WRITE(SPUR_FXT_COUNTER, .category = TEXT("0"), .name = TEXT("new")));
    turn_to_reading();
    assert_int_equal(next_of(SPUR_FXT_LEGACY_CONTEXT_SWITCH)->thread.process_id, 1);
    const struct spur_fxt_record *counter = next_of(SPUR_FXT_COUNTER);
    assert_int_equal(counter->category.size, 1);
    assert_int_equal(counter->name.size, 3);
    spur_fxt_reader_close(reader);
}

static void what_does_not_fit_is_refused_and_leaves_no_mark(void **state)
{
    (void)state;
    const struct spur_fxt_argument wide = {.type = SPUR_FXT_ARGUMENT_INT32, .as_signed = 1L << 31},
                                   odd = {.type = 11},
                                   blob = {.type = SPUR_FXT_ARGUMENT_BLOB,
                                           .as_bytes = {long_text, 32729}};
    start();
    assert_refused(WRITE(.argument_count = 16),
                   "the number of arguments is 16, and FXT allows at most 15");
    assert_refused(WRITE(.arguments = &wide, .argument_count = 1),
                   "the value of argument 0 does not fit in 32 bits");
    assert_refused(WRITE(.arguments = &odd, .argument_count = 1),
                   "argument 0 has the unknown type 11");
    assert_refused(
        WRITE(.arguments = &blob, .argument_count = 1),
        "the size of the record with its blob arguments is 32768, and FXT allows at most 32760");
    assert_refused(
        WRITE(SPUR_FXT_BLOB, .data = {long_text, 32753}),
        "the size of a blob that is not a large one is 32753, and FXT allows at most 32752");
    assert_refused(WRITE(SPUR_FXT_LEGACY_CONTEXT_SWITCH, .scheduling.cpu = 256),
                   "a legacy context switch's CPU is 256, and FXT allows at most 255");
    assert_refused(WRITE(.scope = 3), "3 is not a scope of an instant event");
    assert_refused(WRITE(SPUR_FXT_THREAD, .id = 256),
                   "the thread's index is 256, and FXT allows at most 255");
    assert_refused(WRITE(SPUR_FXT_INITIALIZATION),
                   "an initialization record needs a tick rate above 0");
    assert_refused(WRITE(SPUR_FXT_UNKNOWN, .raw = TEXT("\x2B\0\0\0\0\0\0\0")),
                   "the raw record has 8 bytes, and its header says 16");
    assert_refused(
        WRITE(SPUR_FXT_UNKNOWN, .raw = TEXT("\x12\0\1\0\0\0\0\0")),
        "a raw record must not change providers, tick rates or tables; write it by its kind");
    assert_refused(WRITE(99), "99 is not a kind of FXT record");
    assert_refused(spur_fxt_writer_open("t.fxt", &error),
                   "'t.fxt' exists, and a trace is never overwritten");
    assert_false(spur_fxt_writer_write(NULL, &(struct spur_fxt_record){0}, &error) ||
                 spur_fxt_writer_flush(NULL, &error) || spur_fxt_writer_cut_count(NULL));
    assert_string_equal(error.message, "'t.fxt' exists, and a trace is never overwritten");
    assert_words(&(uint64_t){0x0016547846040010}, sizeof(uint64_t));
}

static void a_full_disk_is_reported_and_leaves_whole_records(void **state)
{
    (void)state;
    const char *complaint = "cannot write 't.fxt': File too large";
    start();
    assert_done(WRITE(.ticks = 1) && spur_fxt_writer_flush(writer, &error));
    limit_files_to(100001);
    assert_refused(WRITE(SPUR_FXT_LARGE_BLOB_ATTACHMENT, .data = {long_text, 200000}), complaint);
    limit_files_to(RLIM_INFINITY);
    assert_refused(WRITE(.ticks = 2), complaint);
    assert_refused(spur_fxt_writer_close(writer, &error), complaint);

    const struct spur_fxt_record *record;
    assert_done(reader = spur_fxt_reader_open("t.fxt", &error));
    assert_int_equal(next_of(SPUR_FXT_INSTANT)->ticks, 1);
    assert_int_equal(spur_fxt_reader_next(reader, &record, &error), SPUR_FXT_END);
    spur_fxt_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_event_brings_what_it_needs_once),
        SCRATCH_TEST(providers_can_be_written_by_hand),
        SCRATCH_TEST(long_texts_are_cut_between_characters_and_counted),
        SCRATCH_TEST(a_full_table_keeps_what_the_record_needs),
        SCRATCH_TEST(what_does_not_fit_is_refused_and_leaves_no_mark),
        SCRATCH_TEST(a_full_disk_is_reported_and_leaves_whole_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
