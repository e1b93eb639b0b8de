"""Damaged streams: what is still delivered, the complaint, and the exit status."""

import os
import random
import subprocess

import pytest

from support import packets as p
from support.packets import patched, read_ticks, tick, ticking, times, write
from support.tools import BUILD, SPUR, run, spur

SIZE = p.HEADER_BYTES + 3 * p.TICK_BYTES
CONTENT_SIZE_AT, PACKET_SIZE_AT = 48, 56


@pytest.fixture(params=["scanned", "indexed"])
def damaged(request, tmp_path):
    """Reads spoilt packets, with or without the index that was right for them when whole."""
    def read(data, whole, *options):
        indexes = {"s": p.index(whole)} if request.param == "indexed" else None
        return read_ticks(write(tmp_path, {"s": data}, indexes), *options, status=3)
    return read


def test_a_padded_tail(damaged):
    whole = ticking(2)
    assert damaged(whole + [bytes(4096)], whole) == (times(0, 1), [
        "spur: s: offset 220: no packet starts here (magic number 0x00000000); "
        "skipped 4096 bytes to the end of the file"])


@pytest.mark.parametrize("kept, events", [(109, 2), (100, 2), (99, 1), (83, 0), (80, 0)])
def test_a_tail_cut_off_among_its_events(damaged, kept, events):
    whole = ticking(2)
    assert damaged([whole[0], whole[1][:kept]], whole) == (times(0) + times(1)[:events], [
        f"spur: s: offset 110: the packet claims 110 bytes, but the file ends after {kept}"])


@pytest.mark.parametrize("kept", [2, 30, 79])
def test_a_tail_cut_off_in_its_header(damaged, kept):
    whole = ticking(2)
    assert damaged([whole[0], whole[1][:kept]], whole) == (times(0), [
        "spur: s: offset 110: the file ends inside a packet's header; "
        f"skipped {kept} bytes to the end of the file"])


def test_an_unknown_event_id(damaged):
    whole = ticking(3)
    data = [whole[0], patched(whole[1], 90, "<H", 77), whole[2]]
    assert damaged(data, whole) == (times(0) + [110] + times(2), [
        "spur: s: offset 200: unknown event id 77; skipped the rest of the packet"])


@pytest.mark.parametrize("bad", [1, 3])  # the index is checked against packet 3 but not 1
@pytest.mark.parametrize("offset, form, value, cause", [
    (0, "<I", 0xDEADBEEF, "no packet starts here (magic number 0xDEADBEEF)"),
    (9, "B", 0, "the packet's UUID is not that of the metadata"),
    (20, "<I", 9, "unknown stream class id 9"),
    (32, "<Q", 2**63, "a time of 9223372036854775808 cycles is out of range"),
    (PACKET_SIZE_AT, "<Q", 881, "a packet size of 881 bits is not whole bytes"),
    (PACKET_SIZE_AT, "<Q", 0, "the packet's content (880 bits) is larger than it is (0)"),
    (CONTENT_SIZE_AT, "<Q", 8, "the packet's content (8 bits) is smaller than its header"),
])
def test_a_bad_packet_in_the_middle(damaged, bad, offset, form, value, cause):
    whole = ticking(6)
    data = [patched(one, offset, form, value) if i == bad else one for i, one in enumerate(whole)]
    assert damaged(data, whole) == (times(*(i for i in range(6) if i != bad)), [
        f"spur: s: offset {bad * SIZE}: {cause}; skipped 110 bytes to the next packet"])


@pytest.mark.parametrize("claimed", [2**40, 150, 2 * SIZE + 1, 3 * SIZE, 5 * SIZE])
def test_a_packet_size_that_is_too_large_hides_nothing(damaged, claimed):
    whole = ticking(6)
    data = [whole[0], patched(whole[1], PACKET_SIZE_AT, "<Q", 8 * claimed), *whole[2:]]
    assert damaged(data, whole) == (times(*range(6)), [
        f"spur: s: offset 110: the packet claims {claimed} bytes, "
        "but the next one starts after 110"])


def test_padding_is_not_taken_for_events_when_both_sizes_are_wrong(damaged):
    whole = ticking(3, padding=40)
    bad = patched(patched(whole[1], PACKET_SIZE_AT, "<Q", 2**40), CONTENT_SIZE_AT, "<Q", 2**40)
    assert damaged([whole[0], bad, whole[2]], whole) == (times(0, 2), [
        f"spur: s: offset 150: the packet claims {2**37} bytes, but the next one starts after 150; "
        "skipped it"])


def test_rubbish_before_the_first_packet(tmp_path):
    rubbish = b"\xc1\x1f\xfc\xc1 looks like a packet" * 5000
    assert read_ticks(write(tmp_path, {"s": [rubbish, *ticking(2)]}), status=3) == (times(0, 1), [
        "spur: s: offset 0: the packet's UUID is not that of the metadata; "
        "skipped 120000 bytes to the next packet"])


def test_an_event_that_runs_past_its_packet(damaged):
    whole = [p.packet([tick(10), p.say(20, "unfinished")[:15]], 0, 99), *ticking(1, first=1)]
    assert damaged(whole, whole) == ([10] + times(1), [
        "spur: s: offset 90: an event runs past the end of its packet; "
        "skipped the rest of the packet"])


def test_a_clock_that_steps_back_loses_nothing(damaged):
    whole = [p.packet([tick(50), tick(40, whole=True), tick(30, whole=True), tick(60)], 0, 99)]
    assert damaged(whole, whole) == ([50, 40, 30, 60], [
        "spur: s: offset 90: the clock steps back by 10 ns"])


def test_a_clock_that_steps_back_between_packets(damaged):
    whole = ticking(1, first=1) + ticking(1)
    assert damaged(whole, whole) == (times(1, 0), [
        "spur: s: offset 190: the clock steps back by 120 ns"])


def test_strict_stops_at_the_first_damage(damaged):
    whole = ticking(5)
    data = [whole[0], patched(whole[1], 90, "<H", 77), whole[2], bytes(SIZE), whole[4]]
    assert damaged(data, whole, "--strict") == (times(0) + [110], [
        "spur: s: offset 200: unknown event id 77; skipped the rest of the packet"])


def test_strict_delivers_what_other_streams_have_before_the_damage(tmp_path):
    late = [p.packet([tick(5)], 0, 9, stream=1),
            p.packet([p.header(77, 250)], 240, 299, 1, stream=1)]
    assert read_ticks(write(tmp_path, {"a": ticking(4), "b": late}), "--strict", status=3) == (
        [5] + times(0, 1, 2),
        ["spur: b: offset 170: unknown event id 77; skipped the rest of the packet"])


def test_other_streams_are_unharmed(tmp_path):
    write(tmp_path, {"a": ticking(2), "b": bytes(500), "c": ticking(2, stream=2)})
    assert read_ticks(tmp_path, status=3) == (sorted(times(0, 1) + times(0, 1, stream=2)), [
        "spur: b: offset 0: no packet starts here (magic number 0x00000000); "
        "skipped 500 bytes to the end of the file"])


def test_the_complaint_comes_between_the_right_lines(tmp_path):
    whole = ticking(3)
    write(tmp_path, {"s": [whole[0], bytes(SIZE), whole[2]]})
    lines = subprocess.run([SPUR, "print", tmp_path], stdout=subprocess.PIPE,
                           stderr=subprocess.STDOUT, text=True).stdout.splitlines()
    assert [line.startswith("spur: ") for line in lines] == [False] * 3 + [True] + [False] * 3


def test_a_file_that_shrinks_while_it_is_read(tmp_path):
    size, count, kept = p.HEADER_BYTES + 1000 * p.TICK_BYTES, 200, 150
    packets = [p.packet([tick(1000 * i + k) for k in range(1000)], 1000 * i, 1000 * i + 999, i)
               for i in range(count)]
    write(tmp_path, {"s": packets})
    # The full pipe holds the reader back long before the place of the cut.
    with subprocess.Popen([SPUR, "print", "-j2", tmp_path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as reader:
        first = reader.stdout.readline()
        os.truncate(tmp_path / "s", kept * size + p.HEADER_BYTES + 75)
        text, complaint = first + reader.stdout.read(), reader.stderr.read()
    assert p.ticks_in(text) == list(range(1000 * kept + 7))
    assert complaint == (f"spur: {tmp_path}/s: offset {kept * size + p.HEADER_BYTES + 70}: "
                         "the file shrank while it was being read\n")
    assert reader.returncode == 3


def test_damage_counts_when_nothing_is_printed(tmp_path):
    write(tmp_path, {"s": [patched(ticking(1)[0], 90, "<H", 77)]})
    assert "unknown event id 77" in spur("print", "-o", "dummy", tmp_path, status=3).stderr


def test_bad_metadata_names_its_place_and_nothing_is_read(tmp_path):
    write(tmp_path, {"s": ticking(1)})
    (tmp_path / "metadata").write_text(p.metadata().replace("u32 n;", "u33 n;"))
    delivered, (complaint,) = read_ticks(tmp_path, status=1)
    assert not delivered and complaint.startswith("spur: metadata: line 30, column 24: ")


@pytest.mark.parametrize("seed", range(20))
def test_rubbish_over_one_packet_costs_no_other(tmp_path, seed):
    dice, whole = random.Random(seed), ticking(8, padding=seed % 3 * 40)
    bad, size = dice.randrange(8), len(whole[0])
    start = dice.randrange(size)
    rubbish = dice.choice([dice.randbytes, bytes])(dice.randrange(1, size - start + 1))
    data = bytearray(b"".join(whole))
    data[bad * size + start:bad * size + start + len(rubbish)] = rubbish
    write(tmp_path, {"s": bytes(data)}, {"s": p.index(whole)} if seed % 2 else None)
    result = spur("print", "--clock-cycles", "--no-delta", tmp_path, status=None)
    assert result.returncode in (0, 3)
    others = [f"[{time:020}] box app:tick: {{ cpu_id = 0 }}, {{ n = {time} }}"
              for time in times(*(i for i in range(8) if i != bad))]
    assert [line for line in result.stdout.splitlines() if line in others] == others


@pytest.mark.parametrize("parts", [1, 2, 3, 7])
def test_parts_find_the_packets_that_a_wrong_size_hides(tmp_path, parts):
    whole = ticking(10, padding=18)
    data = [*whole[:3], patched(whole[3], PACKET_SIZE_AT, "<Q", 8 * 128 * 3 + 64), *whole[4:]]
    write(tmp_path, {"s": data}, {"s": p.index(whole)})
    assert run(BUILD / "tests" / "read" / "count_parts", tmp_path, parts).stdout == "30\n"
