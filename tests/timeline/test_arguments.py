"""Fields as arguments, and times."""

import math
import struct

from importer import convert
from support.events import Raw, thread, write

main = thread(1)


def arguments_of(show, **fields):
    """The second event of a type may take a quicker way than the first."""
    timeline = show([main(time, "app:it", **fields) for time in (1, 2)])
    first, second = timeline.slices
    assert (first.name, first.category, first.kind) == ("app:it", "app", "instant")
    assert repr(first.args) == repr(second.args)
    first.args.pop("ctx.cpu_id", None)
    return first.args, timeline.stderr


def test_plain_values(show):
    args, _ = arguments_of(
        show, small=-5, wide=-2**40, real=0.1, text='a"\n', empty="",
        address=Raw("integer { size = 32; signed = true; base = 16; } {}", b"\xFE\xFF\xFF\xFF"),
        verb=Raw("enum : u8 { GET, PUT } {}", b"\1"), list=Raw("u8 {}[2]", b"\7\10"),
        _none_length=Raw("u8 {}", b"\0"), none=Raw("u8 {}[__none_length]", b""))
    assert args == {"small": -5, "wide": -2**40, "real": 0.1, "text": 'a"\n', "empty": "",
                    "address": "0xFFFFFFFE", "verb": "PUT", "list[0]": 7, "list[1]": 8,
                    "none": "[]"}


def test_nested_values(show):
    args, _ = arguments_of(
        show, peer=Raw("struct { u8 port; struct { u8 a; string b; } at[2]; } {}", b"\1\2x\0\3y\0"),
        tag=Raw("enum : u8 { one, two } {}", b"\1"),
        choice=Raw("variant <_tag> { u8 one; struct { u8 x; } two; } {}", b"\11"),
        range=Raw("enum : u8 { low = 0 ... 9 } {}", b"\5"), odd=Raw("enum : u8 { a } {}", b"\5"),
        grid=Raw("u8 {}[1][2]", b"\1\2"), long=Raw("u8 {}[17]", bytes(17)))
    assert args == {"peer.port": 1, "peer.at[0].a": 2, "peer.at[0].b": "x", "peer.at[1].a": 3,
                    "peer.at[1].b": "y", "tag": "two", "choice.two.x": 9, "range": "low (5)",
                    "odd": "5", "grid[0]": "[1, 2]", "long": str([0] * 17)}


def test_nested_values_that_change_their_shape(show):
    def event(time, count, tag):
        return main(time, "app:it", n=Raw("u8 {}", bytes([count])),
                    at=Raw("struct { u8 x; struct { } no; u8 y; } {}[_n]", b"\1\2" * count),
                    tag=Raw("enum : u8 { one, two } {}", bytes([tag])),
                    it=Raw("variant <_tag> { u8 one; struct { string s; u8 z[1]; } two; } {}",
                           [b"\3", b"s\0\4"][tag]))
    shapes = [(count, tag) for count in (1, 0, 5, 6, 2) for tag in (0, 1)]
    slices = show([event(i, *shape) for i, shape in enumerate(2 * shapes)]).slices
    assert [s.args for s in slices[:10]] == [s.args for s in slices[10:]]
    assert slices[-1].args == {"n": 2, "at[0].x": 1, "at[0].y": 2, "at[1].x": 1, "at[1].y": 2,
                               "tag": "two", "it.two.s": "s", "it.two.z[0]": 4, "ctx.cpu_id": 0}


def test_numbers_that_a_viewer_would_misread(show, form):
    args, _ = arguments_of(show, top=Raw("u64 {}", struct.pack("<Q", 2**64 - 1)), low=-2**63,
                           big=2**53 + 1, nan=math.nan, far=-math.inf, junk=b"a\xFFb")
    assert args["top"] == str(2**64 - 1)
    if form == "json":
        assert list(args.values())[1:] == [
            str(-2**63), str(2**53 + 1), "NaN", "-Infinity", "a\uFFFDb"]
    else:
        assert (args["low"], args["big"], args["far"]) == (-2**63, 2**53 + 1, -math.inf)


def test_arrays_are_folded_before_fields_are_joined(show, form):
    args, stderr = arguments_of(show, list=Raw("u8 {}[15]", bytes(15)), after=1)
    assert args["after"] == 1 and "warning" not in stderr
    assert args["list"] == str([0] * 15) if form == "fxt" else args["list[14]"] == 0


def test_too_many_fields(show, form):
    fields = {f"f{i}": i for i in range(16)}
    args, stderr = arguments_of(show, **fields, last='"')
    if form == "json":
        assert args == {**fields, "last": '"'}
    else:
        assert args.pop("(more)") == r'f14 = 14, f15 = 15, last = "\"", ctx.cpu_id = 0'
        assert args == {f"f{i}": i for i in range(14)} and "2 events had too many" in stderr


def test_a_long_text_goes_on_in_further_arguments(show):
    text = "a" + "€" * 30_000
    args, stderr = arguments_of(show, text=text)
    assert "".join(args.values()) == text and "warning" not in stderr


def test_huge_names_and_texts_are_cut_between_characters(tmp_path):
    name = "a" + "€" * 270_000
    trace = write(tmp_path / "in", [main(1, "spur:span_begin", name=name),
                                    main(2, "spur:span_end", name=name), main(3, "it", text=name)])
    timeline = convert(tmp_path / "out.fxt", trace)
    assert timeline.outline() == [(name[:1 + 31_999 // 3], 1, 2, 0)]
    kept = "".join(value for value in timeline.slices[1].args.values() if isinstance(value, str))
    assert name.startswith(kept) and len(kept) > 140_000
    assert "3 names or texts were too long" in timeline.stderr
    assert convert(tmp_path / "out.json", trace).outline() == [(name, 1, 2, 0)]


def test_more_names_than_the_tables_hold(tmp_path):
    events = [event for i in range(34_000) for event in (
        main(i, "spur:counter", name=f"c{i}", value=i), thread(i % 300)(i, "app:it", n=i))]
    timeline = convert(tmp_path / "out.fxt", write(tmp_path / "in", events))
    assert [(s.name, s.tid, s.args["n"]) for s in timeline.slices] == [
        ("app:it", i % 300, i) for i in range(34_000)]
    assert timeline.counters[1, "c33999", "value"] == [(33_999, 33_999)]


def test_times_since_the_epoch_keep_their_nanoseconds(show):
    timeline = show([main(1, "a"), main(10**15 + 3, "b")], offset_s=1_700_000_000)
    assert [timeline.origin + s.begin - 17 * 10**17 for s in timeline.slices] == [1, 10**15 + 3]


def test_negative_times(show, form):
    timeline = show([main(7, "a"), main(3 * 10**9, "b")], offset_s=-2)
    assert [s.begin for s in timeline.slices] == [7, 3 * 10**9]
    assert timeline.origin == (-2 * 10**9 if form == "json" else 0)
    assert ("2 events were moved" in timeline.stderr) == (form == "fxt")


def test_events_without_time_or_thread(form, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "metadata").write_text(
        "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };"
        'event { name = "it"; fields := struct { integer { size = 8; } n; }; };')
    (tmp_path / "in" / "data").write_bytes(b"\1\2\3")
    timeline = convert(tmp_path / f"out.{form}", tmp_path / "in")
    assert [(s.begin, s.args["n"]) for s in timeline.slices] == [(0, 1), (1000, 2), (2000, 3)]
    assert list(timeline.threads.values()) == ["data"] and "3 events had no time" in timeline.stderr
