"""What is readable of a damaged trace becomes a sound one."""

import random

import pytest
from convert.outputs import agreed_text, convert, losses_in, losses_of, text_of

from support import packets
from support.packets import HEADER_BYTES, packet, patched, tick, ticking
from support.tools import babeltrace, spur

BEGIN, END, CONTENT, SIZE = 32, 40, 48, 56  # where a packet has them


def spoiled(change):
    """Five packets, of which the third is changed."""
    stream = ticking(5)
    stream[2] = change(stream[2])
    return stream


STREAMS = {
    "cut inside an event": b"".join(ticking(3))[:-5],
    "cut inside a header": b"".join(ticking(3))[:-60],
    "garbage between packets": spoiled(lambda data: data + b"\xee" * 33),
    "garbage first": [b"\xee" * 50, *ticking(3)],
    "wrong magic": spoiled(lambda data: patched(data, 0, "<I", 1)),
    "unknown event": spoiled(lambda data: patched(data, HEADER_BYTES + 10, "<H", 77)),
    "unknown first event": spoiled(lambda data: patched(data, HEADER_BYTES, "<H", 77)),
    "content too large": spoiled(lambda data: patched(data, CONTENT, "<Q", 2**40)),
    "size too large": spoiled(lambda data: patched(data, SIZE, "<Q", 2**40)),
    "end too early": spoiled(lambda data: patched(data, END, "<Q", 215)),
    "begin too late": spoiled(lambda data: patched(data, BEGIN, "<Q", 2**33)),
    "packet from the past": spoiled(lambda _: packet([tick(15), tick(115)], 11, 120, 2)),
    "packet twice": spoiled(lambda data: data + data),
    "step back in a packet": spoiled(
        lambda _: packet([tick(250), tick(205, whole=True), tick(260)], 200, 299, 2)),
    "first event from the past": spoiled(
        lambda _: packet([tick(15, whole=True), tick(260)], 200, 299, 2)),
    "one time far ahead": spoiled(
        lambda _: packet([tick(2**50, 1, whole=True), tick(260, whole=True)], 200, 299, 2)),
}

# Readers take these in their stride, though not all of them in the same way.
ODD_STREAMS = {
    "end of zero": spoiled(lambda data: patched(data, END, "<Q", 0)),
    "end too late": spoiled(lambda data: patched(data, END, "<Q", 10**6)),
    "end not known": spoiled(lambda data: patched(data, END, "<Q", 2**64 - 1)),
    "begin too early": spoiled(lambda data: patched(data, BEGIN, "<Q", 150)),
    "first event before the begin": spoiled(
        lambda _: packet([tick(195, whole=True), tick(260)], 200, 299, 2)),
}


def check_repair(trace, output, *options):
    """Returns the exit status, which is that of reading the trace."""
    reading = spur("print", "--clock-seconds", "--no-delta", trace, status=None)
    convert(trace, output, *options, status=reading.returncode)
    assert sorted(agreed_text(output).splitlines()) == sorted(reading.stdout.splitlines())
    return reading.returncode


@pytest.mark.parametrize("options", [(), ("--split=5K",), ("--split=150ns",)], ids=" ".join)
@pytest.mark.parametrize("title", [*STREAMS, *ODD_STREAMS])
def test_stream(tmp_path, title, options):
    trace = packets.write(tmp_path / "in", {"a": {**STREAMS, **ODD_STREAMS}[title],
                                            "b": ticking(5, stream=1)})
    assert check_repair(trace, tmp_path / "out", *options) == (3 if title in STREAMS else 0)


@pytest.mark.parametrize("tracer", ["barectf", "lttng-ust"])
def test_time_far_ahead_among_times_that_readers_correct(tmp_path, tracer):
    stream = [packet([tick(2**50, 1, whole=True)], 0, 105), packet([tick(99)], 100, 199, 1)]
    trace = packets.write(tmp_path / "in", {"a": stream},
                          env=f'tracer_name = "{tracer}"; tracer_major = 2; tracer_minor = 3;')
    assert check_repair(trace, tmp_path / "out") == 3


@pytest.mark.parametrize("index", [
    packets.index(ticking(5))[:-9], packets.index(ticking(6)), b"junk" * 30,
    patched(packets.index(ticking(5)), 16 + 2 * 72 + 24, ">Q", 205),
    patched(packets.index(ticking(5)), 16 + 2 * 72 + 16, ">Q", 800)], ids=len)
def test_index(tmp_path, index):
    trace = packets.write(tmp_path / "in", {"a": ticking(5)}, {"a": index})
    assert check_repair(trace, tmp_path / "out") == 3
    assert packets.ticks_in(text_of(tmp_path / "out")) == packets.times(*range(5))


def test_wrong_stream_id_that_the_index_hides(tmp_path):
    stream = spoiled(lambda data: patched(data, 24, "<Q", 77))
    trace = packets.write(tmp_path / "in", {"a": stream}, {"a": packets.index(ticking(5))})
    check_repair(trace, tmp_path / "out")
    assert (77).to_bytes(8, "little") not in (tmp_path / "out" / "a").read_bytes()


def test_stray_files_and_duplicates_stay_behind(tmp_path):
    trace = packets.write(tmp_path / "in", {
        "a": ticking(3), "a (copy)": ticking(3), "notes.txt": b"hello\n", "core": b"\x7fELF" * 99})
    check_repair(trace, tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a", "index", "metadata"]


def test_packets_of_another_uuid_get_the_right_one(tmp_path):
    trace = packets.write(tmp_path / "in", {"a": ticking(3, uuid=packets.UUID[:-1] + "0")})
    check_repair(trace, tmp_path / "out")
    assert spur("print", tmp_path / "out").stderr == ""


def test_losses_around_damage_are_kept(tmp_path):
    stream = [*ticking(1), *ticking(1, first=1, discarded=3), b"\xee" * 40,
              *ticking(1, first=2, discarded=8), *ticking(1, first=5, discarded=8)]
    trace = packets.write(tmp_path / "in", {"a": stream})
    check_repair(trace, tmp_path / "out")
    assert losses_of(tmp_path / "out") == losses_of(trace, status=3)
    assert len(losses_of(tmp_path / "out")) == 3


def test_counter_that_starts_again_is_no_loss(tmp_path):
    trace = packets.write(tmp_path / "in", {"a": [
        *ticking(1), *ticking(1, first=1, discarded=5), *ticking(1, first=2)]})
    assert losses_in(babeltrace("--clock-seconds", convert(trace, tmp_path / "out")).stderr) == (
        losses_of(trace))


def test_loss_in_a_packet_with_an_impossible_end(tmp_path):
    lossy = patched(packet([], 100, 199, 1, discarded=5), END, "<Q", 2**63)
    trace = packets.write(tmp_path / "in", {"a": [*ticking(1), lossy]})
    check_repair(trace, tmp_path / "out")
    assert "discarded 5 events" in losses_of(tmp_path / "out")[0]


def test_strict_ends_where_print_does(tmp_path):
    trace = packets.write(tmp_path / "in", {"a": STREAMS["unknown event"], "b": ticking(5, 1)})
    assert agreed_text(convert(trace, tmp_path / "out", "--strict", status=3)) == (
        text_of("--strict", trace, status=3))


def test_clock_that_runs_backwards(tmp_path):
    events = [tick(900 - i, whole=True) for i in range(100)]
    trace = packets.write(tmp_path / "in", {"a": [packet(events, 0, 999)]})
    result = spur("convert", trace, "-o", tmp_path / "out", status=3)
    assert "36 events were given later times" in result.stderr
    assert sorted(packets.ticks_in(agreed_text(tmp_path / "out"))) == list(range(801, 901))


@pytest.mark.parametrize("seed", range(25))
def test_random_damage(tmp_path, seed):
    dice = random.Random(seed)
    data = bytearray(b"".join(ticking(8)))
    for _ in range(4):
        data[dice.randrange(len(data))] ^= 1 << dice.randrange(8)
    trace = packets.write(tmp_path / "in", {"a": bytes(data), "b": ticking(8, stream=1)})
    check_repair(trace, tmp_path / "out", *dice.choice([(), ("-e", "*"), ("--split=5K",)]))
