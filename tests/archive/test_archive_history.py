"""Snapshots, rotation, clearing and the state that they all keep."""

import re

import pytest

from archive.archives import TRACE, drive, files_in, names, read, span, tally
from support.recording import whole
from support.tools import babeltrace21, spur

IN_MEMORY_AND_IN_FILES = pytest.mark.parametrize("shm", ["", "shm=shm"])


def size_of(folder):
    return sum((folder / name).stat().st_size for name in files_in(folder))


def check_tails(snapshot, sources, total):
    lost, found = tally(snapshot)
    assert lost == 0 and sorted(found) == list(sources)
    assert all(ticks == span(total - ticks.count, ticks.count) for ticks in found.values())
    return sum(ticks.count for ticks in found.values())


@IN_MEMORY_AND_IN_FILES
def test_a_snapshot_is_an_unbroken_tail_with_the_state(tmp_path, shm):
    result = drive(tmp_path, f"""create {shm}; channel history=100000; hold; state name=early
        ticks threads=3 events=333 rounds=100; totals; snapshot output=s; snapshot output=s
        state name=late; ticks threads=3 events=7; snapshot output=s; close""")
    first, second, third = result.paths
    for number, path in enumerate(result.paths):
        assert re.fullmatch(rf"snap-\d{{8}}-\d{{6}}-{number}", path.name)
    kept = check_tails(first, range(3), 33_300)
    assert 4000 < kept == result.totals[0].recorded - 1 == 99_900 - result.totals[0].overwritten
    assert read(first) == read(second)
    check_tails(third, range(3), 33_307)
    assert (names(first), names(third)) == (["early"], ["early", "late"])
    assert len(read(first, second)[0]) == 2 * (kept + 1)
    assert not files_in(tmp_path / "shm")


@IN_MEMORY_AND_IN_FILES
def test_a_snapshot_holds_its_moment_while_recording_goes_on(tmp_path, shm):
    """In its pauses, rings wrap before and after their turn, and an ended process is given up."""
    fill = "ticks events=5000 rounds=40"
    result = drive(tmp_path, f"""create {shm}; channel history=4000000
        hold pid=5 name=ended; {fill} source=2; drop; hold uid=1; {fill} source=1
        hold; state name=early; {fill}; snapshot output=s; snapshot output=s pauses=2
        state name=late; mixed; ticks events=5000 rounds=20; hold uid=1; {fill} source=1; ping
        hold; ticks events=300000; hold pid=6 name=next; {fill} source=3; drop; ping
        snapshot output=s; close""")
    quiet, busy, later = result.paths
    assert not result.stdout.count("pong") and not list(later.glob("ust/pid/ended-*"))
    for source, trace in enumerate(["ust/uid/0", "ust/uid/1", "ust/pid"]):
        assert check_tails(busy / trace, [source], 200_000) > 150_000
        assert tally(busy / trace) == tally(quiet / trace)
    assert size_of(busy) == size_of(quiet)
    assert tally(later / TRACE)[1][0].last == 599_999


def test_a_piece_larger_than_the_history(tmp_path):
    result = drive(tmp_path, """create; channel history=8192; hold; ticks events=10
        ticks events=5000; totals; snapshot output=s; close""")
    assert 360 < check_tails(result.paths[0], [0], 5010) == result.totals[0].recorded


@IN_MEMORY_AND_IN_FILES
def test_a_size_limit_is_shared_out(tmp_path, shm):
    result = drive(tmp_path, f"""create {shm}; channel history=1000000
        hold; state name=x; ticks events=2000 rounds=40; hold uid=1; ticks events=9000 source=1
        hold uid=2; ticks source=2; snapshot output=s most=100000
        snapshot output=s most=999; close""", errors=1)
    snapshot, = result.paths
    assert 95_000 < size_of(snapshot) <= 100_000
    users = snapshot / "ust/uid"
    assert check_tails(users / "0", [0], 80_000) > 1800 < check_tails(users / "1", [1], 9000)
    assert check_tails(users / "2", [2], 100) == 100 and names(snapshot) == ["x"]
    assert "too small" in result.errors[0] and len(list((tmp_path / "s").iterdir())) == 1


def test_the_state_of_an_ended_process_lasts_as_long_as_its_events(tmp_path):
    result = drive(tmp_path, """create; channel history=20000; hold; state name=runs pid=1
        state name=ended; ticks; forget; snapshot output=s; ticks pid=1 rounds=20; snapshot output=s
        state name=gone; forget; clear; snapshot output=s; close""")
    assert [names(path) for path in result.paths] == [["runs", "ended"], ["runs"], ["runs"]]
    assert len(read(result.paths[2])[0]) == 1


def test_few_ended_processes_keep_their_history(tmp_path):
    each = "".join(f"hold pid={pid} name=p; ticks; drop;" for pid in range(1, 31))
    result = drive(tmp_path, f"""create shm=shm; channel history=10000
        {each} snapshot output=s; die""", status=None)
    for folder in result.paths[0], *(tmp_path / "shm").iterdir():
        assert sorted(path.name[:4] for path in (folder / "ust/pid").iterdir()) == [
            "p-27", "p-28", "p-29", "p-30"]


@IN_MEMORY_AND_IN_FILES
def test_state_is_bounded(tmp_path, shm):
    result = drive(tmp_path, f"""create {shm}; channel history=4096; hold
        state name={"x" * 5000} events=10 rounds=400; snapshot output=s; close""")
    assert result.stderr.count("\n") == 1 and "over 8 MiB of state" in result.stderr
    assert 6 << 20 < size_of(result.paths[0]) < 8.1 * 2**20
    assert spur("print", result.paths[0]).stdout.count("\n") + tally(result.paths[0])[0] == 4000


ROTATIONS = """channel; hold; state name=first; state name=brief pid=5
    ticks threads=3 rounds=2; forget pid=5; flush; rotate
    ticks threads=3 lost=4; mixed; state name=second; flush; rotate; flush; rotate
    ticks threads=3 rounds=2; close"""


def test_chunks_open_alone_and_together(tmp_path):
    result = drive(tmp_path, "create output=out;" + ROTATIONS)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["archives"]
    chunks = sorted((tmp_path / "out/archives").iterdir(), key=lambda path: path.name[-1])
    assert chunks[:3] == result.paths
    for number, chunk in enumerate(chunks):
        assert re.fullmatch(rf"(\d{{8}}T\d{{6}}\+0000-){{2}}{number}", chunk.name)
    assert [tally(chunk) for chunk in chunks] == [
        (lost, dict.fromkeys(range(3), span(first, count)) if count else {})
        for lost, first, count in [(0, 0, 200), (12, 200, 100), (0, 0, 0), (0, 300, 200)]]
    state = [["first", "brief"]] + 3 * [["first", "second"]]
    assert [names(chunk) for chunk in chunks] == state

    assert tally(tmp_path / "out") == (12, dict.fromkeys(range(3), whole(500)))
    assert names(tmp_path / "out") == sum(state, [])
    lines, lost = read(tmp_path / "out")
    assert lost == 12 and spur("print", tmp_path / "out").stdout.splitlines() == lines


def test_chunks_in_ctf2(tmp_path):
    drive(tmp_path, "create output=out ctf=2;" + ROTATIONS)
    assert tally(tmp_path / "out") == (12, dict.fromkeys(range(3), whole(500)))
    result = babeltrace21(tmp_path / "out")
    assert result.stdout.count("\n") == 1528 and result.stderr.count("\n") == 3


def test_many_chunks_together_need_few_streams(tmp_path):
    rotations = 30 * "ticks; flush; rotate;"
    drive(tmp_path, f"create output=out; channel; hold; state name=x; {rotations} close")
    instances = {path.read_bytes()[20:32] for path in tmp_path.glob(f"out/*/*/{TRACE}/*_0")}
    assert len(instances) == 2
    assert tally(tmp_path / "out") == (0, {0: whole(3000)})


def test_clearing_keeps_the_state_and_rotated_chunks(tmp_path):
    drive(tmp_path, """create output=out; channel; hold; state name=x; ticks; rotate; ticks lost=1
        hold pid=9 name=p; ticks source=1; drop; hold; flush; clear; ticks; close""")
    assert tally(tmp_path / "out") == (0, {0: whole(300)._replace(count=200, gaps=1)})
    assert names(tmp_path / "out") == ["x", "x"] and not list(tmp_path.glob("out/*/*/ust/pid"))


def test_regenerated_metadata_differs_in_its_clock_alone(tmp_path):
    result = drive(tmp_path, """create output=out; channel; hold; ticks; rotate; regenerate; ticks
        close""")
    texts = [path.read_text() for path in tmp_path.rglob("metadata")]
    assert len(texts) == 2 and len({re.sub(r"offset(_s)? = \d+", "", text) for text in texts}) == 1
    assert len(read(result.paths[0].parent)[0]) == 200


def test_what_cannot_be_rotated(tmp_path):
    result = drive(tmp_path, "create; rotate; close; create flat=1; rotate; clear; close", 3)
    assert "only takes snapshots" in result.errors[0]
