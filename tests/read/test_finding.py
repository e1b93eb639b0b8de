"""Traces as people have them: in folders, in pieces, and among other files."""

import os
import resource

import pytest

from support import packets as p
from support.packets import read_ticks, tick, ticking, times, write
from support.tools import babeltrace, spur

OTHER = "1a6422d0-6cee-11e0-8c08-cb07d7b3a564"


def test_nested_traces_are_merged_and_named_as_by_babeltrace(tmp_path):
    write(tmp_path / "ust" / "uid" / "0", {"s": ticking(2)})
    write(tmp_path / "kernel", {"s": ticking(2, stream=1, uuid=OTHER)}, uuid=OTHER)
    text = spur("print", "--fields=trace", tmp_path).stdout
    assert p.ticks_in(text) == sorted(times(0, 1) + times(0, 1, stream=1))
    assert ") box/ust/uid/0app:tick" in text.splitlines()[0]
    assert text == babeltrace("--fields=trace", tmp_path).stdout


def test_ties_go_by_trace_name_and_then_stream_id(tmp_path):
    def stream(number, value, uuid):
        return [p.packet([tick(5, value), tick(5, value + 1)], 0, 9, stream=number, uuid=uuid)]
    write(tmp_path / "b", {"s": stream(0, 50, OTHER)}, uuid=OTHER)
    write(tmp_path / "a", {"x": stream(7, 30, p.UUID), "y": stream(2, 10, p.UUID)})
    assert read_ticks(tmp_path) == ([10, 11, 30, 31, 50, 51], [])


def test_rotated_files_are_put_in_order_whatever_their_names(tmp_path):
    write(tmp_path, {"s_0": ticking(2, first=4), "s_1": ticking(2), "s_2": ticking(2, first=2)})
    assert read_ticks(tmp_path) == (times(*range(6)), [])


def test_chunks_share_the_fullest_metadata(tmp_path):
    write(tmp_path / "1", {"s": ticking(1)})
    (tmp_path / "1" / "metadata").write_text(p.metadata().split('event { name = "app:say"')[0])
    write(tmp_path / "2", {"s": [p.packet([p.say(110, "new")], 100, 199, 1)]})
    result = spur("print", tmp_path)
    assert (len(result.stdout.splitlines()), result.stderr) == (4, "")
    assert 'text = "new"' in result.stdout


def test_overlapping_snapshots_give_each_event_once(tmp_path):
    half_filled = p.packet([tick(310)], 300, 315, 3)
    write(tmp_path / "1", {"s": ticking(3) + [half_filled]})
    write(tmp_path / "2", {"s": ticking(4, first=2)})
    assert read_ticks(tmp_path) == (times(*range(6)), [])


def test_a_whole_copy_stands_in_for_one_that_is_cut_off(tmp_path):
    write(tmp_path / "1", {"s": b"".join(ticking(2))[:-15]})
    write(tmp_path / "2", {"s": ticking(2, first=1)})
    # The cut is reported all the same, since later packets may have gone with it.
    assert read_ticks(tmp_path, status=3) == (times(0, 1, 2), [
        "spur: 1/s: offset 110: the packet claims 110 bytes, but the file ends after 95"])


def test_one_file_with_the_packets_of_two_streams(tmp_path):
    first, second = ticking(2), ticking(2, stream=1)
    write(tmp_path, {"s": [second[0], first[0], first[1], second[1]]})
    assert read_ticks(tmp_path) == (sorted(times(0, 1) + times(0, 1, stream=1)), [])


def test_the_ways_to_name_a_trace(tmp_path):
    folder = write(tmp_path / "t", {"s": ticking(1)})
    (tmp_path / "loop").symlink_to(tmp_path)
    for paths in (["t/metadata"], ["./t//"], ["t/../t"], ["."], ["t", ".", "loop/t"]):
        assert p.ticks_in(spur("print", *paths, cwd=tmp_path).stdout) == times(0)
    assert p.ticks_in(spur("print", "metadata", cwd=folder).stdout) == times(0)


def test_stray_files(tmp_path):
    write(tmp_path, {"s": ticking(1), "README": b"Recorded on Tuesday.\n", "empty": b"",
                     ".DS_Store": b"\0\0\0\1Bud1", "plot.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"})
    (tmp_path / "notes").mkdir()
    os.mkfifo(tmp_path / "pipe")
    assert read_ticks(tmp_path) == (times(0), [
        "spur: warning: plot.png: skipped, as it is not a stream of this trace"])


def test_notes_beside_streams_that_have_no_magic_number(tmp_path):
    (tmp_path / "metadata").write_text("""trace { major = 1; minor = 8; byte_order = le; };
        event { name = e; fields := struct { integer { size = 8; } n; }; };""")
    (tmp_path / "stream").write_text("AB")
    (tmp_path / "README.md").write_text("Two events.\n")
    assert read_ticks(tmp_path) == ([65, 66], [])


def test_a_stream_of_another_trace_is_not_misread(tmp_path):
    write(tmp_path, {"s": ticking(1), "t": ticking(1, stream=1, uuid=OTHER)})
    assert read_ticks(tmp_path, status=3) == (times(0), [
        "spur: t: offset 0: the packet's UUID is not that of the metadata; "
        "skipped 110 bytes to the end of the file"])


def test_metadata_whose_uuid_no_packet_has(tmp_path):
    assert read_ticks(write(tmp_path, {"s": ticking(1)}, uuid=OTHER)) == (times(0), [
        f"spur: warning: {tmp_path}: the packets' UUID is not that of the metadata"])


def test_unrelated_clocks_are_merged_only_on_request(tmp_path):
    write(tmp_path / "a", {"s": ticking(1)})
    write(tmp_path / "b", {"s": ticking(1, stream=1, uuid=OTHER)}, uuid=OTHER,
          clock=f"freq = 1000000000; offset_s = {p.ORIGIN_SECONDS};")
    assert read_ticks(tmp_path, status=1) == ([], [
        "spur: the clocks of a and b are unrelated; read them apart, or merge them anyway with "
        "--clock-force-correlate"])
    assert read_ticks(tmp_path, "--clock-force-correlate") == ([10, 11, 20, 21, 30, 31], [])


@pytest.mark.parametrize("name, message", [
    ("missing", "cannot open missing: No such file or directory"),
    ("empty", "no trace in empty: no folder there has a metadata file"),
    ("t/s", "t/s is not a trace; give the folder that has its metadata file"),
])
def test_paths_that_lead_to_no_trace(tmp_path, name, message):
    write(tmp_path / "t", {"s": ticking(1)})
    (tmp_path / "empty").mkdir()
    result = spur("print", "t", name, cwd=tmp_path, status=1)
    assert (result.stdout, result.stderr) == ("", f"spur: {message}\n")


def test_thousands_of_streams_with_few_descriptors(tmp_path):
    count = 3000
    write(tmp_path, {
        f"s{i}": [p.packet([tick(turn * count + i)], 0, 3 * count, turn, i, padding=padding)
                  for turn, padding in enumerate((5000, 0))] for i in range(count)})
    assert read_ticks(tmp_path, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_NOFILE, (64, 64))) == (list(range(2 * count)), [])
