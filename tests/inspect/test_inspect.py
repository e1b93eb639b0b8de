"""spur info, spur check and spur index."""

import json
import resource
import signal
import struct

import pytest

from support.cases import write_trace
from support.tools import babeltrace, spur

SCHEMA = """
trace {
    major = 1; minor = 8; byte_order = le;
    packet.header := struct { u32 magic; u8 stream_id, stream_instance_id; };
};
env { hostname = "box"; vpid = 7; };
clock { name = ticks; freq = 1000; offset_s = 86400; absolute = true; };
stream {
    id = 4;
    packet.context := struct {
        u16 packet_size, content_size;
        u64 timestamp_begin, timestamp_end;
        u8 events_discarded, packet_seq_num, cpu_id;
    };
    event.header := struct { u8 id; u64 timestamp; };
};
event { name = "p:tick"; id = 0; stream_id = 4; loglevel = 6; fields := struct { u8 n; }; };
event {
    name = "p:rich"; id = 1; stream_id = 4;
    context := struct { i8 depth; };
    fields := struct {
        u8 n;
        enum : u8 { a } tag;
        struct { char name[4]; floating_point { exp_dig = 8; mant_dig = 24; } grid[2][n]; } s;
        variant <tag> { string a; } v;
    };
};
"""
PACKET_BYTES = 64
FIRST_EVENT = 29


def packet(stream, begin, end, sequence=0, discarded=0, event_id=0):
    """With two events, at the packet's start and end."""
    events = struct.pack("<BQBBQB", event_id, begin, 1, 0, end, 2)
    head = struct.pack("<IBBHHQQBBB", 0xC1FC1FC1, 4, stream, PACKET_BYTES * 8,
                       (FIRST_EVENT + len(events)) * 8, begin, end, discarded, sequence, stream)
    return (head + events).ljust(PACKET_BYTES, b"\0")


@pytest.fixture
def trace(tmp_path):
    folder = write_trace(tmp_path / "trace", {"tsdl": SCHEMA})
    (folder / "a").write_bytes(packet(0, 1000, 2000) + packet(0, 3000, 4500, 3, discarded=5))
    (folder / "b").write_bytes(packet(1, 500, 600))
    return folder


def append(path, data):
    path.write_bytes(path.read_bytes() + data)


def test_info(trace):
    assert spur("info", trace).stdout == f"""Trace {trace}
  Name      box
  Format    CTF 1.8
  Begin     1970-01-02 00:00:00.500000000 +0000
  End       1970-01-02 00:00:04.500000000 +0000
  Duration  4.000000000 s
  Size      192 bytes in 3 packets
  Lost      5 events, 2 packets

  Environment
    hostname = box
    vpid = 7

  Streams
    class     id  packets        bytes  lost events  lost packets  index  file
        4      0        2          128            5             2  no     a
        4      1        1           64            0             0  no     b

  Stream class 4
    Clock           ticks, 1000 Hz, origin unix-epoch
    Packet context  {{ cpu_id: u8 }}
    Event 0         p:tick (INFO) {{ n: u8 }}
    Event 1         p:rich context {{ depth: i8 }} {{ n: u8, tag: enum u8, \
s: {{ name: string[4], grid: f32[2][n] }}, v: variant {{ a: string }} }}
"""


def test_info_as_json_sums_up_traces_with_unrelated_clocks(trace):
    write_trace(trace.parent / "untimed", {"fields": "u8 n;", "stream": "01"})
    info = json.loads(spur("info", "--json", trace.parent).stdout)
    timed, untimed = info.pop("traces")
    assert info == {"begin_ns": 86400_500_000_000, "end_ns": 86404_500_000_000, "packets": 4,
                    "bytes": 193, "discarded_events": 5, "lost_packets": 2}
    assert timed["streams"][1] == {
        "class_id": 4, "id": 1, "path": f"{trace}/b", "indexed": False,
        "begin_ns": 86400_500_000_000, "end_ns": 86400_600_000_000, "packets": 1, "bytes": 64,
        "discarded_events": 0, "lost_packets": 0}
    assert timed["environment"] == {"hostname": "box", "vpid": 7}
    assert timed["stream_classes"][0]["event_classes"][0] == {
        "id": 0, "name": "p:tick", "log_level": "INFO", "specific_context": {},
        "payload": {"n": "u8"}}
    assert untimed["begin_ns"] is untimed["stream_classes"][0]["clock"] is None
    assert "\nAll 2 traces\n" in spur("info", trace.parent).stdout


def test_info_keeps_odd_text_harmless(tmp_path):
    write_trace(tmp_path, {"tsdl": r'env { note = "\x1b[2J\n\xff"; };'})
    assert "note = ?[2J?\ufffd\n" in spur("info", tmp_path).stdout
    info = json.loads(spur("info", "--json", tmp_path).stdout.encode())
    assert info["traces"][0]["environment"] == {"note": "\x1b[2J\n\ufffd"}


def test_info_reads_no_event_but_reports_a_cut_off_packet(trace):
    append(trace / "b", packet(1, 700, 800, 1, event_id=9))
    assert spur("info", trace).stderr == ""
    append(trace / "b", packet(1, 900, 950, 2)[:40])
    result = spur("info", trace, status=3)
    assert result.stderr.startswith(f"spur: {trace}/b: offset 128: ")
    assert "in 5 packets" in result.stdout


def test_check_does_not_count_loss_as_a_problem(trace):
    assert spur("check", trace).stdout == (
        "sound: 6 events in 2 streams; the tracer discarded 5 events and 2 packets\n")
    assert json.loads(spur("check", "--json", trace).stdout) == {
        "problems": [], "sound": True, "events": 6, "streams": 2, "discarded_events": 5,
        "lost_packets": 2}


def test_check_says_what_and_where(trace):
    append(trace / "b", packet(1, 700, 800, 1, event_id=9) + packet(1, 900, 950, 2))
    append(trace / "metadata", b"callsite { line = 10; colour = 1; };")
    line = (trace / "metadata").read_text().count("\n") + 1
    note, damage, summary = spur("check", trace, status=3).stdout.splitlines()
    assert note == (f"{trace}/metadata: line {line}, column 23: "
                    "unknown attribute 'colour'; it is ignored")
    assert damage.startswith(f"{trace}/b: offset {PACKET_BYTES + FIRST_EVENT}: ") and " 9" in damage
    assert summary.startswith("2 problems; read 8 events in 2 streams")

    report = json.loads(spur("check", "--json", trace, status=3).stdout)
    assert report["sound"] is False
    assert report["problems"] == [
        {"kind": "metadata", "path": f"{trace}/metadata", "line": line, "column": 23,
         "message": note},
        {"kind": "damage", "path": f"{trace}/b", "offset": PACKET_BYTES + FIRST_EVENT,
         "message": damage}]


def test_check_finds_a_fault_deep_in_a_field(tmp_path):
    write_trace(tmp_path, {
        "fields": "struct { enum : u8 { a } t; variant <t> { u8 a; } v; } items[2];",
        "stream": "00 01 00 02   00 03 07 04"})
    result = spur("check", tmp_path, status=3)
    assert result.stdout.startswith(f"{tmp_path}/stream: offset 4: ")
    assert result.stdout.endswith("1 problem; read 1 event in 1 stream\n")


@pytest.mark.parametrize("command", ["info", "check", "index"])
def test_usage_and_failure(command, trace):
    assert spur(command, "--help").stdout.startswith(f"Usage: spur {command} ")
    assert "name a trace" in spur(command, status=2).stderr
    assert "unknown option '--bogus'" in spur(command, "--bogus", trace, status=2).stderr
    assert f"{trace}/absent" in spur(command, trace / "absent", status=1).stderr
    with open("/dev/full", "w") as full:
        assert "cannot write the output" in spur(command, trace, stdout=full, status=1).stderr


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def test_index_writes_lttngs_format(trace):
    before, text = files_in(trace), spur("print", trace).stdout
    (trace / "a").chmod(0o640)
    assert spur("index", trace).stdout == "index files: 2 written, 0 there already\n"

    header = struct.pack(">4I", 0xC1F1DCC1, 1, 1, 72)
    assert files_in(trace) == {
        **before,
        "index/a.idx": header + struct.pack(">18Q", 0, 512, 392, 1000, 2000, 0, 4, 0, 0,
                                            64, 512, 392, 3000, 4500, 5, 4, 0, 3),
        "index/b.idx": header + struct.pack(">9Q", 0, 512, 392, 500, 600, 0, 4, 1, 0)}
    assert (trace / "index" / "a.idx").stat().st_mode & 0o777 == 0o640
    streams = json.loads(spur("info", "--json", trace).stdout)["traces"][0]["streams"]
    assert [stream["indexed"] for stream in streams] == [True, True]
    assert spur("print", trace).stdout == text == babeltrace(trace).stdout


def test_index_leaves_what_exists(trace):
    spur("index", trace)
    (trace / "index" / "b.idx").unlink()
    append(trace / "a", packet(0, 5000, 6000, 4, discarded=5))
    stale = (trace / "index" / "a.idx").read_bytes()
    result = spur("index", trace, status=3)
    assert result.stdout == "index files: 1 written, 1 there already\n"
    assert f"{trace}/index/a.idx: kept, although it does not fit; remove it" in result.stderr
    assert (trace / "index" / "a.idx").read_bytes() == stale


def test_index_does_not_write_through_a_link(trace):
    (trace / "index").mkdir()
    (trace / "index" / "a.idx").symlink_to(trace.parent / "elsewhere")
    assert "File exists" in spur("index", trace, status=1).stderr
    assert not (trace.parent / "elsewhere").exists()
    assert [path.name for path in (trace / "index").iterdir()] == ["a.idx"]


@pytest.mark.parametrize("more, status, reason", [
    (packet(1, 700, 800, 1)[:40], 3, "it is damaged"),
    (packet(2, 700, 800), 0, "its packets belong to several streams"),
    (packet(1, 700, 0, 1), 0, "its packets' times are out of order"),
], ids=["cut off", "mixed", "never closed"])
def test_index_skips_a_file_that_it_would_misdescribe(more, status, reason, trace):
    append(trace / "b", more)
    assert f"{trace}/b: not indexed, as {reason}\n" in spur("index", trace, status=status).stderr
    assert list(files_in(trace / "index")) == ["a.idx"]


def test_index_leaves_nothing_when_a_write_fails(trace):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    result = spur("index", trace, status=1, preexec_fn=limit_file_size)
    assert result.stderr == f"spur: cannot write {trace}/index/a.idx: File too large\n"
    assert files_in(trace / "index") == {}
