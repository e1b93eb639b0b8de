"""Index files, seeking, producers' quirks and the accounting of losses."""

import pytest

from support import packets as p
from support.packets import index, patched, read_ticks, tick, ticking, times, write
from support.tools import spur

WHOLE = ticking(6)
RIGHT = index(WHOLE)


def at(ns):
    return f"{p.ORIGIN_SECONDS}.{ns:09}"


@pytest.mark.parametrize("data", [None, RIGHT, index(WHOLE, minor=0), patched(RIGHT, 4, ">I", 2)],
                         ids=["none", "1.1", "1.0", "a later version"])
def test_seeking_finds_the_same_with_any_index(tmp_path, data):
    write(tmp_path, {"s": WHOLE}, data and {"s": data})
    everything = times(*range(6))
    for begin, end in [(0, 999), (220, 410), (221, 409), (199, 200), (530, 530), (531, 600)]:
        assert read_ticks(tmp_path, f"--begin={at(begin)}", f"--end={at(end)}") == (
            [time for time in everything if begin <= time <= end], [])


def test_a_seek_does_not_look_at_the_packets_that_it_passes(tmp_path):
    write(tmp_path, {"s": [WHOLE[0], bytes(110), *WHOLE[2:]]}, {"s": RIGHT})
    assert read_ticks(tmp_path, f"--begin={at(400)}") == (times(4, 5), [])


@pytest.mark.parametrize("data, offset, problem", [
    (b"", 0, "this is not a packet index"),
    (b"x" + RIGHT[1:], 0, "this is not a packet index"),
    (patched(RIGHT, 12, ">I", 8), 12, "the index's entries have an impossible size"),
    (RIGHT[:-72], 376, "the index lists less than the stream file holds"),
    (RIGHT[:-5], 376, "the index ends inside an entry"),
    (index(ticking(7)), 448, "the index lists more than the stream file holds"),
    (patched(RIGHT, 16 + 72, ">Q", 111), 88, "the index's entry has impossible sizes"),
    (index(ticking(6, first=1)), 376, "the index's entry does not match its packet"),
], ids=range(8))
def test_a_stale_index_is_reported_and_costs_no_event(tmp_path, data, offset, problem):
    assert read_ticks(write(tmp_path, {"s": WHOLE}, {"s": data}), status=3) == (times(*range(6)), [
        f"spur: index/s.idx: offset {offset}: {problem}; read the stream without it"])


def test_an_index_that_is_wrong_only_in_the_middle(tmp_path):
    # One entry stands for two packets, which the sizes of the whole do not give away.
    both = p.packet([bytes(2 * 110 - p.HEADER_BYTES)], 100, 299, 1)
    write(tmp_path, {"s": WHOLE}, {"s": index([WHOLE[0], both, *WHOLE[3:]])})
    assert read_ticks(tmp_path, status=3) == (times(*range(6)), [
        "spur: s: offset 110: the packet does not match the index; read on without it"])


def losses(folder, *options):
    lines = spur("print", "--clock-seconds", *options, folder).stderr.splitlines()
    return [line.split(" in trace")[0].replace(f"{p.ORIGIN_SECONDS}.000000", "") for line in lines]


def counted(*counters):
    return [p.packet([tick(100 * i + 10)], 100 * i, 100 * i + 99, number, discarded=discarded)
            for i, (number, discarded) in enumerate(counters)]


def test_lost_events_and_packets(tmp_path):
    write(tmp_path, {"s": counted((5, 7), (6, 8), (9, 12), (11, 12))})
    assert losses(tmp_path) == [
        "WARNING: Tracer discarded 1 event between [099] and [199]",
        "WARNING: Tracer discarded 4 events between [199] and [299]",
        "WARNING: Tracer discarded 2 packets between [199] and [200]",
        "WARNING: Tracer discarded 1 packet between [299] and [300]"]


def test_a_narrow_counter_wraps_but_does_not_run_backwards(tmp_path):
    write(tmp_path, {"s": counted((0, 2**32 - 2), (1, 3), (2, 1))})
    assert losses(tmp_path) == ["WARNING: Tracer discarded 5 events between [099] and [199]"]


def test_a_loss_across_a_bound_loses_its_count(tmp_path):
    write(tmp_path, {"s": counted((0, 0), (1, 1), (2, 3), (3, 6), (4, 10))})
    assert losses(tmp_path, f"--timerange={at(150)},{at(350)}") == [
        "WARNING: Tracer may have discarded events between [150] and [199]",
        "WARNING: Tracer discarded 2 events between [199] and [299]",
        "WARNING: Tracer may have discarded events between [299] and [350]"]


def tracer(name, major, minor):
    return f'tracer_name = "{name}"; tracer_major = {major}; tracer_minor = {minor};'


def test_a_packet_that_a_crash_left_without_an_end(tmp_path):
    crashed = [patched(one, 40, "<Q", 0) if i else one for i, one in enumerate(ticking(3))]
    write(tmp_path, {"a": crashed, "b": ticking(5, stream=1)}, env=tracer("lttng-ust", 2, 13))
    assert read_ticks(tmp_path, f"--begin={at(130)}", f"--end={at(211)}") == (
        [130, 131, 210, 211], [])
    assert read_ticks(tmp_path, "--stream-intersection")[0][-2:] == [221, 230]


def test_old_lttng_ends_a_packet_before_its_last_event(tmp_path):
    early = [patched(one, 40, "<Q", 100 * i + 25) for i, one in enumerate(ticking(2))]
    write(tmp_path, {"s": early}, env=tracer("lttng-ust", 2, 10))
    assert read_ticks(tmp_path, f"--begin={at(28)}") == ([30] + times(1), [])
    assert read_ticks(tmp_path, "--stream-intersection") == (times(0, 1), [])


def test_old_barectf_begins_a_packet_after_its_first_event(tmp_path):
    late = [p.packet([tick(10)], 0, 115), p.packet([tick(110, whole=True), tick(120)], 115, 199, 1)]
    write(tmp_path, {"s": late}, env=tracer("barectf", 2, 2))
    assert read_ticks(tmp_path, f"--end={at(112)}") == ([10, 110], [])


def test_short_timestamps_wrap_and_whole_ones_replace_the_clock(tmp_path):
    moments = [2**32 - 1, 2**32 + 5, 2**33 + 4, 2**40, 2**40]
    events = [tick(time, n, whole=time == 2**40 and n == 3) for n, time in enumerate(moments)]
    write(tmp_path, {"s": [p.packet(events, 2**32 - 9, 2**40)]})
    lines = spur("print", "--clock-cycles", tmp_path).stdout.splitlines()
    assert [int(line[1:21]) for line in lines] == moments


def test_events_larger_than_the_readers_window(tmp_path):
    texts = ["a" * size for size in (65_400, 3, 200_000, 1_000_000, 0)]
    write(tmp_path, {"s": [p.packet([p.say(i, text) for i, text in enumerate(texts)], 0, 9)]})
    assert [line.split('"')[1] for line in spur("print", tmp_path).stdout.splitlines()] == texts


def test_many_tiny_packets(tmp_path):
    packets = [p.packet([tick(i)], i, i, i) for i in range(20_000)]
    for indexes in (None, {"s": index(packets)}):
        assert read_ticks(write(tmp_path, {"s": packets}, indexes)) == (list(range(20_000)), [])


def test_streams_that_have_no_time_in_common(tmp_path):
    write(tmp_path, {"a": ticking(2), "b": ticking(1, stream=1, first=2)})
    assert read_ticks(tmp_path, "--stream-intersection", status=1) == ([], [
        f"spur: the streams of {tmp_path} have no time in common"])


def test_a_wrong_stream_id_behind_an_index_is_damage(tmp_path):
    write(tmp_path, {"s": [*WHOLE[:2], patched(WHOLE[2], 24, "<Q", 77), *WHOLE[3:]]}, {"s": RIGHT})
    assert "does not match the index" in spur("check", tmp_path, status=3).stdout
    assert len(spur("print", tmp_path, status=3).stdout.splitlines()) == len(times(*range(6)))
