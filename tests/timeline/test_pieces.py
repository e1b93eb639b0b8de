"""Every piece stands alone."""

import pytest

from importer import convert, split
from support.events import on_cpu, switch, thread, write
from support.tools import spur

main, worker = thread(1), thread(2, procname="worker")


@pytest.fixture
def trace(tmp_path):
    return write(tmp_path / "in", [
        worker(0, "spur:thread_name", name="worker"), main(1, "app:opened", till=1),
        main(2, "app:opened", till=2), main(3, "app:opened", till=1),
        main(4, "spur:counter", name="level", value=1),
        main(5, "spur:counter", name="level", value=2),
        main(6, "app:run_begin", mode="fast"), main(7, "spur:span_begin", name="inner"),
        worker(8, "spur:async_begin", name="load", id=1),
        main(9, "spur:flow_begin", name="f", id=1),
        main(10, "spur:span_begin", name="over"), main(11, "spur:span_end", name="over"),
        *(main(time, "app:tick", n=time) for time in range(100, 2100)),
        main(2100, "spur:flow_step", name="f", id=1), worker(2101, "spur:flow_end", name="f", id=1),
        main(2102, "spur:span_end", name="inner"), main(2103, "spur:async_end", name="load", id=1),
        main(2104, "app:run_end")], states=["app:opened"])


def check_carried(piece):
    assert [(s.name, s.depth, s.args["continued"]) for s in piece.of_kind("span")[:2]] == [
        ("app:run", 0, True), ("inner", 1, True)]
    assert piece.of_kind("span")[0].args["mode"] == "fast"
    assert [s.name for s in piece.of_kind("async")] == ["load"]
    assert [s.args["till"] for s in piece.slices if s.name == "app:opened"] == [2, 1]
    assert [value for _, value in piece.counters[1, "level", "value"]] == [2]
    assert piece.threads == {(1, 1): "app", (1, 2): "worker"}


def ticks(pieces):
    return [s.args["n"] for piece in pieces for s in piece.slices if s.name == "app:tick"]


def test_split_by_time(trace, form, tmp_path):
    pieces = split(tmp_path / "out", form, "1us", trace)
    assert [piece.outline()[0][:3] for piece in pieces] == [
        ("app:run", 6, 999), ("app:run", 1000, 1999), ("app:run", 2000, 2104)]
    assert ticks(pieces) == list(range(100, 2100)) and len(pieces[-1].arrows) == 1
    for piece in pieces[1:]:
        check_carried(piece)


def test_split_by_size(trace, form, tmp_path):
    pieces = split(tmp_path / "out", form, "16K", trace)
    sizes = [path.stat().st_size for path in sorted((tmp_path / "out").iterdir())]
    assert len(sizes) > 4 and max(sizes) <= 16384 and min(sizes[:-2]) > 12000
    assert ticks(pieces) == list(range(100, 2100))
    for piece in pieces[1:-1]:
        check_carried(piece)


def test_trimming(trace, form, tmp_path):
    piece = convert(tmp_path / f"out.{form}", trace, "--begin=0.0000005", "--end=0.0000006")
    check_carried(piece)
    assert ticks([piece]) == list(range(500, 601)) and "warning" not in piece.stderr


def test_without_carrying(trace, form, tmp_path):
    last = split(tmp_path / "out", form, "1us", "--no-carry", trace)[-1]
    assert not last.counters and [s.name for s in last.slices[-3:]] == [
        "spur:span_end", "spur:async_end", "app:run_end"]


def test_more_state_than_a_piece_holds(form, tmp_path):
    events = [main(i, "app:state" if i < 300 else "app:tick", n=i) for i in range(1500)]
    result = spur("convert", write(tmp_path / "in", events, states=["app:state"]), "-o",
                  tmp_path / "out", "--format", form, "--split", "8K")
    assert "larger than asked" in result.stderr and len(list((tmp_path / "out").iterdir())) < 40


def test_what_runs_on_a_cpu_is_carried(tmp_path):
    cpu = on_cpu(0)
    trace = write(tmp_path / "in", [switch(0, 0, 0, 7), cpu(1, "syscall_entry_read"),
                                    cpu(1500, "syscall_exit_read")], domain="kernel")
    last = split(tmp_path / "out", "fxt", "1us", trace)[-1]
    assert last.outline() == [("sys_read", 1000, 1500, 0)] and last.threads == {(7, 7): "task7"}
    assert [s[:4] for s in last.switches] == [(1000, 0, 0, 7)]


def test_many_instants_at_one_time(form, tmp_path):
    events = [main(5, "app:state", n=i) for i in range(1000)] + [main(5000, "app:tick")]
    trace = write(tmp_path / "in", events, states=["app:state"])
    for piece in split(tmp_path / "out", form, "1us", trace):
        assert [s.args["n"] for s in piece.slices if s.name == "app:state"] == list(range(1000))
        assert piece.slices[999].begin - piece.slices[0].begin == 7
    stderr = convert(tmp_path / f"whole.{form}", trace).stderr
    assert "872 instants were moved a little later" in stderr
