"""spur print --format jsonl and --format csv."""

import codecs
import csv
import io
import json
import math
import random
import struct

import pytest

from support.cases import write_trace
from support.tools import spur

EVENTS = {
    "tsdl": """
        env { hostname = "box"; };
        clock { name = c; offset_s = 1700000000; };
        stream {
            packet.context := struct { u8 cpu_id; };
            event.header := struct { u8 id, timestamp; };
            event.context := struct { u8 tid; };
        };
        event {
            name = "p:a"; id = 0;
            fields := struct {
                u64 big;
                integer { size = 64; signed = true; } small;
                struct { enum : u8 { on = 1 ... 2, "=two" = 2 ... 3 } state; struct { } none; } s;
            };
        };
        event {
            name = "p:b"; id = 1;
            context := struct { i8 depth; };
            fields := struct {
                enum : u8 { number, text } tag;
                variant <tag> { u8 number; string text; } v;
                struct { u8 x; char s[1]; } packed[2];
                struct { string s; enum : i8 { low = -1 } e; } loose[1];
                u8 big;
            };
        };""",
    "stream": """
        03
        00 01 07  ffffffffffffffff 0000000000000080 02
        01 02 07  ff  01 "hi" 00  01 "a" 02 22  "c" 00 ff  09
        00 03 07  0000000000000000 0100000000000000 09
        00 04 07  0000000000000000 0000000000000000 03""",
}
CTF2_EVENTS = {
    "members": """"has": "bool"
"maybe": {"type": "optional", "selector-field-location": {"path": ["has"]}, "field-class": "u8"}
"blob": {"type": "static-length-blob", "length": 2}
"flags": {"type": "fixed-length-bit-map", "length": 8, "byte-order": "big-endian",
          "flags": {"a": [[0, 0]], "b": [[1, 2]]}}
"wide \\"\\n": {"type": "null-terminated-string", "encoding": "utf-16le"}""",
    "stream": "01 05 dead 05 ac20 0000   00 00ff 00 0000",
}


def output(form, trace, *options):
    """Decoded strictly, and with line ends as they are."""
    path = trace / f".{form}"
    spur("print", f"--format={form}", "-w", path, *options, trace)
    return path.read_bytes().decode("utf-8")


def records(trace, *options):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")
    return [json.loads(line, parse_constant=refuse)
            for line in output("jsonl", trace, *options).split("\n")[:-1]]


def rows(trace, *options):
    csv.field_size_limit(1 << 30)
    return list(csv.reader(io.StringIO(output("csv", trace, *options), newline=""), strict=True))


def test_jsonl(tmp_path):
    start = '"trace":"box","stream_id":0,"packet_context":{"cpu_id":3},"common_context":{"tid":7},'
    assert output("jsonl", write_trace(tmp_path, EVENTS)).splitlines()[:3] == [
        '{"time_ns":1700000000000000001,"name":"p:a",' + start +
        '"payload":{"big":18446744073709551615,"small":-9223372036854775808,'
        '"s":{"state":{"value":2,"labels":["on","=two"]},"none":{}}}}',
        '{"time_ns":1700000000000000002,"name":"p:b",' + start + '"specific_context":{"depth":-1},'
        '"payload":{"tag":{"value":1,"labels":["text"]},"v":"hi",'
        '"packed":[{"x":1,"s":"a"},{"x":2,"s":"\\""}],'
        '"loose":[{"s":"c","e":{"value":-1,"labels":["low"]}}],"big":9}}',
        '{"time_ns":1700000000000000003,"name":"p:a",' + start +
        '"payload":{"big":0,"small":1,"s":{"state":{"value":9,"labels":[]},"none":{}}}}']


def test_csv(tmp_path):
    assert list(zip(*rows(write_trace(tmp_path, EVENTS)), strict=True)) == [
        ("time_ns", *(f"170000000000000000{n}" for n in "1234")),
        ("name", "p:a", "p:b", "p:a", "p:a"),
        ("trace", *["box"] * 4),
        ("stream_id", *"0000"),
        ("packet_context.cpu_id", *"3333"),
        ("common_context.tid", *"7777"),
        ("specific_context.depth", "", "-1", "", ""),
        ("payload.big", "18446744073709551615", "9", "0", "0"),
        ("payload.small", "-9223372036854775808", "", "1", "0"),
        ("payload.s.state", "2", "", "9", "3"),
        ("payload.s.state.labels", "on|=two", "", "", "'=two"),
        ("payload.tag", "", "1", "", ""),
        ("payload.tag.labels", "", "text", "", ""),
        ("payload.v", "", "hi", "", ""),
        ("payload.packed", "", '[{"x":1,"s":"a"},{"x":2,"s":"\\""}]', "", ""),
        ("payload.loose", "", '[{"s":"c","e":{"value":-1,"labels":["low"]}}]', "", "")]


def test_patterns_choose_the_columns(tmp_path):
    titles, row = rows(write_trace(tmp_path, EVENTS), "-e", "*:a", "--filter", "small == 1")
    assert titles[6:] == ["payload.big", "payload.small",
                          "payload.s.state", "payload.s.state.labels"]
    assert row[6:] == ["0", "1", "9", ""]
    assert [record["name"] for record in records(tmp_path, "-e", "p:b")] == ["p:b"]


def test_what_only_ctf2_has(tmp_path):
    first, second = records(write_trace(tmp_path, CTF2_EVENTS))
    assert first["time_ns"] is None
    assert first["payload"] == {"has": True, "maybe": 5, "blob": "dead",
                                "flags": {"value": 5, "labels": ["a", "b"]}, 'wide "\n': "€"}
    assert second["payload"]["maybe"] is None
    titles, *values = rows(tmp_path)
    assert titles[-1] == 'payload.wide "\n'
    assert values == [["", "e", "", "0", "true", "5", "dead", "5", "a|b", "€"],
                      ["", "e", "", "0", "false", "", "00ff", "0", "", ""]]


def test_csv_keeps_apart_fields_that_spell_the_same_path(tmp_path):
    inner = '{"type": "structure", "member-classes": [{"name": "b", "field-class": "u8"}]}'
    write_trace(tmp_path, {"members": f'"a.b": "u8"\n"a": {inner}', "stream": "01 02"})
    assert [row[4:] for row in rows(tmp_path)] == [["payload.a.b", "payload.a.b#2"], ["1", "2"]]


def test_csv_with_many_empty_columns(tmp_path):
    events = "".join(f"event {{ name = e; id = {i}; fields := struct {{ u8 n{i}; }}; }};"
                     for i in range(200))
    write_trace(tmp_path, {"tsdl": "stream { event.header := struct { u8 id; }; };" + events,
                           "stream": " ".join(f"{i:02x} 07" for i in range(200))})
    assert [row[4:] for row in rows(tmp_path)[1:]] == [
        [""] * i + ["7"] + [""] * (199 - i) for i in range(200)]


def trace_of(folder, field, values):
    write_trace(folder, {"fields": field})
    (folder / "stream").write_bytes(b"".join(values))
    return folder


def unmarked(cell):
    return cell.removeprefix("'")


def test_any_bytes_become_valid_text(tmp_path):
    codecs.register_error("each_byte", lambda error: ("\ufffd", error.start + 1))
    pieces = [bytes([byte]) for byte in range(1, 256)] + [
        b"plain ascii run", "é€😀\U0010ffff\ud7ff".encode(), b"\xed\xa0\x80", b"\xe0\x9f\xbf",
        b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xc0\xaf", b"\xf0\x9f\x98"] * 10
    chance = random.Random(1)
    texts = [b"".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(3000)]
    texts += [b"a" * n + "😀".encode() * 600 for n in range(4)] + [b"\x01" * 500_000]
    trace_of(tmp_path, "string s[1], t;", (2 * (text + b"\0") for text in texts))

    expected = [text.decode("utf-8", "each_byte") for text in texts]
    assert [record["payload"]["t"] for record in records(tmp_path)] == expected
    assert [(json.loads(row[4]), unmarked(row[5])) for row in rows(tmp_path)[1:]] == [
        ([text], text) for text in expected]


def test_no_cell_is_a_formula(tmp_path):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1", "＝1", "'quoted"]
    safe = ["a=1", "1-1", "", " ", '"=1"']
    trace_of(tmp_path, "string s;", (text.encode() + b"\0" for text in risky + safe))
    metadata = tmp_path / "metadata"
    metadata.write_text(metadata.read_text().replace("name = e", 'name = "=e"')
                        + 'env { hostname = "@box"; };')
    assert [(row[1], row[2], row[4]) for row in rows(tmp_path)[1:]] == [
        ("'=e", "'@box", cell) for cell in ["'" + text for text in risky] + safe]


DOUBLE = "floating_point { exp_dig = 11; mant_dig = 53; } x;"


def test_floats_as_written(tmp_path):
    numbers = ["0.0", "-0.0", "1.0", "0.1", "-2.5", "0.00001", "123456789012345.6", "1e+15",
               "1e-07", "0.30000000000000004", "1.7976931348623157e+308",
               "NaN", "Infinity", "-Infinity"]
    trace_of(tmp_path, DOUBLE, (struct.pack("<d", float(number)) for number in numbers))
    assert [row[4] for row in rows(tmp_path)[1:]] == numbers[:-1] + ["'-Infinity"]
    assert [record["payload"]["x"] for record in records(tmp_path)][-3:] == numbers[-3:]


def test_floats_read_back_exactly(tmp_path):
    chance = random.Random(2)
    edges = [2.0 ** n for n in range(-30, 60)] + [10.0 ** n for n in range(-8, 18)]
    values = [math.nextafter(edge, goal) for edge in edges for goal in (0, edge, math.inf)]
    values += [10 ** chance.uniform(-6, 16) for _ in range(20000)]
    values += filter(math.isfinite, struct.unpack("<3000d", chance.randbytes(24000)))
    values += [round(chance.uniform(1, 1000), chance.randrange(13)) for _ in range(5000)]
    trace_of(tmp_path, DOUBLE, (struct.pack("<d", value) for value in values))
    cells = [row[4] for row in rows(tmp_path)[1:]]
    assert [float(cell) for cell in cells] == values
    assert cells[-5000:] == [repr(value) for value in values[-5000:]]


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_threads_do_not_change_the_bytes(form, tmp_path):
    trace_of(tmp_path, "u32 n;", (struct.pack("<I", n) for n in range(50000)))
    text = output(form, tmp_path, "--threads=4")
    assert text == output(form, tmp_path, "--threads=1")
    assert text.count("\n") == 50000 + (form == "csv")


def test_debug_info_is_for_text(tmp_path):
    result = spur("print", "--format=csv", "--debug-info", tmp_path, status=2)
    assert "--debug-info goes with --format=text only" in result.stderr
