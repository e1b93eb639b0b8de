"""How soon and how fast `spur print --follow` prints a recording."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from measure import Table, check, cpu_seconds, words
from tracers import Tracers

SAMPLES = 40
BURST_EVENTS = 10_000_000


def delays(tracers: Tracers, table: Table, trace: Path) -> None:
    """Each line that the shell reads starts a program with one event."""
    with subprocess.Popen(words([
            tracers.spur, "record", "-o", trace, "--", "sh", "-c",
            'echo; while read -r line; do "$0"; done', tracers.program("guest_spur")]),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            bufsize=0) as recorder:
        assert recorder.stdin and recorder.stdout
        recorder.stdout.readline()
        with subprocess.Popen(words([tracers.spur, "print", "--follow", "--clock-seconds", trace]),
                              stdout=subprocess.PIPE) as follower:
            assert follower.stdout
            samples = []
            for number in range(SAMPLES):
                time.sleep(0.1 + number % 7 * 0.011)
                recorder.stdin.write(b"\n")
                line = follower.stdout.readline()
                samples.append(time.time() - float(line[1:line.index(b"]")]))
            before = cpu_seconds(follower.pid)
            time.sleep(3)
            idle = (cpu_seconds(follower.pid) - before) / 3
            recorder.stdin.close()
            check(not follower.stdout.read() and not follower.wait(), "the follower ended badly")
    table.ceiling(f"Follow: longest of {SAMPLES} delays", max(samples) * 1e3, "ms", 200)
    table.ceiling("Follow: CPU when idle", idle * 100, "%", 1)


def burst(tracers: Tracers, table: Table, trace: Path) -> None:
    with subprocess.Popen(words([
            tracers.spur, "record", "-o", trace, "--on-full", "block", "--",
            tracers.program("guest_spur"), BURST_EVENTS]),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as recorder:
        assert recorder.stdin and recorder.stdout
        recorder.stdout.readline()
        with subprocess.Popen(words([tracers.spur, "print", "--follow", trace]),
                              stdout=subprocess.PIPE) as follower:
            assert follower.stdout
            output = follower.stdout.fileno()
            count = os.read(output, 1 << 20).count(b"\n")
            start = time.monotonic()
            recorder.stdin.close()
            counted = subprocess.run(["wc", "-l"], stdin=output, capture_output=True, check=True)
            elapsed = time.monotonic() - start
    check(count + int(counted.stdout) == BURST_EVENTS + 1, "the follower missed events")
    table.row("Follow a burst, per event", f"{elapsed / BURST_EVENTS * 1e9:.0f} ns", *[""] * 4)


def live(tracers: Tracers, table: Table) -> None:
    trace = tracers.scratch / "followed"
    for part in (delays, burst):
        part(tracers, table, trace)
        shutil.rmtree(trace)
