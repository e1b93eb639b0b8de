"""Small traces written as text: a schema, commented bytes and what to expect.

A file holds cases. Each begins with `=== title` and has sections that begin with `--- name`;
a section of one line can be written `--- name: text`.

  tsdl       TSDL after TSDL_PRELUDE. A little-endian trace block is added if there is none.
  fields     The same, given as the members of the payload of one event named "e".
  fragments  CTF 2 fragments, each starting a line with "{", after a preamble and CTF2_ALIASES.
  members    The same, given as `"name": field class` pairs, each starting a line.
  raw        The whole metadata, with "␞" for the record separator.
  stream     Bytes in hexadecimal and "quoted text"; "#" begins a comment.
  output     What `spur print` writes.
  error      The message for metadata that is refused.
  note       What `spur check` says of metadata that is read although it breaks the specification.
  babeltrace Why Babeltrace does not give the same output.

In a schema, "‸" marks the place that the error or note must name.
"""

import json
import re
import shlex

TSDL_PRELUDE = """/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
typealias integer { size = 8; signed = true; } := i8;
typealias integer { size = 8; encoding = UTF8; } := char;
"""
TSDL_TRACE = "trace { major = 1; minor = 8; byte_order = le; };\n"


def _number(kind, bits):
    return {"type": f"fixed-length-{kind}", "length": bits, "byte-order": "little-endian",
            "alignment": 8}


CTF2_ALIASES = {
    "u8": _number("unsigned-integer", 8),
    "u16": _number("unsigned-integer", 16),
    "i8": _number("signed-integer", 8),
    "bool": _number("boolean", 8),
    "string": {"type": "null-terminated-string"},
}


def read_cases(path):
    """Each case's title, and its sections by name."""
    cases = {}
    for case in re.split(r"^=== ", path.read_text("utf-8"), flags=re.M)[1:]:
        title, *sections = re.split(r"^--- ", case, flags=re.M)
        assert title.strip() not in cases
        parts = (re.fullmatch(r"(\w+)(?:: |\n)(.*)", section, re.S) for section in sections)
        cases[title.strip()] = {part[1]: part[2].rstrip("\n") for part in parts}
    return cases


def _tsdl(text):
    return TSDL_PRELUDE + ("" if "trace {" in text else TSDL_TRACE) + text + "\n"


def _ctf2(text):
    prelude = [{"type": "preamble", "version": 2, "uuid": list(range(16))}] + [
        {"type": "field-class-alias", "name": name, "field-class": field_class}
        for name, field_class in CTF2_ALIASES.items()]
    text = "".join(json.dumps(fragment) + "\n" for fragment in prelude) + text + "\n"
    return re.sub(r"^(?=‸?\{)", "\x1e", text, flags=re.M)


def metadata_of(case):
    """The metadata, with its mark if it has one."""
    if "fields" in case:
        return _tsdl("event { name = e; fields := struct {\n%s\n}; };" % case["fields"])
    if "members" in case:
        pairs = (pair.split(": ", 1) for pair in re.split(r'\n(?=")', case["members"]))
        members = ",\n".join(' {"name": %s, "field-class": %s}' % tuple(pair) for pair in pairs)
        return _ctf2('{"type": "data-stream-class"}\n{"type": "event-record-class", "name": "e", '
                     '"payload-field-class": {"type": "structure", "member-classes": [\n%s]}}'
                     % members)
    if "raw" in case:
        return case["raw"].replace("␞", "\x1e")
    return _tsdl(case["tsdl"]) if "tsdl" in case else _ctf2(case["fragments"])


def marked_place(case):
    before = metadata_of(case).split("‸")[0].split("\n")
    return f"line {len(before)}, column {len(before[-1]) + 1}"


def stream_bytes(text):
    words = shlex.split(text, comments=True, posix=False)
    return b"".join(word[1:-1].encode() if word[0] == '"' else bytes.fromhex(word)
                    for word in words)


def write_trace(folder, case):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_text(metadata_of(case).replace("‸", ""), "utf-8")
    if "stream" in case:
        (folder / "stream").write_bytes(stream_bytes(case["stream"]))
    return folder
