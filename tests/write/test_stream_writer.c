/* The stream writer on the headers and contexts of other producers. */
#include "write/listing.h"

#include "base/buffer.h"
#include "ctf/metadata.h"
#include "ctf/packet.h"
#include "write/trace_writer.h"

#include <sys/stat.h>

#define WHOLE_CONTEXT                                                                \
    "u64 timestamp_begin; u64 timestamp_end; u32 content_size; u32 packet_size; u8 " \
    "events_discarded; u8 packet_seq_num;"
#define WHOLE_CONTEXT_BYTES 26
#define COMPACT_HEADER                                                                      \
    "enum : integer { size = 5; } { compact = 0 ... 30, extended = 31 } id; variant <id> {" \
    "struct { integer { size = 27; } timestamp; } compact;"                                 \
    "struct { u32 id; u64 timestamp; } extended; } v;"

static struct spur_trace_class *trace_class;
static struct spur_encoder *encoder;
static struct spur_trace_writer *writer;
static struct spur_stream_writer *stream;

/* The event classes are a (id 0) and b (id 200). */
static void start(const char *order, const char *context, const char *header, const char *fields)
{
    struct spur_buffer text = {0};
    spur_buffer_format(
        &text,
        "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = %s; };"
        "typealias integer { size = 8; } := u8; typealias integer { size = 32; } := u32;"
        "typealias integer { size = 64; } := u64;"
        "stream { packet.context := struct { %s }; event.header := struct { %s }; };"
        "event { name = a; id = 0; fields := struct { %s }; };"
        "event { name = b; id = 200; fields := struct { %s }; };",
        order, context, header, fields, fields);
    assert_done(trace_class = spur_metadata_parse(text.bytes, text.size, &error));
    spur_buffer_release(&text);
    encoder = spur_encoder_create(trace_class);
    assert_done(writer = spur_trace_writer_open("t", encoder,
                                                &(struct spur_trace_writer_options){1}, &error));
    assert_done(stream = spur_stream_writer_open(writer, trace_class->stream_classes[0], 0, "s",
                                                 (struct spur_ctf_values){0}, &error));
}

static const struct spur_event_encoder *class_of(char name)
{
    return spur_encoder_event(encoder, trace_class->stream_classes[0]->event_classes[name - 'a'],
                              &error);
}

static bool put(char name, uint64_t cycles, uint64_t n)
{
    const struct spur_ctf_value value = spur_ctf_unsigned(n);
    const struct spur_event_encoder *event = class_of(name);
    return event && spur_stream_writer_event(stream, event, cycles,
                                             (struct spur_ctf_values){&value, 1}, &error);
}

static void finish(const char *listing, off_t bytes)
{
    struct stat status;
    assert_done(spur_trace_writer_flush(writer, &error));
    uint64_t counted = spur_trace_writer_size_bytes(writer);
    assert_done(spur_trace_writer_close(writer, &error));
    spur_encoder_destroy(encoder);
    spur_trace_class_destroy(trace_class);
    assert_string_equal(listing_of("t"), listing);
    assert_int_equal(stat("t/s", &status), 0);
    assert_int_equal(status.st_size, bytes);
    assert_int_equal(counted, bytes);
}

static void write_compact_headers(const char *order)
{
    const uint64_t wrap = 1 << 27;
    start(order, WHOLE_CONTEXT, COMPACT_HEADER, "u8 n;");
    assert_done(put('a', 1000, 1) && put('a', 999 + wrap, 2) && put('a', 999 + 2 * wrap, 3) &&
                put('b', 999 + 2 * wrap, 4));
    finish("a@1000=1 a@134218727=2 a@268436455=3 b@268436455=4 ",
           WHOLE_CONTEXT_BYTES + 5 + 5 + 14 + 14);
}

static void the_short_header_is_used_while_it_can_be(void **state)
{
    (void)state;
    write_compact_headers("le");
}

static void likewise_in_big_endian(void **state)
{
    (void)state;
    write_compact_headers("be");
}

static void without_a_long_header_a_wrap_begins_a_packet(void **state)
{
    (void)state;
    start("le", WHOLE_CONTEXT,
          "integer { size = 3; } id; integer { size = 7; } timestamp; string note;", "u8 n;");
    assert_done(put('a', 100, 1) && put('a', 227, 2) && put('a', 355, 3));
    assert_refused(put('b', 400, 4), "the event header has no form for event class id 200");
    finish("a@100=1 a@227=2 a@355=3 ", 40 + 32);
}

static void a_time_that_cannot_be_said_is_refused(void **state)
{
    (void)state;
    start("le", "u32 packet_size;", "u8 id; u8 timestamp;", "u8 n;");
    assert_done(put('a', 200, 1) && put('b', 455, 2));
    assert_refused(put('a', 711, 3),
                   "cannot write event 'a': the timestamps of its class cannot say 711");
    assert_done(spur_trace_writer_flush(writer, &error) && put('a', 500, 4));
    finish("a@200=1 b@455=2 a@500=4 ", 4 + 6 + 4 + 3);
}

static void small_size_fields_and_shared_bytes_bound_packets(void **state)
{
    (void)state;
    start("be", "u8 packet_size; integer { size = 7; } content_size;",
          "integer { size = 8; align = 1; } id;", "integer { size = 17; } n;");
    assert_done(put('b', 0, 131071) && put('a', 0, 2) && put('b', 0, 3));
    finish("b@0=131071 a@0=2 b@0=3 ", 3 * 8);
}

static void without_sizes_there_is_one_packet(void **state)
{
    (void)state;
    start("le", "", "u8 id; u64 timestamp;", "u8 n;");
    assert_done(put('a', 1, 1) && spur_trace_writer_flush(writer, &error) && put('b', 2, 2));
    assert_refused(spur_stream_writer_begin_packet(stream, 3, &error),
                   "stream 's' needs a second packet, and its class has no packet size");
    finish("a@1=1 b@2=2 ", 20);
}

static void losses_are_counted_before_between_and_after(void **state)
{
    (void)state;
    start("le", WHOLE_CONTEXT, COMPACT_HEADER, "u8 n;");
    assert_done(spur_stream_writer_lose(stream, 200, 2, &error) && put('a', 5, 1) &&
                spur_stream_writer_lose(stream, 100, 0, &error) && put('a', 6, 2) &&
                spur_stream_writer_lose(stream, 0, 3, &error));
    finish("<200 events> <2 packets> a@5=1 <100 events> a@6=2 <3 packets> ", 4 * 32);
}

static enum spur_copy_status copy(const char *packet, uint64_t begin_bits, uint64_t end_bits)
{
    return spur_stream_writer_copy_event(
        stream, class_of('a'), 7, (struct spur_encoded_body){packet, begin_bits, end_bits}, &error);
}

static void a_body_is_copied_only_to_the_same_place_in_a_byte(void **state)
{
    (void)state;
    start("le", WHOLE_CONTEXT, "integer { size = 10; } id;", "integer { size = 4; } n;");
    assert_int_equal(copy("\xD7", 2, 6), SPUR_COPY_DONE);
    assert_int_equal(copy("\xD7", 2, 6), SPUR_COPY_UNFIT);
    assert_int_equal(copy("\xFF\xF9", 8, 12), SPUR_COPY_DONE);
    assert_done(put('b', 7, 0));
    finish("a@7=5 a@7=9 b@7=0 ", 32);
}

static void a_body_keeps_its_alignment(void **state)
{
    (void)state;
    start("le", WHOLE_CONTEXT, "u8 id;", "integer { size = 8; align = 32; } n;");
    assert_int_equal(copy("....\x05", 8, 40), SPUR_COPY_DONE);
    finish("a@7=5 ", 32);
}

static void ready_made_packets_keep_or_take_counters(void **state)
{
    (void)state;
    static const char packet[32] = "\x0A\0\0\0\0\0\0\0\x14\0\0\0\0\0\0\0\xE8\0\0\0\0\x01\0\0\0\x09"
                                   "\xC8\x0F\x2A";
    struct spur_packet_info info = {.size_bytes = 32,
                                    .content_bits = 232,
                                    .first_event_bits = 208,
                                    .begin_cycles = 10,
                                    .end_cycles = 20,
                                    .sequence_number = 9};
    start("le", WHOLE_CONTEXT, "u8 id; u8 timestamp;", "u8 n;");
    assert_done(spur_stream_writer_copy_packet(stream, packet, &info, &error) && put('a', 20, 1));
    info.begin_cycles += 256;
    info.end_cycles += 256;
    assert_int_equal(spur_stream_writer_copy_events(stream, packet, &info, &error), SPUR_COPY_DONE);
    finish("b@15=42 a@20=1 b@271=42 ", 3 * 32);
}

static void a_payload_can_depend_on_the_header(void **state)
{
    (void)state;
    start("le", WHOLE_CONTEXT, "enum : u8 { none = 0, some = 200 } id;",
          "variant <stream.event.header.id> { struct {} none; u8 some; } v;");
    assert_done(put('b', 1, 5));
    assert_refused(put('a', 1, 5),
                   "cannot write event 'a': 1 values were given, and the fields take 0");
    assert_int_equal(copy("", 0, 0), SPUR_COPY_UNFIT);
    finish("b@1 ", 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_short_header_is_used_while_it_can_be),
        SCRATCH_TEST(likewise_in_big_endian),
        SCRATCH_TEST(without_a_long_header_a_wrap_begins_a_packet),
        SCRATCH_TEST(a_time_that_cannot_be_said_is_refused),
        SCRATCH_TEST(small_size_fields_and_shared_bytes_bound_packets),
        SCRATCH_TEST(without_sizes_there_is_one_packet),
        SCRATCH_TEST(losses_are_counted_before_between_and_after),
        SCRATCH_TEST(a_body_is_copied_only_to_the_same_place_in_a_byte),
        SCRATCH_TEST(a_body_keeps_its_alignment),
        SCRATCH_TEST(ready_made_packets_keep_or_take_counters),
        SCRATCH_TEST(a_payload_can_depend_on_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
