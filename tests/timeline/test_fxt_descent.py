"""FXT records come out as they went in, and Perfetto still gets through the file."""

import random
import re

import pytest

from fxt import fxt_words
from fxt.fxt_words import BEGIN, COMPLETE, END, INSTANT, buffer_full, large_blob, log, record
from importer import convert, split
from support.tools import corpus, spur

ASYNC_BEGIN, ASYNC_END, FLOW_BEGIN, FLOW_STEP, FLOW_END = 5, 7, 8, 9, 10


def event(kind, time, name, *last):
    return fxt_words.event(time, name.encode(), kind=kind, last=last)


def process(name):
    return record(7, 1 << 16 | fxt_words.ref(name) << 24, 1, name)


def file_of(path, *records):
    return fxt_words.write(path, fxt_words.provider(1), *records)


def listing(path):
    """The records that say something, without their times, whose unit may have changed."""
    lines = spur("print", "--records", path, status=None).stdout.splitlines()
    framing = re.compile("magic|provider-|initialization|string |thread |unknown")
    return sorted(re.sub(r" (ts|end\S*)=\d+", "", line)
                  for line in lines if not framing.match(line))


def test_the_corpus_keeps_its_records_through_ctf_and_twice(tmp_path):
    paths = [path for path in (corpus() / "fxt").glob("*.fxt") if "quirk-ftr" not in path.name]
    assert len(paths) > 8
    for path in paths:
        middle, once, twice = (tmp_path / f"{path.stem}{end}" for end in ("", ".fxt", "2.fxt"))
        spur("convert", path, "-o", middle, "--format", "ctf2")
        spur("convert", middle, "-o", once)
        spur("convert", once, "-o", twice)
        records = listing(once)
        assert [line for line in records if '"spur.echo"' not in line] == listing(path), path
        assert listing(twice) == records, path


def test_logs_and_losses_are_visible(form, tmp_path):
    source = file_of(tmp_path / "in.fxt", log(5, b"hello"), buffer_full(1),
                     event(INSTANT, 9, "after"))
    timeline = convert(tmp_path / f"out.{form}", source, is_whole=False)
    assert [(s.name, s.tid, s.args) for s in timeline.slices] == [
        ("log", 2, {"message": "hello"}), ("lost events", 2, {}), ("after", 2, {})]


@pytest.mark.parametrize("data, is_whole", [
    (random.Random(1).randbytes(32_750), True), (random.Random(2).randbytes(70_001), True),
    (bytes(100_000), False)], ids=["at the limit", "noise", "zeros"])
def test_large_blobs(tmp_path, data, is_whole):
    arguments = [fxt_words.argument(bytes([97 + kind]), kind, b"xy" if kind in (6, 10) else 1)
                 for kind in range(11)]
    source = file_of(tmp_path / "in.fxt", event(INSTANT, 1, "before"),
                     large_blob(1, b"big", data, *arguments), event(INSTANT, 2, "after"))
    timeline = convert(tmp_path / "out.fxt", source, is_whole=False)
    assert [s.name for s in timeline.slices] == ["before", "after"]
    records = listing(tmp_path / "out.fxt")
    if is_whole:
        assert records == listing(source) and data in (tmp_path / "out.fxt").read_bytes()
    else:
        assert sum(map(int, re.findall(r'"big" size=(\d+)', "".join(records)))) == len(data)
        assert "1 large blob was written in parts" in timeline.stderr


def test_complete_events_that_start_together(form, tmp_path):
    source = file_of(tmp_path / "in.fxt", event(COMPLETE, 1, "inner", 2),
                     event(COMPLETE, 1, "outer", 3))
    assert convert(tmp_path / f"out.{form}", source, is_whole=False).outline() == [
        ("outer", 1, 3, 0), ("inner", 1, 2, 1)]


def test_names_and_open_spans_are_carried(form, tmp_path):
    source = file_of(tmp_path / "in.fxt", process(b"app"), event(COMPLETE, 0, "all", 1800),
                     event(COMPLETE, 1, "short", 2), event(BEGIN, 3, "open"),
                     event(ASYNC_BEGIN, 4, "job", 9), event(END, 1500, ""),
                     event(ASYNC_END, 1600, "job", 9))
    last = split(tmp_path / "out", form, "1us", source, is_whole=False)[-1]
    assert last.outline() == [("all", 1000, 1800, 0), ("open", 1000, 1500, 1)]
    assert last.outline("async") == [("job", 1000, 1600, 0)] and last.processes == {1: "app"}


def test_two_files_with_the_same_ids(form, tmp_path):
    sources = [file_of(tmp_path / f"{name}.fxt", process(name.encode()),
                       event(ASYNC_BEGIN, 1, name, 9), event(ASYNC_END, 2, name, 9))
               for name in "ab"]
    timeline = convert(tmp_path / f"out.{form}", *sources, is_whole=False)
    assert [s.name + timeline.processes[s.pid] for s in timeline.slices] == ["aa", "bb"]


def test_rules_apply_to_instants(tmp_path):
    source = file_of(tmp_path / "in.fxt", event(INSTANT, 1, "up"), event(INSTANT, 2, "down"))
    timeline = convert(tmp_path / "out.fxt", source, "--span=up,down", is_whole=False)
    assert timeline.outline() == [("up", 1, 2, 0)] and len(timeline.slices) == 1


NESTED = [event(BEGIN, 0, "outer"), event(COMPLETE, 1, "middle", 1800), event(BEGIN, 2, "inner"),
          event(COMPLETE, 3, "over", 900), event(INSTANT, 950, "early"), event(END, 1500, ""),
          event(END, 1900, "")]


def test_complete_events_and_spans_keep_their_nesting(form, tmp_path):
    source = file_of(tmp_path / "in.fxt", *NESTED)
    nested = [("outer", 1000, 1900, 0), ("middle", 1000, 1800, 1), ("inner", 1000, 1500, 2)]
    assert split(tmp_path / "out", form, "1us", source, is_whole=False)[-1].outline() == nested
    assert convert(tmp_path / f"cut.{form}", source, "--begin=0.000001000",
                   is_whole=False).outline() == nested


def test_open_complete_events_are_carried_into_ctf(tmp_path):
    source = file_of(tmp_path / "in.fxt", *NESTED)
    spur("convert", source, "-o", tmp_path / "out", "--format=ctf2", "--split=1us")
    last = convert(tmp_path / "last.fxt", max((tmp_path / "out").iterdir()), is_whole=False)
    assert last.outline() == [("outer", 0, 1900, 0), ("middle", 1, 1800, 1), ("inner", 2, 1500, 2)]


def test_a_complete_event_that_ends_between_pieces_is_not_carried(tmp_path):
    source = file_of(tmp_path / "in.fxt", event(COMPLETE, 0, "over", 1500),
                     event(INSTANT, 3000, "next"))
    spur("convert", source, "-o", tmp_path / "out", "--format=ctf2", "--split=1us")
    text = spur("print", max((tmp_path / "out").iterdir())).stdout
    assert " next: " in text and " over: " not in text


def test_of_many_complete_events_the_open_ones_are_carried(tmp_path):
    ends = random.Random(1).sample(range(500, 1500), 300)
    source = file_of(tmp_path / "in.fxt", *(
        fxt_words.event(i, kind=COMPLETE, on=(1, i), last=[end]) for i, end in enumerate(ends)),
        event(INSTANT, 1000, "next"))
    last = split(tmp_path / "out", "fxt", "1us", source, is_whole=False)[-1]
    assert [s.end for s in last.of_kind("span")] == [end for end in ends if end > 1000]


def test_flows_that_began_before_the_piece(form, tmp_path):
    source = file_of(tmp_path / "in.fxt", event(COMPLETE, 0, "first", 9),
                     event(FLOW_BEGIN, 1, "long", 1), event(FLOW_BEGIN, 2, "short", 2),
                     event(COMPLETE, 1000, "second", 1009), event(FLOW_STEP, 1001, "long", 1),
                     event(COMPLETE, 1010, "third", 1019), event(FLOW_END, 1011, "long", 1),
                     event(FLOW_END, 1012, "short", 2))
    for piece in (split(tmp_path / "out", form, "1us", source, is_whole=False)[-1],
                  convert(tmp_path / f"cut.{form}", source, "--begin=0.000001", is_whole=False)):
        assert [(start.name, end.name) for start, end in piece.arrows] == [("second", "third")]
        assert piece.outline("instant") == [("short", 1012, 1012, 1)]


def test_json_ends_are_named_and_placed_as_their_begins(tmp_path):
    source = file_of(tmp_path / "in.fxt", event(BEGIN, 1, "work"), event(END, 2, "done"),
                     event(ASYNC_BEGIN, 3, "job", 9),
                     fxt_words.event(4, b"", kind=ASYNC_END, on=(7, 8), last=[9]))
    timeline = convert(tmp_path / "out.json", source, is_whole=False)
    assert timeline.outline() + timeline.outline("async") == [("work", 1, 2, 0), ("job", 3, 4, 0)]


@pytest.mark.parametrize("middle", ["fxt", "ctf1", "ctf2"])
def test_providers_and_whose_buffer_was_full(tmp_path, middle):
    last = 2**32 - 1
    source = file_of(tmp_path / "in.fxt", fxt_words.provider(3, b"silent"),
                     fxt_words.provider(last, b"last"), buffer_full(1), event(INSTANT, 5, "a"),
                     buffer_full(last), fxt_words.section(1), event(INSTANT, 7, "b"),
                     buffer_full(last), event(INSTANT, 9, "c"))
    assert f"provider {last}'s buffer was full" in spur("check", source).stderr
    spur("convert", source, "-o", tmp_path / "middle", "--format", middle)
    timeline = convert(tmp_path / "out.fxt", tmp_path / "middle", is_whole=False)
    assert [s.begin for s in timeline.slices if s.name == "lost events"] == [5, 5, 7]
    before, after = (
        sorted(line for line in fxt_words.listing(path) if re.match("provider-(info|event)", line))
        for path in (source, tmp_path / "out.fxt"))
    assert before == after and len(after) == 6


def test_a_full_buffer_and_no_event(tmp_path):
    spur("convert", file_of(tmp_path / "in.fxt", buffer_full(1)), "-o", tmp_path / "out.fxt")
    assert "provider-event id=1 event=0" in fxt_words.listing(tmp_path / "out.fxt")


def test_a_carried_span_stays_with_its_provider(tmp_path):
    source = file_of(tmp_path / "in.fxt", fxt_words.provider(2, b"two"), event(BEGIN, 0, "open"),
                     fxt_words.section(1), event(INSTANT, 1000, "late"))
    spur("convert", source, "-o", tmp_path / "out.fxt", "--begin=0.000001")
    assert [line.split()[:2] for line in fxt_words.in_time_order(tmp_path / "out.fxt")] == [
        ["2", "duration-begin"], ["1", "instant"]]
