"""Times and identities that are wrong must not make events vanish without a word."""

import pytest

from support import packets as p
from support.packets import packet, patched, read_ticks, tick, ticking, times, write
from support.tools import spur

END_AT = 40
LATE = "the packet's last event is later than its end"


def at(ns):
    return f"{p.ORIGIN_SECONDS}.{ns:09}"


def test_a_wrong_end_in_the_index(tmp_path):
    whole = ticking(6)
    write(tmp_path, {"s": whole}, {"s": patched(p.index(whole), 16 + 72 + 32, ">Q", 105)})
    complaint = ["spur: s: offset 110: the packet does not match the index; read on without it"]
    assert read_ticks(tmp_path, "--begin", at(115), status=3) == (times(*range(6))[4:], complaint)
    spur("check", tmp_path, status=3)


def test_a_packet_that_ends_too_soon(tmp_path):
    data = ticking(3)
    data[1] = patched(data[1], END_AT, "<Q", 105)
    write(tmp_path, {"s": data})
    assert read_ticks(tmp_path, "--begin", at(115), status=3) == (
        times(1, 2)[1:], [f"spur: s: offset 110: {LATE}"])
    assert LATE in spur("check", tmp_path, status=3).stdout


def test_one_wrong_timestamp_does_not_end_a_range(tmp_path):
    jumping = packet([tick(110), tick(10**6, whole=True), tick(130, whole=True)], 100, 199, 1)
    write(tmp_path, {"s": [*ticking(1), jumping, *ticking(2, first=2)]})
    ticks, [complaint] = read_ticks(tmp_path, "--end", at(299), status=3)
    assert ticks == times(0) + [110, 130] + times(2) and "the clock steps back" in complaint


def test_a_cut_off_copy_of_a_packet_is_still_damage(tmp_path):
    write(tmp_path / "a", {"s": ticking(3)})
    write(tmp_path / "b", {"s": b"".join(ticking(4, first=1))[:110 + 95]})
    assert read_ticks(tmp_path, status=3) == (times(0, 1, 2), [
        "spur: b/s: offset 110: the packet claims 110 bytes, but the file ends after 95"])


def test_two_runs_with_one_uuid(tmp_path):
    write(tmp_path / "a", {"s": ticking(2)})
    write(tmp_path / "b", {"s": ticking(2)},
          clock=f"freq = 1000000000; offset_s = {p.ORIGIN_SECONDS + 50}; absolute = true;")
    assert read_ticks(tmp_path) == (times(0, 1, 0, 1), [])


def test_equal_headers_over_different_events(tmp_path):
    for name, value in (("a", 1), ("b", 2)):
        write(tmp_path / name, {"s": [packet([tick(10, value)], 0, 99)]})
    assert read_ticks(tmp_path) == ([1, 2], [])


def test_one_id_with_two_names(tmp_path):
    write(tmp_path / "a", {"s": ticking(1)})
    metadata = write(tmp_path / "b", {"s": ticking(1, first=1)}) / "metadata"
    metadata.write_text(metadata.read_text().replace("app:tick", "app:tock"))
    text = spur("print", tmp_path).stdout
    assert (text.count("app:tick"), text.count("app:tock")) == (3, 3)


def test_a_stream_with_nothing_left_of_its_header(tmp_path):
    write(tmp_path, {"s_0": ticking(1), "s_1": b"\xff" * 32 + ticking(1, stream=1)[0][32:]})
    assert read_ticks(tmp_path, status=3) == (times(0), [
        "spur: s_1: offset 0: the file is named like a stream, but holds no packet"])


def test_empty_elements_are_limited_by_the_packet(tmp_path):
    write(tmp_path, {"s": [packet([tick(1, 60_000)] * 5000, 0, 99)]})
    metadata = tmp_path / "metadata"
    metadata.write_text(metadata.read_text().replace("u32 n;", "u32 n; struct { } none[n];"))
    result = spur("print", tmp_path, status=3)
    assert result.stdout.count("\n") == 1 and "empty elements" in result.stderr


@pytest.mark.parametrize("name", ["metadata", "s", "index/s.idx"])
def test_the_output_may_not_replace_the_input(tmp_path, name):
    write(tmp_path, {"s": ticking(1)}, {"s": p.index(ticking(1))})
    assert "is part of a trace" in spur("print", tmp_path, "-w", tmp_path / name, status=1).stderr
    assert read_ticks(tmp_path) == (times(0), [])
