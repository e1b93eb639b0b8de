#include "write/listing.h"

#include <math.h>
#include <spur/write.h>
#include <sys/stat.h>

#define LIST(type, ...) \
    (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define FIELDS(...) LIST(struct spur_ctf_field, __VA_ARGS__)
#define CHILDREN(...) .children = FIELDS(__VA_ARGS__)
#define LABELS(...) .labels = LIST(struct spur_ctf_label, __VA_ARGS__)
#define DEFINE(...) spur_ctf_add_event_class(writer, "e", FIELDS(__VA_ARGS__), NULL, &error)
#define WRITE(class, cycles, ...) \
    spur_ctf_write(stream, class, cycles, LIST(struct spur_ctf_value, __VA_ARGS__), &error)

#define IN_CLASS "event class 'e': "
#define IN_EVENT "cannot write event 'e': "

static struct spur_ctf_writer *writer;
static struct spur_ctf_stream *stream;

static void start(uint64_t flags, uint64_t packet_bytes)
{
    const struct spur_ctf_writer_options options = {sizeof options, flags, packet_bytes};
    assert_done(writer = spur_ctf_writer_open("t", &options, &error));
    assert_done(stream = spur_ctf_add_stream(writer, NULL, &error));
}

static void finish(const char *listing)
{
    assert_done(spur_ctf_writer_close(writer, &error));
    assert_string_equal(listing_of("t"), listing);
}

static void bad_definitions_are_refused_by_name(void **state)
{
    (void)state;
    const struct spur_ctf_field tag = {"t", LABELS({"a", 0, 1}, {"b", 1, 2})};
    start(SPUR_CTF_VERSION_2, 0);
    assert_refused(DEFINE({"a"}, {"a"}), IN_CLASS "the name 'a' is used twice");
    assert_refused(DEFINE({"\xFF"}), IN_CLASS "a field's name is not valid UTF-8");
    assert_refused(DEFINE({"s", SPUR_KIND_STRUCT, CHILDREN({NULL})}),
                   IN_CLASS "field 's': a field's name is missing");
    assert_refused(DEFINE({"s", SPUR_KIND_STRUCT, CHILDREN({"a", .bits = 65})}),
                   IN_CLASS "field 's.a': a number has at most 64 bits");
    assert_refused(DEFINE({"a", .alignment = 3}),
                   IN_CLASS "field 'a': `alignment` must be a power of two, up to 2^30");
    assert_refused(DEFINE({"a", SPUR_KIND_STRING, 8}),
                   IN_CLASS "field 'a': `bits` is only for a number of fixed length");
    assert_refused(DEFINE({"a", SPUR_KIND_ARRAY, .length = 2}),
                   IN_CLASS "field 'a': an array or optional has exactly one child");
    assert_refused(DEFINE({"a", SPUR_KIND_BLOB, .depends_on = "n"}, {"n"}),
                   IN_CLASS "field 'a': it depends on 'n', and no such field comes before it");
    assert_refused(DEFINE({"a", SPUR_KIND_BLOB, .depends_on = "packet_size"}), IN_CLASS
                   "field 'a': it depends on 'packet_size', and no such field comes before it");
    assert_refused(DEFINE({"n", SPUR_KIND_SIGNED}, {"a", SPUR_KIND_BLOB, .depends_on = "n"}),
                   IN_CLASS "field 'a': its length 'n' is not an unsigned integer");
    assert_refused(DEFINE({"a", .bits = 2, LABELS({"x", 0, 4})}), IN_CLASS
                   "field 'a': the range of label 'x' is empty, or beyond what the field can hold");
    assert_refused(DEFINE(tag, {"v", SPUR_KIND_VARIANT, .depends_on = "t", CHILDREN({"c"})}),
                   IN_CLASS "field 'v': no label is named after its option 'c'");
    assert_refused(DEFINE(tag, {"v", SPUR_KIND_VARIANT, .depends_on = "t", CHILDREN({"a"}, {"b"})}),
                   IN_CLASS "one selector value leads to two options");
    assert_refused(DEFINE(tag, {"o", SPUR_KIND_OPTIONAL, .depends_on = "t", CHILDREN({NULL})}),
                   IN_CLASS
                   "field 'o': its selector 't' must be a boolean, or with `labels` an integer");

    struct spur_ctf_field loop = {"l", SPUR_KIND_ARRAY, .children = &loop, .child_count = 1};
    assert_refused(DEFINE(loop), IN_CLASS "field 'l': it is nested deeper than the limit of 100");
    struct spur_ctf_field pairs[40][2] = {{{"a"}, {"b"}}};
    for (size_t i = 2; i < 80; i++)
        pairs[i / 2][i % 2] = (struct spur_ctf_field){
            i % 2 ? "b" : "a", SPUR_KIND_STRUCT, .children = pairs[i / 2 - 1], .child_count = 2};
    assert_refused(DEFINE(pairs[39][0]), IN_CLASS "it has more than the limit of 500000 fields");
    const struct spur_ctf_stream_class_options options = {
        sizeof options, .packet_context = FIELDS({"packet_size"})};
    assert_refused(spur_ctf_add_stream_class(writer, &options, &error),
                   "packet context: the name 'packet_size' is the writer's own");
    assert_refused(
        spur_ctf_add_environment(writer, "k", spur_ctf_signed(1), &error),
        "environment entry 'k': it must come before the first stream and the first flush");
    assert_refused(spur_ctf_add_clock(writer, "default", NULL, &error),
                   "clock 'default': there is one of that name already");

    assert_done(WRITE(DEFINE({"n"}), 1, spur_ctf_unsigned(5)));
    finish("e@1=5 ");
}

#define BEYOND(what) "CTF 1.8 cannot express " what "; write CTF 2"

static void ctf_1_8_says_what_it_cannot_express(void **state)
{
    (void)state;
    const struct spur_ctf_field tag = {"t", LABELS({"a", 0, 1}, {"_b", 2, 2})};
    start(0, 0);
    assert_refused(
        DEFINE({"n"}, {"s", SPUR_KIND_STRUCT, CHILDREN({"n", SPUR_KIND_BLOB, .depends_on = "n"})}),
        IN_CLASS
        "field 's.n': in CTF 1.8 its own path must not repeat the name that it depends on");
    assert_refused(DEFINE({"a b"}), IN_CLASS BEYOND("the name 'a b'"));
    assert_refused(DEFINE({"a", .flags = SPUR_CTF_LEB128}),
                   IN_CLASS "field 'a': " BEYOND("a variable-length integer"));
    assert_refused(DEFINE({"a", SPUR_KIND_FLOAT, 16}),
                   IN_CLASS "field 'a': " BEYOND("a float of 16 bits"));
    assert_refused(DEFINE({"a", SPUR_KIND_STRING, .flags = SPUR_CTF_UTF16}),
                   IN_CLASS "field 'a': " BEYOND("UTF-16 or UTF-32 text"));
    assert_refused(DEFINE({"b", SPUR_KIND_BOOL},
                          {"a", SPUR_KIND_OPTIONAL, .depends_on = "b", CHILDREN({NULL})}),
                   IN_CLASS "field 'a': " BEYOND("an optional field"));
    assert_refused(DEFINE(tag, {"v", SPUR_KIND_VARIANT, .depends_on = "t", CHILDREN({"_b"})}),
                   IN_CLASS "field 'v': " BEYOND("the name '_b'"));
    assert_refused(DEFINE({"s", SPUR_KIND_STRUCT, CHILDREN(tag)},
                          {"v", SPUR_KIND_VARIANT, .depends_on = "s.t", CHILDREN({"a"})}),
                   IN_CLASS "field 'v': in CTF 1.8 its selector must be a member of a structure "
                            "around it; write CTF 2");
    finish("");
}

static void bad_values_are_refused_and_leave_no_mark(void **state)
{
    (void)state;
    start(SPUR_CTF_VERSION_2, 0);
    const struct spur_ctf_event_class
        *small = DEFINE({"n", .bits = 3}, {"s", SPUR_KIND_SIGNED, 8}),
        *real = DEFINE({"f", SPUR_KIND_FLOAT, 32}),
        *texts = DEFINE({"z", SPUR_KIND_STRING},
                        {"w", SPUR_KIND_STRING, .flags = SPUR_CTF_UTF16, .length = 4}),
        *sized = DEFINE({"n"}, {"b", SPUR_KIND_STRING, .depends_on = "n"}),
        *hollow = DEFINE(
            {"n"}, {"a", SPUR_KIND_ARRAY, .depends_on = "n", CHILDREN({NULL, SPUR_KIND_STRUCT})}),
        *chosen = DEFINE({"t", LABELS({"a", 0, 0})},
                         {"v", SPUR_KIND_VARIANT, .depends_on = "t", CHILDREN({"a"})}),
        *mixed = DEFINE({"a", .bits = 3}, {"b", .bits = 3, .flags = SPUR_CTF_BIG_ENDIAN});
    const struct spur_ctf_value one = spur_ctf_unsigned(1), text = spur_ctf_string("a"),
                                all = spur_ctf_unsigned(UINT64_MAX);

    assert_done(WRITE(small, 10, spur_ctf_unsigned(7), spur_ctf_signed(-128)));
    assert_refused(WRITE(small, 20, spur_ctf_unsigned(8), one),
                   IN_EVENT "field 'n' has 3 unsigned bits, and cannot hold 8");
    assert_refused(WRITE(small, 20, spur_ctf_signed(-1), one),
                   IN_EVENT "field 'n' has 3 unsigned bits, and cannot hold -1");
    assert_refused(WRITE(small, 20, one, spur_ctf_signed(128)),
                   IN_EVENT "field 's' has 8 signed bits, and cannot hold 128");
    assert_refused(WRITE(small, 20, one, all),
                   IN_EVENT "field 's' has 8 signed bits, and cannot hold 18446744073709551615");
    assert_refused(WRITE(small, 20, one, text),
                   IN_EVENT "field 's' needs an integer, and was given a string");
    assert_refused(WRITE(small, 20, one), IN_EVENT "field 's' has no value: too few were given");
    assert_refused(WRITE(small, 20, one, one, one),
                   IN_EVENT "3 values were given, and the fields take 2");
    assert_refused(WRITE(small, 9, one, one),
                   IN_EVENT "the time goes back from 10 to 9 in stream 'stream_0'");
    assert_refused(WRITE(small, UINT64_MAX, one, one),
                   "the time 18446744073709551615 is more than 292 years from its clock's origin");
    assert_refused(WRITE(real, 20, spur_ctf_float(1e300)),
                   IN_EVENT "field 'f' has 32 bits, and cannot hold 1e+300");
    assert_refused(WRITE(texts, 20, one, text),
                   IN_EVENT "field 'z' needs a string, and was given an integer");
    assert_refused(WRITE(texts, 20, text, spur_ctf_string("abc")),
                   IN_EVENT "field 'w' has a length of 4 bytes, and was given 6");
    assert_refused(WRITE(texts, 20, text, spur_ctf_string("\xC3")),
                   IN_EVENT "field 'w' was given text that is not valid UTF-8");
    assert_refused(WRITE(sized, 20, all, text),
                   IN_EVENT "it would take more than the limit of 256 MiB");
    assert_refused(WRITE(hollow, 20, all),
                   IN_EVENT "field 'a' is past the limit of 65536 empty elements");
    assert_refused(WRITE(chosen, 20, one, one),
                   IN_EVENT "field 'v' has no option for the selector 1");
    assert_refused(WRITE(mixed, 20, one, one), IN_EVENT
                   "field 'b' would change the byte order within a byte; align it to 8 bits");
    for (size_t size = 1; size < 40; size++) {
        for (size_t place = 0; place < size; place++) {
            char bytes[40];
            memset(bytes, 'x', size);
            bytes[place] = '\0';
            assert_refused(WRITE(texts, 20, {SPUR_KIND_STRING, .as_bytes = {bytes, size}}, text),
                           IN_EVENT "field 'z' was given text with a NUL, where it would end");
        }
    }
    assert_done(WRITE(small, 10, one, one));
    finish("e@10=7 e@10=1 ");
}

static void floats_round_to_the_nearest_half(void **state)
{
    (void)state;
    const double given[] = {1 + 0x1p-11, 1 + 0x3p-11, 0x1p-25, 0x1.8p-25,
                            0x1.fffp-15, 65519,       1e-300,  -INFINITY};
    const uint16_t bits[] = {0x3C00, 0x3C02, 0, 1, 0x0400, 0x7BFF, 0, 0xFC00};
    start(SPUR_CTF_VERSION_2, 0);
    const struct spur_ctf_event_class *half = DEFINE({"f", SPUR_KIND_FLOAT, 16});
    for (size_t i = 0; i < 8; i++)
        assert_done(WRITE(half, 0, spur_ctf_float(given[i])));
    assert_refused(WRITE(half, 0, spur_ctf_float(65520)),
                   IN_EVENT "field 'f' has 16 bits, and cannot hold 65520");
    assert_done(spur_ctf_writer_close(writer, &error));

    uint16_t events[8][4];
    FILE *file = fopen("t/stream_0", "re");
    fseek(file, 80, SEEK_SET);
    assert_int_equal(fread(events, sizeof events, 1, file), 1);
    fclose(file);
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(le16toh(events[i][3]), bits[i]);
}

static void packets_are_padded_and_grow_for_large_events(void **state)
{
    (void)state;
    struct stat status;
    start(SPUR_CTF_FULL_PACKETS, 4096);
    const struct spur_ctf_event_class *sized =
        DEFINE({"n"}, {"b", SPUR_KIND_STRING, .depends_on = "n"});
    const uint64_t sizes[] = {3000, 900, 100, 100000, 1};
    for (size_t i = 0; i < 5; i++)
        assert_done(WRITE(sized, i, spur_ctf_unsigned(sizes[i]), spur_ctf_string("x")));
    finish("e@0=3000 e@1=900 e@2=100 e@3=100000 e@4=1 ");
    assert_int_equal(stat("t/stream_0", &status), 0);
    assert_int_equal(status.st_size, (1 + 1 + 25 + 1) * 4096);
}

static void a_flush_shows_readers_everything_so_far(void **state)
{
    (void)state;
    start(0, 0);
    assert_done(spur_ctf_writer_flush(writer, &error));
    assert_string_equal(listing_of("t"), "");
    assert_done(WRITE(DEFINE({"n"}), 1, spur_ctf_unsigned(5)) &&
                spur_ctf_writer_flush(writer, &error));
    assert_string_equal(listing_of("t"), "e@1=5 ");
    assert_done(WRITE(DEFINE({"n", .bits = 1}), 2, spur_ctf_unsigned(1)));
    finish("e@1=5 e@2=1 ");
}

static void nothing_is_overwritten_and_one_check_is_enough(void **state)
{
    (void)state;
    start(0, 0);
    struct spur_ctf_stream_options named = {sizeof named, .name = "stream_0"};
    assert_refused(spur_ctf_add_stream(writer, &named, &error),
                   "cannot create 't/stream_0': File exists");
    named.name = "../x";
    assert_refused(spur_ctf_add_stream(writer, &named, &error),
                   "'../x' cannot be the name of a stream's file");
    finish("");
    assert_refused(spur_ctf_writer_open("t/metadata/a/b", NULL, &error),
                   "cannot create the folder 't/metadata/a': Not a directory");
    assert_refused((writer = spur_ctf_writer_open("t", NULL, &error)) ||
                       (stream = spur_ctf_add_stream(writer, NULL, &error)) ||
                       WRITE(DEFINE({"n"}), 1, spur_ctf_unsigned(1)) ||
                       !spur_ctf_writer_close(writer, &error),
                   "'t' exists and is not empty, and a trace is never overwritten");
}

static void classes_belong_to_their_stream_class(void **state)
{
    (void)state;
    start(0, 0);
    const struct spur_ctf_event_class_options options = {
        sizeof options, .stream_class = spur_ctf_add_stream_class(writer, NULL, &error)};
    const struct spur_ctf_event_class *other =
        spur_ctf_add_event_class(writer, "e", NULL, 0, &options, &error);
    assert_refused(spur_ctf_write(stream, other, 1, NULL, 0, &error),
                   IN_EVENT "it belongs to another stream class than stream 'stream_0'");
    finish("");
}

static void a_full_disk_is_reported_and_leaves_whole_packets(void **state)
{
    (void)state;
    const char *complaint = "cannot write 't/stream_0': File too large";
    start(0, 0);
    const struct spur_ctf_event_class *plain = DEFINE({"n"});
    assert_done(WRITE(plain, 1, spur_ctf_unsigned(5)) && spur_ctf_writer_flush(writer, &error));
    limit_files_to(100001);
    for (int i = 0; i < 100000 && WRITE(plain, 2, spur_ctf_unsigned(6)); i++)
        continue;
    limit_files_to(RLIM_INFINITY);
    assert_string_equal(error.message, complaint);
    assert_refused(WRITE(plain, 3, spur_ctf_unsigned(7)), complaint);
    assert_refused(spur_ctf_writer_close(writer, &error), complaint);
    assert_string_equal(listing_of("t"), "e@1=5 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(bad_definitions_are_refused_by_name),
        SCRATCH_TEST(ctf_1_8_says_what_it_cannot_express),
        SCRATCH_TEST(bad_values_are_refused_and_leave_no_mark),
        SCRATCH_TEST(floats_round_to_the_nearest_half),
        SCRATCH_TEST(packets_are_padded_and_grow_for_large_events),
        SCRATCH_TEST(a_flush_shows_readers_everything_so_far),
        SCRATCH_TEST(nothing_is_overwritten_and_one_check_is_enough),
        SCRATCH_TEST(classes_belong_to_their_stream_class),
        SCRATCH_TEST(a_full_disk_is_reported_and_leaves_whole_packets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
