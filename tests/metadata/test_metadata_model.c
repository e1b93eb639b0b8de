/* What the parsers put in the model, where printed events do not show it. */
#include "ctf/metadata.h"
#include "support/unit.h"

#include <string.h>

#define TRACE \
    "typealias integer { size = 8; } := u8; trace { major = 1; minor = 8; byte_order = le; };"
#define PAYLOAD(body) TRACE "event { name = e; fields := struct {" body "}; };"
#define PREAMBLE "\x1E{\"type\": \"preamble\", \"version\": 2}"

static struct spur_trace_class *parse(void **state, const char *text)
{
    struct spur_error error;
    struct spur_trace_class *trace = spur_metadata_parse(text, strlen(text), &error);
    if (!trace)
        fail_msg("%s", error.message);
    spur_trace_class_destroy(*state);
    *state = trace;
    return trace;
}

static int release(void **state)
{
    spur_trace_class_destroy(*state);
    return 0;
}

static const struct spur_field_class *parse_payload(void **state, const char *text)
{
    return parse(state, text)->stream_classes[0]->event_classes[0]->payload;
}

static const struct spur_field_class *member(const struct spur_field_class *parent,
                                             const char *name)
{
    return spur_field_class_member(parent, name)->field_class;
}

static void outward_search_becomes_null_steps(void **state)
{
    const struct spur_field_class *payload = parse_payload(
        state, PAYLOAD("struct { u8 _n; } _head; struct { struct { u8 s[_head._n]; } b[2]; } a;"));
    const struct spur_location *location =
        &member(member(member(payload, "a"), "b")->element, "s")->location;
    assert_false(location->has_origin);
    assert_int_equal(location->path_length, 4);
    assert_null(location->path[0]);
    assert_null(location->path[1]);
    assert_string_equal(location->path[2], "head");
    assert_string_equal(location->path[3], "n");
}

static void option_names_leave_the_path(void **state)
{
    const struct spur_field_class *payload =
        parse_payload(state, PAYLOAD("enum : u8 { a } t; variant <t> { struct { u8 n; } a; } v;"
                                     "u8 s[event.fields.v.a.n];"));
    const struct spur_location *location = &member(payload, "s")->location;
    assert_true(location->has_origin);
    assert_int_equal(location->origin, SPUR_SCOPE_PAYLOAD);
    assert_int_equal(location->path_length, 2);
    assert_string_equal(location->path[0], "v");
    assert_string_equal(location->path[1], "n");
}

static void labels_collect_their_ranges_in_order(void **state)
{
    const struct spur_field_class *payload = parse_payload(
        state, PAYLOAD("enum : u8 { z = 4 ... 6, a, z = 1 } t; variant <t> { u8 a; u8 z; } v;"));
    const struct spur_field_class *tag = member(payload, "t");
    assert_int_equal(tag->mapping_count, 2);
    assert_string_equal(tag->mappings[0].label, "z");
    assert_string_equal(tag->mappings[1].label, "a");

    const struct spur_member *options = member(payload, "v")->members;
    const struct spur_range of_a[] = {{7, 7}}, of_z[] = {{4, 6}, {1, 1}};
    assert_int_equal(options[0].selector_values.count, 1);
    assert_memory_equal(options[0].selector_values.ranges, of_a, sizeof of_a);
    assert_int_equal(options[1].selector_values.count, 2);
    assert_memory_equal(options[1].selector_values.ranges, of_z, sizeof of_z);
}

static void alignment_includes_contents_but_not_options(void **state)
{
    const struct spur_field_class *payload = parse_payload(
        state,
        PAYLOAD("struct { integer { size = 8; align = 32; } x[0]; } align(16) s;"
                "enum : u8 { a } t; variant <t> { integer { size = 8; align = 64; } a; } v;"));
    assert_int_equal(member(payload, "s")->alignment, 32);
    assert_int_equal(member(payload, "v")->alignment, 1);
    assert_int_equal(payload->alignment, 32);
}

static void a_named_type_is_shared_but_its_roles_are_not(void **state)
{
    const struct spur_stream_class *stream =
        parse(state, TRACE "struct h { u8 _id; }; stream { event.header := struct h; };"
                           "event { name = a; id = 0; fields := struct h; };"
                           "event { name = b; id = 1; fields := struct h; };")
            ->stream_classes[0];
    assert_ptr_equal(stream->event_classes[0]->payload, stream->event_classes[1]->payload);
    assert_int_equal(member(stream->event_header, "id")->roles, SPUR_ROLE_EVENT_CLASS_ID);
    assert_int_equal(member(stream->event_classes[0]->payload, "id")->roles, 0);
}

static void clock_offsets_are_normalised(void **state)
{
    struct spur_clock_class **clocks =
        parse(state, TRACE "clock { name = a; freq = 1000; offset_s = -5; offset = 2001; };"
                           "clock { name = b; freq = 1000; offset = -1; };"
                           "clock { name = c; freq = 18446744073709551615; offset = -1; };")
            ->clock_classes;
    assert_int_equal(clocks[0]->offset_seconds, -3);
    assert_int_equal(clocks[0]->offset_cycles, 1);
    assert_int_equal(clocks[1]->offset_seconds, -1);
    assert_int_equal(clocks[1]->offset_cycles, 999);
    assert_int_equal(clocks[2]->offset_seconds, -1);
    assert_int_equal(clocks[2]->offset_cycles, UINT64_MAX - 1);
}

static void only_lttngs_monotonic_clock_is_assumed_to_be_absolute(void **state)
{
#define CLOCK_OF(tracer) TRACE "clock { name = monotonic; }; env { tracer_name = \"" tracer "\"; };"
    assert_true(parse(state, CLOCK_OF("lttng-ust"))->clock_classes[0]->origin_is_epoch);
    assert_false(parse(state, CLOCK_OF("other"))->clock_classes[0]->origin_is_epoch);
}

static void string_escapes_are_those_of_c(void **state)
{
    const struct spur_trace_class *trace =
        parse(state, TRACE
              "env { a = \"\\t\\\"\\\\\\x41\\0431\\u00e9\\u20AC\\U0001F600\"; b = \"x\\0y\"; };");
    assert_string_equal(trace->environment[0].text, "\t\"\\A#1é€😀");
    assert_string_equal(trace->environment[1].text, "x");
    assert_int_equal(trace->note_count, 0);
}

static void ctf2_keeps_both_64_bit_ranges(void **state)
{
    const struct spur_trace_class *trace =
        parse(state, PREAMBLE
              "\x1E{\"type\": \"trace-class\", \"environment\": {\"low\": -9223372036854775808,"
              "                                                  \"high\": 18446744073709551615}}"
              "\x1E{\"type\": \"data-stream-class\", \"id\": 18446744073709551615}");
    assert_int_equal(trace->environment[0].number, INT64_MIN);
    assert_string_equal(trace->environment[1].text, "18446744073709551615");
    assert_int_equal(trace->stream_classes[0]->id, UINT64_MAX);
}

static void ctf2_attributes_give_level_and_uri(void **state)
{
    const struct spur_event_class *event =
        parse(state, PREAMBLE "\x1E{\"type\": \"data-stream-class\"}"
                              "\x1E{\"type\": \"event-record-class\", \"attributes\": {"
                              "\"lttng.org,2009\": {\"log-level\": \"alert\", \"emf-uri\": \"u\"},"
                              "\"babeltrace.org,2020\": {\"log-level\": \"debug:line\"}}}")
            ->stream_classes[0]
            ->event_classes[0];
    assert_int_equal(event->log_level, 13);
    assert_string_equal(event->emf_uri, "u");
}

static void notes_are_capped(void **state)
{
    struct spur_buffer text = {0};
    spur_buffer_append_text(&text, TRACE "stream {");
    for (int i = 0; i < 1000; i++)
        spur_buffer_append_text(&text, "\nunknown = 1;");
    spur_buffer_append_text(&text, "};");
    const struct spur_trace_class *trace = parse(state, text.bytes);
    spur_buffer_release(&text);
    assert_int_equal(trace->note_count, 100);
    assert_int_equal(trace->notes[99].line, 101);
    assert_true(trace->has_more_notes);
}

int main(void)
{
#define TEST(function) cmocka_unit_test_teardown(function, release)
    const struct CMUnitTest tests[] = {
        TEST(outward_search_becomes_null_steps),
        TEST(option_names_leave_the_path),
        TEST(labels_collect_their_ranges_in_order),
        TEST(alignment_includes_contents_but_not_options),
        TEST(a_named_type_is_shared_but_its_roles_are_not),
        TEST(clock_offsets_are_normalised),
        TEST(only_lttngs_monotonic_clock_is_assumed_to_be_absolute),
        TEST(string_escapes_are_those_of_c),
        TEST(ctf2_keeps_both_64_bit_ranges),
        TEST(ctf2_attributes_give_level_and_uri),
        TEST(notes_are_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
