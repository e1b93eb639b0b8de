"""Metadata files as they are stored and saved, and at the limits."""

import json
import os
import struct

import pytest

from support.cases import metadata_of, write_trace
from support.tools import spur

TSDL = metadata_of({"fields": "// a comment\nu8 n;"})
CTF2 = metadata_of({"members": '"n": "u8"'})
LINE = "e: { n = 7 }\n"


def print_with(metadata, folder, **options):
    data = metadata if isinstance(metadata, bytes) else metadata.encode()
    (folder / "metadata").write_bytes(data)
    (folder / "stream").write_bytes(b"\x07")
    return spur("print", folder, **options)


def refusal(metadata, folder):
    message = print_with(metadata, folder, status=1).stderr
    assert message.count("\n") == 1
    return message.removeprefix(f"spur: {folder}/metadata: ").rstrip()


def packets(text, order="<", version=(1, 8), extra=b"", size=50):
    """Cuts the text anywhere, even within a token."""
    data, header = text.encode(), 37 + len(extra)
    pieces = (data[at:at + size] for at in range(0, len(data), size))
    return b"".join(
        struct.pack(order + "I16sIII5B", 0x75D11D57, bytes(16), 0, (header + len(piece)) * 8,
                    (header + size + 3) * 8, 0, 0, 0, *version)
        + extra + piece.ljust(size + 3, b"!")
        for piece in pieces)


@pytest.mark.parametrize("text", [TSDL, CTF2], ids=["tsdl", "ctf2"])
@pytest.mark.parametrize("change", [
    pytest.param(lambda text: text.replace("\n", "\r\n"), id="CRLF"),
    pytest.param(lambda text: text.replace("\n", "\r"), id="CR"),
    pytest.param(lambda text: "\ufeff" + text, id="byte-order mark"),
    pytest.param(lambda text: "\n\n" + text.removeprefix("/* CTF 1.8 */"), id="no version comment"),
    pytest.param(str.rstrip, id="no last newline"),
])
def test_saved_differently(text, change, tmp_path):
    assert print_with(change(text), tmp_path).stdout == LINE
    spur("check", tmp_path)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_places_do_not_depend_on_how_it_was_saved(ending, tmp_path):
    assert refusal(f"\ufeff/**/{ending}{ending}  @", tmp_path).startswith("line 3, column 3: ")


def test_utf16_is_named(tmp_path):
    assert refusal(TSDL.encode("utf-16"), tmp_path).endswith("is UTF-16 text; save it as UTF-8")


def test_zero_bytes(tmp_path):
    assert print_with(TSDL + "\0" * 9, tmp_path).stdout == LINE
    assert "zero bytes follow the text" in spur("check", tmp_path, status=3).stdout
    assert refusal("/* \0 */", tmp_path) == "line 1, column 4: a zero byte is not text"


@pytest.mark.parametrize("metadata, text", [
    pytest.param(packets(TSDL), TSDL, id="little-endian"),
    pytest.param(packets(TSDL.replace("= le", "= be"), ">"), TSDL.replace("= le", "= be"),
                 id="big-endian"),
    pytest.param(packets(TSDL).rstrip(b"!"), TSDL, id="last padding missing"),
    pytest.param(packets(CTF2, version=(2, 0)), CTF2, id="CTF 2"),
    pytest.param(packets(CTF2, version=(2, 0), extra=struct.pack("<3xI", 352)), CTF2,
                 id="CTF 2 with the long header"),
])
def test_packetized(metadata, text, tmp_path):
    assert print_with(metadata, tmp_path).stdout == LINE
    spur("check", tmp_path)
    assert spur("print", "-o", "ctf-metadata", tmp_path).stdout.rstrip("\n") == text.rstrip("\n")


@pytest.mark.parametrize("metadata, note", [
    (packets(TSDL) + b"x", "stray bytes follow the last packet; they are ignored"),
    (packets(TSDL, ">"), "the metadata packets have the other byte order"),
], ids=["stray byte", "other byte order"])
def test_odd_packets_are_read_and_noted(metadata, note, tmp_path):
    assert print_with(metadata, tmp_path).stdout == LINE
    assert note in spur("check", tmp_path, status=3).stdout


@pytest.mark.parametrize("offset, byte, problem", [
    (0, 0, "wrong magic number"),
    (4, 1, "its UUID differs from the first packet's"),
    (24, 1, "impossible sizes: 513 bits of content in 720"),
    (32, 1, "CTF defines no compression, encryption or checksum scheme"),
    (36, 7, "version 1.7 is neither CTF 1.8 nor CTF 2"),
])
def test_bad_second_packet(offset, byte, problem, tmp_path):
    metadata = bytearray(packets(TSDL))
    metadata[90 + offset] = byte
    assert refusal(bytes(metadata), tmp_path) == f"metadata packet at byte 90: {problem}"


def test_cut_off_packet(tmp_path):
    assert refusal(packets(TSDL)[:130], tmp_path) == (
        "metadata packet at byte 90: cut off after 40 of 87 bytes")


def nested_tsdl(levels):
    return metadata_of({"fields": "struct { " * (levels - 2) + "u8 n;" + " } s;" * (levels - 2)})


def nested_ctf2(levels):
    opening = '{"type": "structure", "member-classes": [{"name": "n", "field-class": '
    inner = levels - 2
    return metadata_of({"members": '"s": ' + opening * inner + '"u8"' + "}]}" * inner})


def aliased_tsdl(levels, members="a"):
    types = "".join(f"typedef struct {{ t{i} {members}; }} t{i + 1};\n" for i in range(1, levels))
    return metadata_of(
        {"tsdl": f"typedef u8 t1;\n{types}event {{ name = e; fields := t{levels}; }};"})


def aliased_ctf2(levels, members="a"):
    fragments = [{"type": "field-class-alias", "name": f"t{i + 1}", "field-class": {
        "type": "structure",
        "member-classes": [{"name": name, "field-class": f"t{i}" if i > 1 else "u8"}
                           for name in members.split(", ")]}} for i in range(1, levels)]
    fragments += [{"type": "data-stream-class"},
                  {"type": "event-record-class", "payload-field-class": f"t{levels}"}]
    return metadata_of({"fragments": "\n".join(map(json.dumps, fragments))})


def subscripts(levels):
    return metadata_of({"fields": "u8 a" + "[1]" * (levels - 2) + ";"})


@pytest.mark.parametrize("make", [nested_tsdl, nested_ctf2, aliased_tsdl, aliased_ctf2, subscripts])
def test_nesting_limit(make, tmp_path):
    assert " = 7 " in print_with(make(100), tmp_path).stdout
    for levels in (101, 20000):
        assert refusal(make(levels), tmp_path).endswith("nest deeper than the limit of 100 levels")


@pytest.mark.parametrize("make", [aliased_tsdl, aliased_ctf2])
def test_aliases_that_double_at_each_level(make, tmp_path):
    assert "the types expand to more than the limit" in refusal(make(90, "a, b"), tmp_path)


def test_a_long_name_counts_at_each_use(tmp_path):
    def uses(count):
        members = ", ".join(f"m{i}" for i in range(count))
        return metadata_of({"fields": f"struct {{ u8 {'n' * 100_000}; }} {members};"})
    assert print_with(uses(1), tmp_path).stdout.endswith("nnn = 7 } }\n")
    assert "the types expand to more than the limit" in refusal(uses(5000), tmp_path)


def test_size_limit(tmp_path):
    write_trace(tmp_path, {"tsdl": ""})
    os.truncate(tmp_path / "metadata", (256 << 20) + 1)
    assert "larger than the limit of 256 MiB" in spur("print", tmp_path, status=1).stderr


def test_very_many_members_labels_and_options(tmp_path):
    count = 30000
    labels = ", ".join(f"l{i}" for i in range(count))
    sequences = "".join(f"u8 n{i}; u8 s{i}[n{i}];" for i in range(count))
    write_trace(tmp_path, {
        "fields": f"{sequences} enum : u16 {{ {labels} }} t; variant <t> {{ u8 {labels}; }} v;",
        "stream": "00" * (count - 1) + "01 09  2f 75 07"})
    assert spur("print", tmp_path).stdout.endswith(
        's29999 = [ [0] = 9 ], t = ( "l29999" : container = 29999 ), v = { 7 } }\n')


def test_very_many_event_classes(tmp_path):
    events = "".join(f"event {{ name = e{i}; id = {i}; fields := struct {{ u8 n{i}; }}; }};\n"
                     for i in range(10000))
    write_trace(tmp_path, {"tsdl": "stream { event.header := struct { u16 id; }; };\n" + events,
                           "stream": "0f 27 01  00 00 02"})
    assert spur("print", tmp_path).stdout == "e9999: { n9999 = 1 }\ne0: { n0 = 2 }\n"
