/* The generators, on parts of the model that the recorder does not use. */
#include "support/unit.h"

#include "ctf/generate.h"
#include "ctf/metadata.h"

#include <string.h>

static struct spur_error error;

/* Parses the text and generates from it. False if the generator refuses. */
static bool translate(const char *text, int ctf_version, struct spur_buffer *result)
{
    struct spur_trace_class *trace_class = spur_metadata_parse(text, strlen(text), &error);
    if (!trace_class)
        fail_msg("%s in:\n%s", error.message, text);
    struct spur_class_walk walk = {0};
    bool is_generated = spur_metadata_generate(&walk, trace_class, ctf_version, result, &error);

    size_t size = result->size;
    assert_true(!is_generated ||
                spur_metadata_generate(&walk, trace_class, ctf_version, result, &error));
    assert_int_equal(result->size, size);
    spur_class_walk_release(&walk);
    spur_trace_class_destroy(trace_class);
    return is_generated;
}

static void expect_stable(const char *text, int ctf_version, const char *const *phrases)
{
    struct spur_buffer first = {0}, second = {0};
    assert_true(translate(text, ctf_version, &first));
    assert_true(translate(first.bytes, ctf_version, &second));
    assert_string_equal(first.bytes, second.bytes);
    for (; *phrases; phrases++)
        if (!strstr(first.bytes, *phrases))
            fail_msg("no '%s' in:\n%s", *phrases, first.bytes);
    spur_buffer_release(&first);
    spur_buffer_release(&second);
}

static const char tsdl[] =
    "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = be; };"
    "event { name = e; fields := struct {"
    "  integer { size = 3; base = 2; } n;"
    "  floating_point { exp_dig = 8; mant_dig = 24; align = 32; } grid[2][n];"
    "  enum : integer { size = 5; signed = true; } { a = -3 ... -1, b = 4 } tag;"
    "  variant <tag> { string a; struct { } align(64) b; } choice;"
    "}; };";

static void tsdl_to_tsdl(void **state)
{
    (void)state;
    expect_stable(tsdl, 1,
                  (const char *[]){"size = 3; signed = false; base = 2; align = 1;",
                                   "_grid[2][_n];", "\"a\" = -3 ... -1", "variant <_tag>",
                                   "align(64) b;", NULL});
}

static void tsdl_to_ctf2(void **state)
{
    (void)state;
    expect_stable(tsdl, 2,
                  (const char *[]){"big-endian", "dynamic-length-array", "-3,",
                                   "\"minimum-alignment\": 64", NULL});
}

#define CTF2(members)                                                                       \
    "\x1e{\"type\":\"preamble\",\"version\":2}\x1e{\"type\":\"data-stream-class\"}"         \
    "\x1e{\"type\":\"event-record-class\",\"payload-field-class\":{\"type\":\"structure\"," \
    "\"member-classes\":[" members "]}}"
#define MEMBER(name, properties) "{\"name\":\"" name "\",\"field-class\":{\"type\":" properties "}}"
#define BYTE "\"length\":8,\"byte-order\":\"big-endian\""

static void what_only_ctf2_can_say(void **state)
{
    (void)state;
    static const struct {
        const char *text, *phrase;
    } cases[] = {
        {CTF2(MEMBER("a", "\"variable-length-signed-integer\"")), "variable-length-signed"},
        {CTF2(MEMBER("a", "\"null-terminated-string\",\"encoding\":\"utf-16le\"")), "utf-16le"},
        {CTF2(MEMBER("a b", "\"null-terminated-string\"")), "\"a b\""},
        {CTF2(MEMBER("a", "\"fixed-length-bit-array\"," BYTE ",\"bit-order\":\"first-to-last\"")),
         "first-to-last"},
        {CTF2(MEMBER("a", "\"fixed-length-bit-map\"," BYTE ",\"flags\":{\"f\":[[1,2]]}")),
         "\"flags\""},
        {CTF2(MEMBER("a", "\"fixed-length-boolean\"," BYTE) "," MEMBER(
             "b", "\"optional\",\"selector-field-location\":{\"path\":[\"a\"]},\"field-class\":{"
                  "\"type\":\"null-terminated-string\"}")),
         "\"optional\""},
    };
    for (size_t i = 0; i < SPUR_COUNT_OF(cases); i++) {
        struct spur_buffer text = {0};
        expect_stable(cases[i].text, 2, (const char *[]){cases[i].phrase, NULL});
        assert_false(translate(cases[i].text, 1, &text));
        assert_non_null(strstr(error.message, "CTF 1.8 cannot express"));
        spur_buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tsdl_to_tsdl),
                                       cmocka_unit_test(tsdl_to_ctf2),
                                       cmocka_unit_test(what_only_ctf2_can_say)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
