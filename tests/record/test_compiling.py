"""What the compiler says about mistakes, and programs of several files."""

import pytest

from support.recording import COMPILERS, SHARED, compile_program, payloads, record
from support.tools import SANITIZE, babeltrace

PRELUDE = """#include <spur/trace.h>
struct point { int32_t x; double y; uint16_t *list; int n; };
struct other { int z; };
SPUR_STRUCT(point, struct point, (i32, x));
SPUR_EVENT(shop, request, (u64, id), (string, path), (struct(point), where));
"""
CALL = "void f(struct point *p, struct other *o);\nvoid f(struct point *p, struct other *o) { %s; }"

MISTAKES = {
    "too few": (CALL % 'SPUR_EMIT(shop, request, 1, "/")', ["too few arguments", "requires 3"]),
    "too many": (CALL % 'SPUR_EMIT(shop, request, 1, "/", p, 2)', ["too many", "requires 3"]),
    "number for text": (CALL % "SPUR_EMIT(shop, request, 1, 2, p)", ["const char"]),
    "text for number": (CALL % 'SPUR_EMIT(shop, request, "1", "/", p)', ["uint64_t"]),
    "wrong struct": (CALL % 'SPUR_EMIT(shop, request, 1, "/", o)', ["other"]),
    "text for texts": ("SPUR_EVENT(a, b, (array(string, 1), s));" + CALL % 'SPUR_EMIT(a, b, "x")',
                       ["argument 1", "incompatible", "no matching", "cannot convert"]),
    "no such event": (CALL % "SPUR_EMIT(shop, reqest)", ["shop__reqest"]),
    "no such type": ("SPUR_EVENT(a, b, (u33, n));", ["field n has an unknown type"]),
    "hex float": ("SPUR_EVENT(a, b, (hex(f64), n));", ["field n has an unknown type"]),
    "list of lists": ("SPUR_EVENT(a, b, (array(sequence(u8), 2), n));", ["n has an unknown type"]),
    "no such struct": ("SPUR_EVENT(a, b, (struct(pint), n));", ["struct_pint"]),
    "no such level": ("SPUR_EVENT_LEVEL(a, b, LOUD, (u8, n));", ["SPUR_LEVEL_LOUD"]),
    "wrong size": ("SPUR_STRUCT(s, struct point, (u8, x));", ["given for x is not the type"]),
    "wrong family": ("SPUR_STRUCT(s, struct point, (u64, y));", ["given for y is not the type"]),
    "no count": ("SPUR_STRUCT(s, struct point, (sequence(u16), list));", ["naming_the_count"]),
    "float enum": ("SPUR_ENUM(e, f32, (A, 0));", ["an enum needs an integer type"]),
    "log format": (CALL % 'SPUR_LOG(INFO, "%s", 1)', ["format"]),
}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_first_error_names_the_mistake(tmp_path, compiler, mistake):
    code, phrases = MISTAKES[mistake]
    (tmp_path / "user.c").write_text(PRELUDE + code + "\n")
    result = compile_program(compiler, tmp_path / "user.c", tmp_path / "user.o", "-fsyntax-only",
                             "-Werror=format", status=1)
    first = "".join(result.stderr.split("error:")[:2])
    assert any(phrase in first for phrase in phrases), result.stderr
    assert "user.c:" in first


def test_files_share_a_header_and_may_disagree(tmp_path):
    (tmp_path / "events.h").write_text("""#include <spur/trace.h>
        SPUR_ENUM(mood, u8, (CALM, 0));
        SPUR_EVENT(app, common, (enum(mood), mood));
        void other(void);""")
    (tmp_path / "main.c").write_text("""#include "events.h"
        SPUR_ENUM(size, u8, (SMALL, 1));
        SPUR_EVENT(app, own, (enum(size), size));
        int main(void) { SPUR_EMIT(app, common, 0); SPUR_EMIT(app, own, 1); other(); }""")
    (tmp_path / "other.c").write_text("""#include "events.h"
        SPUR_ENUM(size, u32, (LARGE, 1));
        SPUR_EVENT(app, own, (enum(size), size));
        void other(void) { SPUR_EMIT(app, common, 0); SPUR_EMIT(app, own, 1); }""")
    compile_program("gcc", tmp_path / "main.c", tmp_path / "app", tmp_path / "other.c", *SHARED)
    record(tmp_path / "trace", "/bin/sh", "-c", f"{tmp_path}/app; {tmp_path}/app")

    common = 'app:common: { mood = ( "CALM" : container = 0 ) }'
    assert payloads(babeltrace(tmp_path / "trace").stdout) == 2 * [
        common, 'app:own: { size = ( "SMALL" : container = 1 ) }',
        common, 'app:own: { size = ( "LARGE" : container = 1 ) }']
    metadata = (tmp_path / "trace" / "metadata").read_text()
    counts = [metadata.count(text) for text in ('"CALM"', '"app:common"', '"app:own"')]
    assert counts == [1, 1, 2]


@pytest.mark.parametrize("compiler", [c for c in COMPILERS if "++" in c])
def test_cplusplus_habits(tmp_path, compiler):
    if SANITIZE and "clang" in compiler:
        pytest.skip("clang cannot link gcc's sanitizers")
    (tmp_path / "app.cpp").write_text("""#include <spur/trace.h>
        #include <string_view>
        namespace app {
        enum class Mode : uint8_t { Read, Write };
        struct File { Mode mode; const char *name; };
        SPUR_ENUM(mode, u8, (Read, Mode::Read), (Write, Mode::Write));
        SPUR_STRUCT(file, File, (enum(mode), mode), (string, name));
        SPUR_EVENT(app, open, (enum(mode), mode), (struct(file), file), (text, why));
        template <typename T> void open(const T &file, std::string_view why) {
            SPUR_SPAN("open");
            [&] { SPUR_EMIT(app, open, Mode::Write, &file, why.data(), why.size()); }();
            throw 1;
        }
        }
        int main() { try { app::open(app::File{app::Mode::Read, "f"}, "so"); } catch (int) {} }""")
    compile_program(compiler, tmp_path / "app.cpp", tmp_path / "app", "-Wall", "-Werror", *SHARED)
    record(tmp_path / "trace", tmp_path / "app")
    assert payloads(babeltrace(tmp_path / "trace").stdout) == [
        'spur:span_begin: { name = "open" }',
        'app:open: { mode = ( "Write" : container = 1 ), file = { mode = ( "Read" : container = 0 '
        '), name = "f" }, _why_length = 2, why = "so" }',
        'spur:span_end: { name = "open" }']


@pytest.mark.parametrize("compiler", COMPILERS)
def test_spellings_that_could_clash(tmp_path, compiler):
    if SANITIZE and "clang" in compiler:
        pytest.skip("clang cannot link gcc's sanitizers")
    words = ("ONE ARRAY SEQUENCE BYTES BYTE INTEGER FLOAT BOOLEAN POINTER STRING ENUM RECORD "
             "UNKNOWN U8 BOOL STRUCT DEBUG INFO ERR").split()
    (tmp_path / "app.c").write_text("".join(f"#define {word} 258\n" for word in words) + """
        #include <spur/trace.h>
        struct line { struct { int32_t x; } from, to; };
        SPUR_STRUCT(line, struct line, (i32, from.x), (i32, to.x));
        SPUR_EVENT_LEVEL(app, cache, DEBUG, (text, word), (u32, word_count));
        SPUR_EVENT(app, cache_put, (sequence(string), s), (array(pointer, 1), p),
                   (struct(line), l));
        int main(int argc, char **argv) {
            void *frames[] = {0};
            struct line line = {{1}, {2}};
            SPUR_EMIT(app, cache, "w", 1, 2);
            SPUR_EMIT(app, cache_put, argv + 1, (size_t)argc - 1, frames, &line);
            #ifdef __cplusplus
            struct Name { char text[2] = "n"; ~Name() { *(volatile char *)text = '!'; } } *none = 0;
            SPUR_THREAD_NAME(none ? "" : &static_cast<const Name &>(Name()).text[0]);
            #else
            SPUR_THREAD_NAME("n");
            #endif
        }\n""")
    compile_program(compiler, tmp_path / "app.c", tmp_path / "app", "-Wall", "-Wpedantic",
                    "-Werror", *SHARED)
    record(tmp_path / "trace", tmp_path / "app", "arg")
    assert payloads(babeltrace(tmp_path / "trace").stdout) == [
        'app:cache: { _word_length = 1, word = "w", word_count = 2 }',
        'app:cache_put: { _s_length = 1, s = [ [0] = "arg" ], p = [ [0] = 0x0 ], '
        "l = { from_x = 1, to_x = 2 } }",
        'spur:thread_name: { name = "n" }']
