"""Snapshots, rotation, kills and recovery, with a real daemon and real programs."""

import contextlib
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import time

import pytest

from archive.archives import read, span, tally
from support.daemon import PATIENCE, private_daemon, wait_until
from support.recording import PROGRAMS, whole
from support.tools import BUILD, babeltrace, spur

BLOCKING = ["--blocking-timeout=inf", "--subbuf-size=64k", "--num-subbuf=4"]
HISTORY = ["--overwrite", "--subbuf-size=64k", "--num-subbuf=4"]


@pytest.fixture(name="daemon")
def running_daemon(tmp_path):
    with private_daemon(tmp_path) as daemon:
        daemon.env["LTTNG_UST_ALLOW_BLOCKING"] = "1"
        yield daemon


def start(daemon, creation, channel):
    daemon.spur("create", "s", *creation)
    daemon.spur("enable-channel", "-u", "c", *channel)
    daemon.spur("enable-event", "-u", "-a", "-c", "c")
    daemon.spur("start")


class Ticker:
    def __init__(self, daemon, threads, first=0, burst=500):
        self.sources = range(first, first + threads)
        self.path = daemon.home / f"counts-{first}"
        self.path.write_bytes(bytes(8 * threads))
        self.process = daemon.popen(BUILD / "tests/archive/ticker", threads, first, burst,
                                    self.path, stdin=subprocess.PIPE)

    def counts(self):
        counts = struct.unpack(f"={len(self.sources)}Q", self.path.read_bytes())
        return dict(zip(self.sources, counts))

    def advance(self, ticks):
        goal = max(self.counts().values()) + ticks
        wait_until(lambda: min(self.counts().values()) >= goal)

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0

    def kill(self):
        self.process.kill()
        self.process.wait(PATIENCE)
        self.process.stdin.close()


def state_count(*traces):
    return spur("print", "-e", "test:name", *traces).stdout.count("\n")


def decode_with_babeltrace(trace):
    result = babeltrace(trace, "-c", "sink.utils.counter", "-p", "step=+0")
    assert result.stderr == ""
    return int(re.search(r"(\d+) Event message", result.stdout)[1])


def test_a_snapshot_after_many_wraps(tmp_path, daemon):
    start(daemon, ["--snapshot", "-o", tmp_path / "out"], HISTORY)
    ticker = Ticker(daemon, 3, burst=100)
    ticker.advance(100_000)
    daemon.spur("snapshot", "record", "-n", "running")
    ticker.finish()
    daemon.spur("snapshot", "record", "-n", "ended")
    for name in ("running", "ended"):
        snapshot, = tmp_path.glob(f"out/{name}-*")
        lost, found = tally(snapshot)
        assert state_count(snapshot) == 1 and found
        for source, ticks in found.items():
            assert ticks.first > 50_000 and (lost or ticks.gaps == 0)
            assert name == "running" or lost or ticks.last == ticker.counts()[source] - 1
        assert len(read(snapshot)[0]) > sum(ticks.count for ticks in found.values()) > 5000


def test_small_buffers_serve_many_quiet_threads(tmp_path, daemon):
    """The sizes that ROS 2 asks LTTng for. The daemon stands still, so its speed is no matter."""
    start(daemon, ["-o", tmp_path / "out"], ["--subbuf-size=32k", "--num-subbuf=2"])
    program = daemon.popen(BUILD / "tests/daemon/emitter", stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE)
    print("ticks 1", file=program.stdin, flush=True)
    assert [program.stdout.readline() for _ in range(2)] == ["0\n", "1\n"]
    with daemon.paused():
        program.communicate("threads 300\n")
    daemon.spur("destroy")
    assert tally(tmp_path / "out") == (0, dict.fromkeys(range(301), whole(1)))


def test_other_recordings_go_on_during_a_snapshot(tmp_path, daemon):
    start(daemon, ["--snapshot", "-o", tmp_path / "ring"], ["--subbuf-size=32M", "--num-subbuf=4"])
    daemon.run(BUILD / "tests/daemon/emitter", input="ticks 3000000\n")
    control = daemon.connect()
    control.create("other", tmp_path / "other")
    control.enable_channel("other", new_channel={
        "name": "c", "blocking_timeout_us": 2**64 - 1, "subbuffer_bytes": 4096,
        "subbuffer_count": 2})
    control.enable_event("other", channel="c", rule={"pattern": "test:tick"})
    control.start("other")
    control.stop("s")
    ticker = Ticker(daemon, 1, burst=10**9)
    ticker.advance(100_000)

    def bytes_of_snapshot():
        with contextlib.suppress(FileNotFoundError):
            return sum(path.stat().st_size for path in tmp_path.glob("ring/*/ust/uid/*/*/c_*"))

    def ticks_during_snapshot():
        shutil.rmtree(tmp_path / "ring", ignore_errors=True)
        command = daemon.popen(BUILD / "bin/spur", "-q", "snapshot", "record", "-s", "s")
        counts = []
        while command.poll() is None:
            count = ticker.counts()[0]
            if bytes_of_snapshot() in range(1, 60_000_000):
                counts.append(count)
        return counts[-1] - counts[1] if len(counts) > 2 else 0

    # More than the writer's buffer holds. A busy machine may not let it run at the first try.
    assert any(ticks_during_snapshot() > 30_000 for _ in range(20))


def ticks_under(folder):
    """Each trace is tallied apart, with all of its chunks. None may have losses."""
    traces = [path.parent for path in folder.rglob("metadata")]
    found = {}
    for name in {trace.name for trace in traces}:
        lost, ticks = tally(*(trace for trace in traces if trace.name == name))
        assert lost == 0
        found.update(ticks)
    return found


@pytest.mark.parametrize("buffers", ["--buffers-uid", "--buffers-pid"])
def test_rotation_under_load(tmp_path, daemon, buffers):
    start(daemon, ["-o", tmp_path / "out"], BLOCKING + [buffers])
    tickers = [Ticker(daemon, 2), Ticker(daemon, 2, first=2)]
    for _ in range(6):
        for ticker in tickers:
            ticker.advance(2000)
        daemon.spur("rotate")
    for ticker in tickers:
        ticker.finish()
    daemon.spur("destroy")

    counts = {**tickers[0].counts(), **tickers[1].counts()}
    assert ticks_under(tmp_path / "out") == {source: whole(n) for source, n in counts.items()}
    chunks = sorted(tmp_path.glob("out/archives/*"), key=lambda path: path.name[-1])
    assert len(chunks) == 7
    reached, events = dict.fromkeys(counts, 0), 0
    for chunk in chunks:
        for source, ticks in ticks_under(chunk).items():
            assert ticks == span(reached[source], ticks.count)
            reached[source] += ticks.count
        assert state_count(chunk) == 2
        events += decode_with_babeltrace(chunk)
    assert reached == counts and events == decode_with_babeltrace(tmp_path / "out")


def crash(daemon, ticker):
    """The daemon stands still first, or the program would outlive it and tick on untraced."""
    os.kill(daemon.pid, signal.SIGSTOP)
    ticker.kill()
    daemon.kill()


def check_complete(found, ticker):
    """A tick may be committed and not yet counted."""
    for source, count in ticker.counts().items():
        assert found[source].gaps == 0 and found[source].last + 1 - count in (0, 1)


@pytest.mark.parametrize("seed", range(6))
def test_recovery_adds_what_the_trace_lacks(tmp_path, daemon, seed):
    start(daemon, ["-o", tmp_path / "out", "--shm-path", tmp_path / "shm"],
          BLOCKING + ["--switch-timer=3000"] * (seed % 2))
    ticker = Ticker(daemon, 3, burst=5000)
    ticker.advance(20_000 + random.Random(seed).randrange(50_000))
    crash(daemon, ticker)
    spur("recover", tmp_path / "shm", "-o", tmp_path / "recovered")
    lost, found = tally(tmp_path / "out", tmp_path / "recovered")
    check_complete(found, ticker)
    assert lost == 0 and all(ticks.first == 0 for ticks in found.values())
    assert state_count(tmp_path / "recovered") == 1
    decode_with_babeltrace(tmp_path / "recovered")


def test_recovery_of_a_history(tmp_path, daemon):
    start(daemon, ["--snapshot", "--shm-path", tmp_path / "shm"], HISTORY)
    ticker = Ticker(daemon, 2, burst=100)
    ticker.advance(50_000)
    crash(daemon, ticker)
    spur("recover", tmp_path / "shm", "-o", tmp_path / "recovered")
    lost, found = tally(tmp_path / "recovered")
    if not lost:
        check_complete(found, ticker)
    assert all(ticks.first > 10_000 for ticks in found.values())
    assert state_count(tmp_path / "recovered") == 1 and len(read(tmp_path / "recovered")[0]) > 5000


@pytest.mark.parametrize("ctf", ["ctf1", "ctf2"])
def test_every_field_type_is_recovered(tmp_path, daemon, ctf):
    def payloads(trace):
        text = spur("print", trace).stdout
        return [re.sub(r"^\[.*?\) \S+ | \{ vpid = .*?\" \},", "", line)
                for line in text.splitlines() if "spur:" not in line]

    start(daemon, ["--snapshot", "-o", tmp_path / "out", "--shm-path", tmp_path / "shm",
                   "--trace-format", ctf], ["--overwrite", "--subbuf-size=1M"])
    daemon.run(PROGRAMS / "all_types")
    daemon.spur("snapshot", "record")
    daemon.kill()
    spur("recover", tmp_path / "shm", "-o", tmp_path / "recovered")
    assert payloads(tmp_path / "recovered") == payloads(tmp_path / "out") != []
    if ctf == "ctf1":
        assert read(tmp_path / "recovered") == read(tmp_path / "out")


def test_200_kills_at_random_moments(tmp_path, daemon):
    generator = random.Random(5)
    out, decoded = tmp_path / "out", 0
    for _ in range(200):
        rotates, kills_daemon = generator.random() < 0.3, generator.random() < 0.5
        start(daemon, ["-o", out], BLOCKING + generator.choice(
            [[], ["--buffers-pid"], ["--tracefile-size=64k"]]))
        ticker = Ticker(daemon, 2, burst=5000)
        if generator.random() < 0.9:
            ticker.advance(generator.randrange(20_000))
        command = rotates and daemon.popen(BUILD / "bin/spur", "rotate",
                                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(generator.random() * 0.003)
        if kills_daemon:
            daemon.kill()
            ticker.advance(1)
            ticker.finish()
        else:
            ticker.kill()
        if command:
            command.wait(PATIENCE)
        if kills_daemon:
            daemon.start()
        else:
            daemon.spur("destroy")

        if list(out.rglob("metadata")):
            lost, found = tally(out)
            assert lost == 0 and all(ticks == whole(ticks.count) for ticks in found.values())
            assert decode_with_babeltrace(out) >= sum(ticks.count for ticks in found.values())
            decoded += 1
            if not kills_daemon and min(ticker.counts().values()):
                check_complete(found, ticker)
        shutil.rmtree(out)
    assert decoded > 140
