"""Every field type comes out of the peers' readers with exactly the emitted values."""

import json
import re
import socket
import time

import pytest

from support.recording import (COMPILERS, SHARED, STATIC, compile_program, payloads, record)
from support.tools import SANITIZE, SOURCE, babeltrace, babeltrace21, run, spur

ALL_TYPES = SOURCE / "tests" / "record" / "programs" / "all_types.c"


def items(*values):
    return "[ " + "".join(f"[{i}] = {v}, " for i, v in enumerate(values)).rstrip(", ") + " ]" \
        if values else "[ ]"


def label(name, value):
    return f'( "{name}" : container = {value} )' if name else f"( <unknown> : container = {value} )"


def expected(ctf2):
    def blob(*values):
        if ctf2:
            return "{ " + "".join(f"{v:02x} " for v in values) + "}"
        return items(*(f"0x{v:X}" for v in values))

    def cell(name, tag, value):
        return f"{{ kind = {label(name, tag)}, value = {{ {value} }} }}"

    home = "{ ip = 0x7F000001, port = 80 }"
    hops = items(
        f'{{ to = {{ ip = 0x1, port = 2 }}, colour = {label("GREEN", 1)}, label = "full", '
        f'note = "first", mac = {items("0xAB", "0xCD")} }}',
        f'{{ to = {{ ip = 0x3, port = 4 }}, colour = {label("BLUE", 2)}, label = "ab", '
        f'note = "(null)", mac = {items("0x0", "0x1")} }}')
    cells = items(
        cell("string_", 1, '"word"'), cell("endpoint", 2, home),
        cell("list", 7, f"{{ _list_length = 2, list = {items(-1, 2)} }}"),
        cell("unknown", 99, "{ }"))
    names, words = items('"x"', '"abc"'), items('"a"', '"(null)"')
    fields = [
        ("types:none", ""),
        ("types:unsigned_", "a = 255, b = 65535, c = 4294967295, d = 18446744073709551615"),
        ("types:signed_", "a = -128, b = -32768, c = -2147483648, d = -9223372036854775808"),
        ("types:bases", "h = 0xDEADBEEF, o = 0755, b = 0b00000101, n = 0xFF"),
        ("types:floats", "a = 0.1, b = -1e+300, c = inf"),
        ("types:others", ("yes = true, no = false" if ctf2 else "yes = 1, no = 0")
         + ", p = 0xABCDEF"),
        ("types:strings", r'plain = "plain", null = "(null)", odd = "café \"\\\n", '
         '_part_length = 4, part = "part"'),
        ("types:empty", f's = "", _t_length = 0, t = "", _b_length = 0, b = {blob()}, '
         "_q_length = 0, q = [ ]"),
        ("types:bytes", f"_data_length = 3, data = {blob(0xde, 0, 0xad)}"),
        ("types:lists", f"a = {items(-1, 0, 1)}, _d_length = 2, d = {items(1.5, -2.25)}, "
         f"_s_length = 2, s = {words}, p = {items('0x10')}, "
         f"_m_length = 2, m = {items(label('POST', 1), label('GET', 0))}"),
        ("types:enums", f"m = {label('POST', 1)}, s = {label('FAILED', -7)}, "
         f"w = {label('TOP', '0xFFFFFFFFFFFFFFFF')}"),
        ("types:enums", f"m = {label(None, 9)}, s = {label('EINVAL', 22)}, "
         f"w = {label(None, '0x0')}"),
        ("types:enums", f"m = {label('GET', 0)}, s = {label('OK', 304)}, "
         f"w = {label('TOP', '0xFFFFFFFFFFFFFFFE')}"),
        ("types:nested", f"route = {{ from = {home}, _hops_length = 2, hops = {hops}, "
         f"colours = {items(label('BLUE', 2), label('RED', 0))}, "
         f"_key_length = 2, key = {blob(1, 0xff)}, names = {names} }}"),
        ("types:cells", f"first = {cell('number', -1, 0.5)}, _rest_length = 4, rest = {cells}"),
        ("types:nulls", f"e = {{ ip = 0x0, port = 0 }}, a = {items(0, 0)}, _s_length = 0, s = [ ]"),
        ("types:names", "errno = 1, _hidden = 2, event = 3, id = 4, timestamp = 5"),
        ("types:warning", "shown = 1"),
        ("types:wide", ", ".join(f"f{i} = {i}" for i in range(34))),
        ("spur:span_begin", 'name = "outer"'),
        ("spur:span_begin", 'name = "inner"'),
        ("spur:counter", 'name = "depth", value = -2'),
        ("spur:span_end", 'name = "inner"'),
        ("spur:span_begin", 'name = "by hand"'),
        ("spur:span_end", 'name = "by hand"'),
        ("spur:counter_f64", 'name = "load", value = 0.25'),
        ("spur:async_begin", 'name = "fetch", id = 7'),
        ("spur:async_end", 'name = "fetch", id = 7'),
        ("spur:flow_begin", 'name = "job", id = 8'),
        ("spur:flow_step", 'name = "job", id = 8'),
        ("spur:flow_end", 'name = "job", id = 8'),
        ("spur:log", f'level = {label("NOTICE", 5)}, file = "shop.c", line = 500, '
         'message = "3 apples left"'),
        ("spur:thread_name", 'name = "a thread with a long name"'),
        ("spur:span_end", 'name = "outer"'),
    ]
    return [f"{name}: {{ {text} }}" if text else f"{name}: {{ }}" for name, text in fields]


# Any filter sends events through the schema-driven encoder instead of the generated code.
@pytest.mark.parametrize("options", [[], ["--filter", "1"]], ids=["generated", "from-schema"])
@pytest.mark.parametrize("version, reader", [
    (1, babeltrace), (1, babeltrace21), (2, babeltrace21), (1, None), (2, None)])
def test_readers_see_the_emitted_values(tmp_path, version, reader, options):
    record(tmp_path, "all_types", options=["--format", f"ctf{version}", *options])
    result = reader(tmp_path) if reader else spur("print", tmp_path)
    assert payloads(result.stdout) == expected(ctf2=version == 2)
    assert result.stderr == ""


STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wcast-qual", "-Werror"]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", [
    ["-O0", *SHARED], ["-O2", "-ffunction-sections", "-Wl,--gc-sections", *STATIC]],
    ids=["shared", "static"])
def test_every_compiler_gives_the_same_trace(tmp_path, compiler, flags):
    if SANITIZE and "clang" in compiler:
        pytest.skip("clang cannot link gcc's sanitizers")
    compile_program(compiler, ALL_TYPES, tmp_path / "program", *STRICT, *flags)
    record(tmp_path / "trace", tmp_path / "program")
    assert payloads(spur("print", tmp_path / "trace").stdout) == expected(ctf2=False)


@pytest.mark.skipif(bool(SANITIZE), reason="sanitizers need dynamic linking")
@pytest.mark.parametrize("flags", [["-static"], ["-flto"]])
def test_whole_program_linking(tmp_path, flags):
    compile_program(COMPILERS[0], ALL_TYPES, tmp_path / "program", "-O2", *STRICT, *flags, *STATIC)
    record(tmp_path / "trace", tmp_path / "program")
    assert payloads(spur("print", tmp_path / "trace").stdout) == expected(ctf2=False)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_one_define_compiles_everything_out(tmp_path, compiler):
    compile_program(compiler, ALL_TYPES, tmp_path / "all.o", "-c", "-O2", "-DSPUR_DISABLE", *STRICT)
    assert "spur_" not in run("nm", "--undefined-only", tmp_path / "all.o").stdout
    assert "spur_tracepoints" not in run("readelf", "-SW", tmp_path / "all.o").stdout


def test_levels_and_thread_names(tmp_path):
    record(tmp_path, "all_types")
    text = babeltrace(tmp_path, "--fields=loglevel,emf").stdout
    assert "TRACE_WARNING (4) types:warning" in text
    assert "TRACE_NOTICE (5) spur:log" in text
    assert "TRACE_DEBUG_LINE (13) types:none" in text
    assert "urn:spur:state spur:thread_name" in text
    names = re.findall(r'procname = "(.*?)"', text)
    assert names == ["all_types"] * 32 + ["a thread with a"] * 2


def fragments(trace):
    return [json.loads(text) for text in (trace / "metadata").read_text().split("\x1e")[1:]]


def test_ctf2_metadata(tmp_path):
    trace = tmp_path / 'odd "name\\ é'
    record(trace, "all_types", options=["--format", "ctf2"])
    preamble, trace_class, clock, *rest = fragments(trace)

    header = trace_class["packet-header-field-class"]["member-classes"]
    assert [member["field-class"]["roles"] for member in header] == [
        ["packet-magic-number"], ["metadata-stream-uuid"], ["data-stream-class-id"],
        ["data-stream-id"]]
    assert (trace / "events_0").read_bytes()[4:20] == bytes(preamble["uuid"])

    environment = trace_class["environment"]
    assert re.fullmatch(r"\d{8}T\d{6}[+-]\d{4}", environment["trace_creation_datetime"])
    version = [environment[f"tracer_{part}"] for part in ("major", "minor", "patchlevel")]
    assert spur("--version").stdout == "spur {}.{}.{}\n".format(*version)
    assert environment.items() >= {
        "domain": "ust", "tracer_name": "spur", "tracer_buffering_scheme": "uid",
        "architecture_bit_width": 64, "trace_name": trace.name,
        "hostname": socket.gethostname()}.items()

    offset = clock["offset-from-origin"]
    assert clock["origin"] == "unix-epoch"
    assert offset["seconds"] + offset["cycles"] / 1e9 == pytest.approx(
        time.time() - time.monotonic(), abs=1)

    declared, aliases = set(), []
    for fragment in rest:
        if fragment["type"] == "data-stream-class":
            declared.add(fragment["id"])
        elif fragment["type"] == "field-class-alias":
            aliases.append(fragment["name"].split("_", 2)[2])
        else:
            assert fragment["data-stream-class-id"] in declared
    assert sorted(aliases) == [
        "cell", "colour", "endpoint", "hop", "method", "route", "spur_level", "status", "wide"]


def test_text_in_tsdl_stays_text(tmp_path):
    trace = tmp_path / 'a"; b = "\\ \t\udcff é'
    record(trace, "all_types")
    details = babeltrace(trace, "-c", "sink.text.details").stdout
    assert 'trace_name: a"; b = "\\ \t? é\n' in details
