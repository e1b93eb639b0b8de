"""SIGKILL before each step by which files change, and recovery from what is left."""

import itertools
import os
import random
import shutil
import struct

import pytest

from archive.archives import KILLED, contents_of, drive, names, read, span, tally
from support.recording import whole
from support.tools import BUILD, spur


def kill_at_each_step(folder, before, steps):
    for step in itertools.count():
        place = folder / str(step)
        place.mkdir()
        result = drive(place, f"{before}; stop steps={step}; {steps}; ping; die", status=KILLED)
        if "pong" in result.stdout:
            assert step > 10
            return
        yield place, result
        shutil.rmtree(place)


@pytest.mark.parametrize("channel, steps", [
    ("", "ticks events=500 lost=1; ticks events=3; declare to=15; mixed; flush; ticks events=200"),
    ("file_bytes=4096 file_count=2", "ticks events=200 rounds=2"),
    ("", "regenerate; rotate; ticks; close"),
])
def test_the_trace_decodes_whenever_its_writer_dies(tmp_path, channel, steps):
    before = f"create output=out; channel {channel}; hold; state name=x; ticks; flush"
    for place, _ in kill_at_each_step(tmp_path, before, steps):
        assert len(read(place / "out")[0]) >= 101
        assert tally(place / "out")[1][0].gaps == 0


def test_every_way_for_a_packet_to_end_near_a_page(tmp_path):
    sizes = range(3860, 4120, 4)
    script = "".join(f"hold uid={size}; state name={'x' * size}; ticks; state name=y;"
                     for size in sizes)
    drive(tmp_path, f"create output=out; channel; stop steps=999999; {script} close")
    assert len(read(tmp_path / "out")[0]) == 102 * len(sizes)
    for path in tmp_path.rglob("channel0-state_0"):
        size = struct.unpack_from("=Q", path.read_bytes(), 56)[0] // 8
        assert size % 4096 == 0 or 104 <= size % 4096 <= 4096 - 104


def committed(result):
    rows = [[int(word) for word in line.split()] for line in result.answers("committed")]
    counts = {lane: sum(row[1] for row in rows if row[0] == lane) for lane, _, _ in rows}
    return sum(row[2] for row in rows), {lane: count for lane, count in counts.items() if count}


@pytest.mark.parametrize("output, channel", [
    ("", "history=1000000"), ("output=out", ""), ("output=out", "file_bytes=4096")])
def test_recovery_loses_and_repeats_nothing(tmp_path, output, channel):
    before = f"create shm=shm {output}; channel {channel}; hold; pool; ticks threads=2 events=9"
    steps = "ticks events=400 lost=2; state name=x"
    for place, result in kill_at_each_step(tmp_path, before, steps):
        spur("recover", place / "shm", "-o", place / "recovered")
        lost, counts = committed(result)
        assert tally(place / "recovered", *place.glob("out")) == (
            lost, {source: whole(count) for source, count in counts.items()})
        state = spur("print", place / "recovered").stdout.count("test:name")
        assert state == result.stdout.count("committed 3")


def test_recovery_while_the_ring_wraps(tmp_path):
    before = "create shm=shm; channel history=12000; hold; pool; ticks rounds=20"
    for place, result in kill_at_each_step(tmp_path, before, "ticks events=300 rounds=2"):
        spur("recover", place / "shm", "-o", place / "recovered")
        lost, ticks = tally(place / "recovered")
        count = ticks[0].count
        assert (lost, ticks[0]) == (0, span(committed(result)[1][0] - count, count))
        assert count >= 300


CRASH = """channel history=20000; hold; pool; state name=x; mixed rounds=3; ticks threads=2 rounds=2
    ticks threads=2 events=300 lost=1 stays=1; die"""
TICKS = (2, {0: whole(500), 1: whole(500)})


@pytest.fixture(name="shm")
def crashed(tmp_path):
    drive(tmp_path, "create shm=shm;" + CRASH, status=KILLED)
    return tmp_path / "shm"


@pytest.mark.parametrize("option", ["-o", "-x", "--extract"])
def test_recovery_leaves_its_input_alone(tmp_path, shm, option):
    before = contents_of(shm)
    result = spur("recover", option, tmp_path / "out", shm)
    assert result.stderr == f"spur: recovered 1061 events (2 lost) in {tmp_path}/out\n"
    assert tally(tmp_path / "out") == TICKS and names(tmp_path / "out") == ["x"]
    assert len(list(tmp_path.glob("out/made-up-*/ust/uid/0/64-bit/channel0_0"))) == 1
    assert contents_of(shm) == before


def test_recovery_of_ctf2(tmp_path):
    drive(tmp_path, "create shm=shm ctf=2;" + CRASH, status=KILLED)
    spur("recover", tmp_path / "shm", "-o", tmp_path / "out")
    assert tally(tmp_path / "out") == TICKS
    assert next(tmp_path.glob("out/**/metadata")).read_bytes()[0] == 0x1e


def test_without_an_output_it_prints(tmp_path, shm):
    env = {"TMPDIR": tmp_path / "temporary"}
    env["TMPDIR"].mkdir()
    assert spur("recover", shm, env=env).stdout.count("\n") == 1061
    assert spur("recover", shm, "-e", "ls -d", env=env).stdout.startswith(str(env["TMPDIR"]))
    assert os.listdir(env["TMPDIR"]) == []


def test_what_it_refuses(tmp_path, shm):
    (tmp_path / "empty").mkdir()
    for arguments, status, complaint in [
            ([], 2, "name one folder"), ([shm, "-o", "a", "-e", "b"], 2, "leave out one"),
            (["missing"], 1, "No such file"), (["empty", "-o", "out"], 1, "holds no buffers"),
            ([shm, "-o", shm / "a/b"], 1, "only read"), ([shm, "-o", "."], 1, "not empty")]:
        stderr = spur("recover", *arguments, status=status, cwd=tmp_path).stderr
        assert complaint in stderr and stderr.count("\n") == 1
    assert sorted(os.listdir(tmp_path)) == ["empty", "shm"] and not (shm / "a").exists()


def test_a_later_version_is_named(tmp_path, shm):
    with open(next(shm.rglob("buffers")), "r+b") as file:
        file.seek(8)
        file.write(struct.pack("=I", 2))
    assert "version 2, which needs a later" in spur("recover", shm, status=1).stderr


def test_damaged_declarations_cost_only_later_classes(tmp_path, shm):
    path = next(shm.rglob("declarations"))
    path.write_bytes(path.read_bytes().replace(b'"test:tick"', b'"test:tick'))
    result = spur("recover", shm, status=3)
    assert "declarations: " in result.stderr and result.stdout.count("\n") == 61


def test_whatever_is_recovered_from_damage_decodes(tmp_path, shm):
    generator = random.Random(1)
    files = contents_of(shm)
    statuses = set()
    for number in range(60):
        name = generator.choice(list(files))
        data = bytearray(files[name])
        used = [at for at, byte in enumerate(data) if byte]
        for _ in range(generator.choice([1, 5, 50])):
            at = generator.choice(used[:generator.choice([40, len(used)])])
            data[at] = generator.randrange(256)
        (shm / name).write_bytes(data[:generator.choice([None, None, len(data) // 2])])
        status = spur("recover", shm, "-o", tmp_path / str(number), status=None).returncode
        statuses.add(status)
        if status != 1:
            spur("check", tmp_path / str(number))
        (shm / name).write_bytes(files[name])
    assert statuses == {0, 1, 3}


def test_buffers_of_version_1_still_open(tmp_path):
    spur("recover", BUILD / "tests/archive/buffers-v1", "-o", tmp_path / "out")
    assert tally(tmp_path / "out") == TICKS and names(tmp_path / "out") == ["x"]
