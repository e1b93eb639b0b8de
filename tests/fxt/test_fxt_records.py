"""`spur print --records`: the public files, every sort of record, damage and compression."""

import gzip
import random
import re
import subprocess

import fxt_words as w
import pytest
from support.tools import corpus, need, spur


def unabridged(line):
    line = re.sub(r'"(\d+)" repeated (\d+) times', lambda m: f'"{m[1] * int(m[2])}"', line)
    return re.sub(r"size=(\d+) bytes=\(byte i is i mod 251\)", lambda m: "size={} bytes={}".format(
        m[1], bytes(i % 251 for i in range(int(m[1]))).hex()), line)


def listed(path):
    whole = path.with_suffix(".records.txt.zst")
    text = (subprocess.check_output([need("zstd"), "-dc", whole]).decode() if whole.exists()
            else path.with_suffix(".txt").read_text())
    return [unabridged(line) for line in text.splitlines() if not line.startswith("#")]


def without_tables(lines):
    return [line for line in lines if not line.startswith(("string ", "thread "))]


def test_each_public_file_gives_its_listing():
    paths = [path for path in (corpus() / "fxt").glob("*.fxt") if "quirk" not in path.name]
    assert len(paths) >= 10
    for path in paths:
        lines = w.listing(path)
        assert without_tables(lines) == listed(path), path.name
        stated = re.search(r"# (\d+) records", path.with_suffix(".txt").read_text())
        assert len(lines) == int(stated[1]), path.name


def test_files_of_faulty_writers_give_what_their_notes_say():
    path = corpus() / "fxt" / "quirk-ftr-counter.fxt"
    assert without_tables(w.listing(path, status=3)) == [
        line for line in listed(path) if not line.startswith("counter")]
    path = corpus() / "fxt" / "quirk-ocaml-provider-and-bool.fxt"
    assert w.listing(path) == [
        line.replace("ocaml-trace", "oc").replace('flag"=bool true', r'flag\x00"=bool false')
        for line in listed(path)]


@pytest.mark.parametrize("order", "<>")
def test_every_sort_of_record_in_either_byte_order(tmp_path, order):
    (tmp_path / "t").write_bytes(w.pack(w.MAGIC, *w.EVERY_SORT, w.record(10, 0, 1), order=order))
    assert w.listing(tmp_path / "t") == [
        "magic", 'provider-info id=9 name="nine"', "initialization ticks-per-second=3000000000",
        'string index=1 text="one"', 'string index=0 text="ignored"', "thread index=7 pid=5 tid=6",
        'instant ts=30 pid=5 tid=6 category="" name="one" scope=global'
        ' args: "b"=blob size=3 bytes=000102, "one"=string "one"',
        'duration-complete ts=33 end=39 pid=1 tid=2 category="one" name="span"'
        ' args: "x"=double 2.0',
        "legacy-context-switch ts=60 cpu=3 outgoing-pid=5 outgoing-tid=6 outgoing-state=2"
        " outgoing-priority=10 incoming-pid=8 incoming-tid=9 incoming-priority=20",
        "context-switch ts=63 cpu=4 outgoing-tid=6 outgoing-state=5 incoming-tid=9",
        'thread-wakeup ts=66 cpu=4 tid=6 args: "waker"=koid 9',
        'userspace-object pid=5 name="one" pointer=0xbeef',
        'userspace-object pid=44 name="one" pointer=0xf00d',
        r'log ts=90 pid=1 tid=2 message="tab\t\xff"',
        'large-blob ts=93 pid=1 tid=2 category="" name="big" size=2 bytes=6162'
        ' args: "on"=bool true',
        'large-blob category="one" name="one" size=1 bytes=63',
        'blob type=1 name="one" size=0 bytes=', 'kernel-object type=2 koid=6 name="main"',
        "unknown type=10 words=2"]
    assert w.restored(tmp_path / "t") == w.in_time_order(tmp_path / "t")


def times(result):
    return [int(ticks) for ticks in re.findall(r"ts=(\d+)", result.stdout)]


@pytest.mark.parametrize("bad, problem", [
    (w.event(2, 5), "a record refers to a string that is not defined"),
    (w.event(2, on=5), "a record refers to a thread that is not defined"),
    (w.event(2, kind=w.COUNTER), "a record is shorter than its content"),
    (w.event(2, b"e", [w.INT32]), "an argument's size does not fit its record"),
    (w.event(2, b"e", [w.INT64 | 3 << 4, 0]), "an argument's size does not fit its record"),
    (w.event(2, b"e", [w.INT64 | 1 << 4], last=[0]), "a record is shorter than its content"),
    (w.record(15, 1 << 40, 0, 2**64 - 1), "a record is shorter than its content"),
    (w.rate(0), "a tick rate is 0"),
])
def test_a_bad_record_is_skipped(tmp_path, bad, problem):
    path = w.write(tmp_path / "t", w.event(1), bad, w.event(3))
    message = f"spur: {path}: offset 48: {problem}; skipped the record\n"
    result = spur("print", "--records", path, status=3)
    assert (times(result), result.stderr) == ([1, 3], message)
    assert times(spur("print", "--records", "--strict", path, status=3)) == [1]
    result = spur("print", path, status=3)
    assert (len(w.lines(result)), result.stderr) == (2, message)
    assert len(w.lines(spur("print", "--strict", path, status=3))) == 1


def test_a_provider_that_is_announced_again_starts_afresh(tmp_path):
    path = w.write(tmp_path / "t", w.provider(1), w.rate(1), w.string(1, b"a"), w.event(1, 1),
                   w.provider(1), w.event(2, 1), w.string(1, b"a"), w.event(3, 1))
    assert [w.time_of(line) for line in w.restored(path)] == [3, 10**9]


@pytest.mark.parametrize("before, after, expected, skipped", [
    ([], [], [1], 56),
    ([], [w.MAGIC, w.event(3)], [1, 3], 56),
    ([], [w.section(1), w.event(3)], [1, 3], 56),
    ([], [w.section(2), w.event(3)], [1], 104),
    ([w.string(1, b"a"), w.string(1, b"b")], [w.section(1), w.event(3, 1)], [1], 96),
])
def test_after_a_size_of_0_only_a_sure_start_is_trusted(tmp_path, before, after, expected, skipped):
    path = w.write(tmp_path / "t", w.provider(1), *before, w.event(1), [0, 0], w.event(2), *after)
    result = spur("print", "--records", path, status=3)
    assert times(result) == [w.time_of(line) for line in w.restored(path)] == expected
    assert result.stderr.endswith(f"a record has a size of 0; skipped {skipped} bytes\n")


def test_a_cut_off_file_gives_its_whole_records(tmp_path):
    whole = w.pack(w.MAGIC, w.event(1), w.event(2))
    for size in range(49, len(whole), 5):
        (tmp_path / "t").write_bytes(whole[:size])
        result = spur("print", tmp_path / "t", status=3)
        assert len(w.lines(result)) == 1
        assert result.stderr.endswith("offset 48: the data ends inside a record\n")


def test_limits(tmp_path):
    words = 2**24 + 1
    with w.write(tmp_path / "t", w.event(1), [15 | words << 4]).open("r+b") as file:
        file.seek(48 + 8 * words)
        file.write(w.pack(w.event(2)))
    result = spur("print", tmp_path / "t", status=3)
    assert len(w.lines(result)) == 2 and "past the limit of 128 MiB" in result.stderr
    w.write(tmp_path / "t", *(w.section(i + 1) for i in range(65537)))
    assert "more providers than the limit" in spur("check", tmp_path / "t", status=1).stderr
    w.write(tmp_path / "t", *(w.section(i) + w.string(32767, b"a") for i in range(200)))
    assert "past the limit of 256 MiB" in spur("check", tmp_path / "t", status=1).stderr


def zstd(data):
    return subprocess.check_output([need("zstd"), "-c"], input=data)


@pytest.fixture(scope="module")
def content():
    chance = random.Random(1)
    return w.pack(w.MAGIC, *(w.event(i, b"e", w.argument(b"n", w.UINT64, chance.getrandbits(64)))
                             for i in range(10000)))


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compressed_files(tmp_path, content, compress):
    path = tmp_path / "t"
    path.write_bytes(b"".join(map(compress, [content[:3], b"", content[3:70001], content[70001:]])))
    assert times(spur("print", "--records", path)) == list(range(10000))
    assert w.restored(path) == w.in_time_order(path)

    whole = compress(content)
    for damaged, least, problem in [(whole[:len(whole) // 2], 3500, "is cut off"),
                                    (whole[:-1], 10000, "is cut off"),
                                    (whole[:-1] + bytes([whole[-1] ^ 1]), 10000, " data "),
                                    (whole + b"rubbish", 10000, " data ")]:
        path.write_bytes(damaged)
        result = spur("print", "--records", path, status=3)
        assert times(result) == list(range(max(least, len(times(result)))))
        assert problem in result.stderr and result.stderr.count("\n") == 1
        assert len(w.lines(spur("print", path, status=3))) == len(times(result))


def test_wrong_uses(tmp_path):
    path = w.write(tmp_path / "t", w.event(1))
    for option in ("-ee", "--format=csv", "--begin=1", "--clock-offset=1"):
        spur("print", "--records", option, path, status=2)
    spur("print", "--records", status=2)
    assert "part of a trace" in spur("print", "--records", path, "-w", path, status=1).stderr
    with open("/dev/full", "w") as full:
        assert "cannot write" in spur("print", "--records", path, stdout=full, status=1).stderr
    path.write_bytes(gzip.compress(b"just some text"))
    assert "is not an FXT trace" in spur("print", "--records", path, status=1).stderr
