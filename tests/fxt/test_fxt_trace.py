"""FXT as a trace like any other: its events, finding, merging, and the way back to records."""

import gzip
import json
import subprocess

import fxt_words as w
import pytest
from support import packets as p
from support.tools import SPUR, babeltrace, babeltrace21, corpus, spur


def events(*arguments, **options):
    return [json.loads(line) for line in w.lines(spur("print", "-ojsonl", *arguments, **options))]


def names(*arguments, **options):
    return [event["name"] for event in events(*arguments, **options)]


@pytest.fixture
def path(tmp_path):
    return w.write(
        tmp_path / "t.fxt", w.provider(3, b"app"), w.rate(1000),
        w.event(2000, b"tick", w.argument(b"depth", w.INT32, 4), category=b"io"),
        w.event(3000, b"tick", w.argument(b"depth", w.INT32, -1), on=(1, 5), last=[2]),
        w.event(1000, b"work", w.argument(b"at", w.POINTER, 0xAB), kind=w.COMPLETE, last=[3500]),
        w.log(4000, b"done"), w.kernel_object(2, b"main", w.argument(b"process", w.KOID, 1)))


def test_text(path):
    assert w.lines(spur("print", "--clock-seconds", "--no-delta", "-e", "work,fxt:*", path)) == [
        '[1.000000000] fxt:kernel_object: { provider = 3, kind = ( "kernel_object" :'
        ' container = 19 ), name = "main", koid = 2, type = 2 }, { process = 1 }',
        '[1.000000000] work: { pid = 1, tid = 2, provider = 3, kind = ( "duration_complete" :'
        ' container = 4 ), category = "", duration_ns = 2500000000 }, { at = 0xAB }',
        '[4.000000000] fxt:log: { pid = 1, tid = 2, provider = 3, kind = ( "log" :'
        ' container = 11 ) }, { message = "done" }']


@pytest.mark.parametrize("options, expected", [
    (["-e", "tick"], ["tick", "tick"]),
    (["--filter", "depth > 3"], ["tick"]),
    (["--filter", '$ctx.category == "io" || $ctx.tid == 5'], ["tick", "tick"]),
    (["--filter", '$ctx.kind == "duration*" && $ctx.duration_ns > 5'], ["work"]),
    (["--filter", '"log" == $ctx.kind || $ctx.kind == 4'], ["work", "fxt:log"]),
    (["--filter", '$ctx.scope == "global"'], ["tick"]),
    (["--begin", "2.5"], ["tick", "fxt:log"]),
    (["--begin", "+0.5", "--end", "00:00:03"], ["tick", "tick"]),
    (["--clock-offset=-10", "--end=-9"], ["fxt:kernel_object", "work"]),
    (["--stream-intersection", "-e", "fxt:log"], ["fxt:log"]),
])
def test_selecting(path, options, expected):
    assert names(path, *options) == expected


def test_the_other_commands(path):
    assert len(w.lines(spur("print", "-ocsv", "-etick", path))) == 3
    assert spur("check", path).stdout == "sound: 5 events in 2 streams\n"
    trace, = json.loads(spur("info", "--json", path).stdout)["traces"]
    assert [trace[key] for key in ("format", "begin_ns", "end_ns", "bytes", "environment")] == [
        "FXT", 10**9, 4 * 10**9, path.stat().st_size, {"provider_3": "app"}]
    assert "FXT has no index" in spur("index", path).stderr
    assert "has no metadata" in spur("print", "-octf-metadata", path, status=1).stderr
    assert list(path.parent.iterdir()) == [path]


def test_ticks_are_scaled_exactly(tmp_path):
    ticks, rate = 2**63 + 12345, 2_595_179_241
    path = w.write(tmp_path / "t", w.rate(rate), w.event(ticks), w.event(ticks + 3))
    assert [event["time_ns"] for event in events(path)] == [
        ticks * 10**9 // rate, (ticks + 3) * 10**9 // rate]


def test_a_time_out_of_range_comes_last_and_is_kept(tmp_path):
    path = w.write(tmp_path / "t", w.event(1), w.event(2**63 + 5), w.event(2))
    assert [w.time_of(line) for line in w.restored(path)] == [1, 2, 2**63 + 5]
    for offset in (-1000, 1000):
        result = spur("print", f"--clock-offset={offset}", path)
        assert f"time_ns = {2**63 + 5}" in w.lines(result)[2] and "2262" in result.stderr


def test_files_are_found_by_content(tmp_path, path):
    (tmp_path / "below").mkdir()
    (tmp_path / "below" / "metadata.txt").write_bytes(gzip.compress(path.read_bytes()))
    (tmp_path / "notes.fxt").write_text("no trace at all")
    assert len(events(tmp_path, path)) == 10
    assert "give an FXT file, or a folder" in spur("print", tmp_path / "notes.fxt", status=1).stderr

    folder = p.write(tmp_path / "ctf", {"s": p.ticking(1)})
    w.write(folder / "inside", w.event(1, b"stray"))
    assert "stray" not in names(folder)
    assert names(folder / "inside") == ["stray"]


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe(path, name):
    with subprocess.Popen(["gzip", "-c", path], stdout=subprocess.PIPE) as source:
        assert names(name, stdin=source.stdout) == names(path)
    assert "is not an FXT trace" in spur("print", name, input="some text", status=1).stderr


def test_merging(tmp_path, path):
    folder = p.write(tmp_path / "ctf", {"s": p.ticking(2)})
    times = [event["time_ns"] for event in events(folder)]
    near = w.write(tmp_path / "near", *(w.event(time + 1, b"near") for time in times))
    result = spur("print", "-ojsonl", near, folder)
    assert result.stderr == ""
    assert [json.loads(line)["time_ns"] for line in w.lines(result)] == sorted(
        times + [time + 1 for time in times])
    result = spur("print", path, folder)
    assert len(w.lines(result)) == 5 + len(times) and "may be unrelated" in result.stderr
    assert spur("print", "--clock-force-correlate", path, folder).stderr == ""


def test_losses_and_unknown_things_are_told_but_are_no_damage(tmp_path):
    path = w.write(tmp_path / "t", w.buffer_full(0), w.event(1), w.buffer_full(0), w.record(11, 0),
                   w.event(2, b"e", w.argument(b"new", 14, 1), w.argument(b"n", w.INT32, 1)))
    result = spur("print", path)
    assert w.lines(result)[1].endswith("{ n = 1 }")
    assert result.stderr.count("Tracer may have discarded events") == 2
    assert result.stderr.count("of unknown type, which are skipped: 1") == 2
    assert "a buffer was full 2 times" in spur("info", path).stdout
    assert spur("check", path).stderr.count("buffer was full") == 2


def test_reports_are_bounded(tmp_path):
    path = w.write(tmp_path / "t", *(
        w.event(i) + w.event(i, 9) + w.buffer_full(0) + [0] * (i % 2) + w.MAGIC
        for i in range(1500)))
    result = spur("print", path, status=3)
    assert len(w.lines(result)) == 1500
    assert result.stderr.count("\n") == 2002 and "1250 more bad places" in result.stderr


def test_a_file_without_events(tmp_path):
    assert spur("check", w.write(tmp_path / "t")).stdout == "sound: 0 events in 0 streams\n"
    assert names(w.write(tmp_path / "t", w.blob(b"b", b"1"))) == ["fxt:blob"]


@pytest.mark.parametrize("change, problem", [
    (lambda file: file.truncate(100), "shrank"),
    (lambda file: file.write(b"\x14" * 4000000), "changed"),
])
def test_a_file_that_changes_while_it_is_read(tmp_path, change, problem):
    path = tmp_path / "t"
    path.write_bytes(w.pack(w.MAGIC) + w.pack(w.event(1)) * 100000)
    with subprocess.Popen([SPUR, "print", "-j1", path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as job:
        job.stdout.readline()
        with path.open("r+b") as file:
            change(file)
        assert f"the file {problem} while it was being read" in job.communicate()[1]
    assert job.returncode == 3


EVERY_ARGUMENT = [w.argument(b"a", kind, {w.STRING: b"s", w.BLOB: b"\0b"}.get(kind, 1))
                  for kind in range(11)]
ODD_NAMES = [
    w.event(1, b"", *EVERY_ARGUMENT),
    w.event(2, b"%41:=\xff\n", *(w.argument(name, w.BLOB, b"1") for name in (
        b"", b"", b"x", b"x_length", b"_x", b"a b", b"a.b", b"struct", b"\xc3", b"\xc4", b"1"))),
    w.event(3, b"n\0l", w.argument(b"\0", w.STRING, b"\0v\0"), category=b"\0"),
    w.event(4, b"e", w.argument(b"v", w.STRING, b"\xfe"), category=b"\xff"),
    w.event(5, b"long" * 3000, *EVERY_ARGUMENT),
    w.event(6, b"long\0" * 3000, *EVERY_ARGUMENT),
    w.log(7, b"\0"), w.kernel_object(1, b"\0"),
]


def test_odd_names_and_texts_lose_nothing(tmp_path):
    path = w.write(tmp_path / "t", *ODD_NAMES)
    assert w.restored(path) == w.in_time_order(path)
    assert names(path)[1:7] == ["fxt:instant", "%41:=??", "n?l", "e", "fxt:instant", "fxt:instant"]
    assert list(events(path)[1]["payload"])[:3] == ["a", "a_2", "a_3"]


def test_past_the_limit_on_classes_nothing_is_lost(tmp_path):
    path = w.write(tmp_path / "t", *(w.event(i, b"line %d" % i) for i in range(17000)),
                   w.event(17000, b"line 5"), w.event(17001, b"new", *EVERY_ARGUMENT),
                   *w.EVERY_SORT)
    assert w.restored(path) == w.in_time_order(path)
    assert names(path, "-e", "line 5") == ["line 5"] * 2
    result = spur("print", path, "--filter", '$ctx.name == "line 16999"')
    assert " fxt:instant: " in result.stdout and "past the limits on names" in result.stderr


@pytest.mark.parametrize("language, peer", [("ctf1", babeltrace), ("ctf2", babeltrace21)])
@pytest.mark.parametrize("files", [
    lambda folder: [w.write(folder / "t", *ODD_NAMES, *w.EVERY_SORT)],
    lambda folder: sorted((corpus() / "fxt").glob("*.fxt"))])
def test_records_survive_conversion_to_ctf(tmp_path, language, peer, files):
    converted = {path: tmp_path / f"{path.name}.ctf" for path in files(tmp_path)}
    for path, folder in converted.items():
        spur("convert", path, "-o", folder, "--format", language, status=None)
        assert w.restored(folder) == w.restored(path), path.name
    for path, folder in converted.items():
        assert len(w.lines(peer(folder))) == len(w.restored(path)), path.name


@pytest.mark.parametrize("uri, fields, expected", [
    ("log::", "string m;", '3 log ts=0 pid=1 tid=2 message="m"'),
    ("log::", "u8 m; u8 n;", "foreign"),
    ("log::", "u8 m; u8 n[m];", "foreign"),
    ("log::", "", "foreign"),
    ("log:b:", "string m;", "foreign"),
    ("log:x:", "string m;", "foreign"),
    ("log::%", "string m;", "foreign"),
    ("log:::string=m", "string m;", "foreign"),
    ("instant:g:", "string m;", "foreign"),
    ("magic::", "string m;", "foreign"),
    ("log", "string m;", "foreign"),
])
def test_a_class_must_be_what_its_uri_claims(tmp_path, uri, fields, expected):
    (tmp_path / "metadata").write_text(
        "/* CTF 1.8 */ typealias integer { size = 8; } := u8;"
        "trace { major = 1; minor = 8; byte_order = le; };"
        f'event {{ name = e; model.emf.uri = "urn:spur:fxt:{uri}";'
        "  context := struct { u8 pid; u8 tid; u8 provider; u8 kind; };"
        f" fields := struct {{ {fields} }}; }};")
    (tmp_path / "s").write_bytes(b"\1\2\3\13" + (b"m\0" if "[" not in fields else b"\0"))
    assert w.restored(tmp_path)[0] == expected


@pytest.mark.parametrize("start, reason", [
    ("1f8b0800000000000003", "the compressed data is cut off"),
    ("28b52ffd04a0010000", "requires too much memory")])
def test_a_compressed_file_whose_start_is_unreadable(tmp_path, start, reason):
    (tmp_path / "t").write_bytes(bytes.fromhex(start))
    assert reason in spur("print", tmp_path / "t", status=1).stderr


def test_a_provider_event_of_unknown_type_is_counted(tmp_path):
    path = w.write(tmp_path / "t", w.event(1), [w.buffer_full(0)[0] | 5 << 52])
    assert "records of unknown type, which are skipped: 1" in spur("print", path).stderr
