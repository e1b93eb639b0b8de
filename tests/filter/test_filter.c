#include "support/unit.h"

#include "base/buffer.h"
#include "filter/filter.h"
#include "filter/pattern.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool load(void *context, uint32_t operand, struct spur_filter_value *value)
{
    const char *name = ((const struct spur_filter *)context)->operands[operand].text;
    if (strcmp(name, "word") == 0 || strcmp(name, "star") == 0) {
        const char *text = *name == 'w' ? "a\"b\\c" : "a*";
        *value = (struct spur_filter_value){SPUR_FILTER_TEXT, .text = {text, strlen(text)}};
    } else if (strcmp(name, "nan") == 0) {
        *value = (struct spur_filter_value){SPUR_FILTER_REAL, .real = NAN};
    } else {
        *value = (struct spur_filter_value){SPUR_FILTER_INTEGER, .integer = 6};
    }
    return strcmp(name, "missing") != 0;
}

static void expect(const char *text, bool verdict)
{
    struct spur_error error;
    struct spur_filter *filter = spur_filter_parse(text, &error);
    if (!filter)
        fail_msg("%s: %s", text, error.message);
    else if (spur_filter_accepts(filter->program, load, filter) != verdict)
        fail_msg("%s is not %d", text, verdict);
    spur_filter_destroy(filter);
}

static void verdicts(void **state)
{
    (void)state;
    static const char *const passing[] = {
        "six == 6",
        "six == 06 && six == 0x6u && six == 6.0 && six == .6e1f",
        "six & 4 == 4",
        "1 | 2 ^ 3 & 1 << 1 == 1",
        "1 < 2 == 1",
        "3 > 2 > 0",
        "1 || 0 && 0",
        "-six < +six",
        "~six == -7",
        "!!six == 1",
        "-1 >> 63 == 1",
        "18446744073709551615 == -1",
        "9007199254740993 != 9007199254740992",
        "1 || missing",
        "nan != nan",
        "word == \"a\\\"b\\\\c\"",
        "word == \"*b*\"",
        "\"a\\*\" == star",
        "word != star",
        "word == word",
        "word < \"b\"",
        "\n six\t>= 6\r\n",
        "a . b [ 0x2 ] == $ctx.c",
        "$app.p:n",
    };
    static const char *const failing[] = {
        "six < 6",    "0.0",        "missing || 1", "!(missing == 1)", "!(1 << 64)",
        "!(1 >> -1)", "nan == nan", "nan >= 0",     "word == \"a\"",   "word == \"a\\*\"",
        "word != 1",  "!word",      "word",         "nan & 1",
    };
    for (size_t i = 0; i < SPUR_COUNT_OF(passing); i++)
        expect(passing[i], true);
    for (size_t i = 0; i < SPUR_COUNT_OF(failing); i++)
        expect(failing[i], false);
}

static void expect_error(const char *text, const char *message)
{
    struct spur_error error;
    assert_null(spur_filter_parse(text, &error));
    if (!strstr(error.message, message))
        fail_msg("'%s' does not say '%s'", error.message, message);
}

static void errors_name_their_column(void **state)
{
    (void)state;
    expect_error("", "column 1: expected a field");
    expect_error("a + 1 == 2", "column 3: filters have no arithmetic");
    expect_error("a = 1", "column 3: write '=='");
    expect_error("a == 'x'", "column 6: expected a field, number or string; strings take plain");
    expect_error("a == \xe2\x80\x9cx\xe2\x80\x9d", "strings take plain double quotes");
    expect_error("a == \"x", "column 6: the string has no closing quote");
    expect_error("a == \"\\n\"", "column 7: the only escapes");
    expect_error("(a == 1", "column 8: expected ')'");
    expect_error("a and b", "column 3: expected an operator");
    expect_error("a[b]", "column 3: expected a constant index");
    expect_error("a == 09", "column 6: malformed number");
    expect_error("a == 18446744073709551616", "does not fit in 64 bits");
    expect_error("\"a*\" == \"b*\"", "a pattern must be compared with a field");
    expect_error("a < \"b*\"", "only be compared with == or !=");
    expect_error("1 == \"b\"", "a string cannot be compared with a number");
    expect_error("a & 1.5", "bitwise operators need integers");
    expect_error("$cpu", "expected $ctx.NAME");
    expect_error("$app.x", "expected PROVIDER:NAME");
}

static void limits(void **state)
{
    (void)state;
    static const struct {
        const char *part, *error;
        int count;
    } cases[] = {{"(", "nested too deeply", 60000},   {"!", "nested too deeply", 60000},
                 {"1 == (", "nested too deeply", 40}, {"a.", "nested too deeply", 20},
                 {"0 || ", "longer than", 20000},     {"0 || ", NULL, 10000}};
    for (size_t i = 0; i < SPUR_COUNT_OF(cases); i++) {
        struct spur_buffer text = {0};
        for (int j = 0; j < cases[i].count; j++)
            spur_buffer_append_text(&text, cases[i].part);
        spur_buffer_append_text(&text, "a");
        if (cases[i].error)
            expect_error(text.bytes, cases[i].error);
        else
            expect(text.bytes, true);
        spur_buffer_release(&text);
    }
}

static void patterns_agree_with_fnmatch(void **state)
{
    (void)state;
    static const char *const parts[] = {"a", "b", "*", "\\*", "\\\\"};
    unsigned seed = 1;
    for (int round = 0; round < 100000; round++) {
        char pattern[16] = "", text[8] = "", *end = pattern;
        for (int i = rand_r(&seed) % 6; i > 0; i--)
            end = stpcpy(end, parts[rand_r(&seed) % 5]);
        for (int i = rand_r(&seed) % 7; i > 0; i--)
            text[i - 1] = "aab*\\"[rand_r(&seed) % 5];
        if (spur_pattern_matches(pattern, strlen(pattern), text, strlen(text)) !=
            (fnmatch(pattern, text, 0) == 0))
            fail_msg("'%s' against '%s'", pattern, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts), cmocka_unit_test(errors_name_their_column),
        cmocka_unit_test(limits), cmocka_unit_test(patterns_agree_with_fnmatch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
