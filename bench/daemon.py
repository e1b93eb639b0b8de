"""Always-on recording beside LTTng: its cost to programs, and to an idle machine."""

import contextlib
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from measure import Table, check, cpu_seconds, output_of, words
from tracers import BUFFER_MEGABYTES, Tracers

EVENTS = 10_000_000
STARTS = 200
CROWD, EVENTS_EACH = 500, 1000
IDLE_PROGRAMS, IDLE_SECONDS = 10, 10


@dataclass
class Side:
    """One of the two tracers; both are driven with the same words."""

    tracers: Tracers
    name: str

    @property
    def env(self) -> Mapping[str, str]:
        scratch = self.tracers.scratch
        return {**os.environ, "SPUR_RUNDIR": str(scratch / "run"), "LTTNG_HOME": str(scratch),
                "LTTNG_UST_ALLOW_BLOCKING": "1", "LTTNG_UST_REGISTER_TIMEOUT": "-1"}

    @property
    def guest(self) -> Path:
        return self.tracers.program(f"guest_{self.name}")

    @property
    def trace(self) -> Path:
        return self.tracers.scratch / f"always-on-{self.name}"

    def command(self, *arguments: object) -> None:
        tool = self.tracers.spur if self.name == "spur" else self.name
        output_of([tool, "--no-sessiond", *arguments], self.env)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        session = f"spur-bench-{os.getpid()}"
        size = BUFFER_MEGABYTES * 2**20 // 4 // (os.cpu_count() or 1)
        shutil.rmtree(self.trace, ignore_errors=True)
        self.command("create", session, "--output", self.trace)
        try:
            self.command("enable-channel", "-u", "-s", session, "--subbuf-size", size,
                         "--num-subbuf", 4, "--blocking-timeout", "inf", "bench")
            self.command("enable-event", "-u", "-s", session, "-c", "bench", "bench:*")
            self.command("start", session)
            yield
        finally:
            self.command("destroy", session)

    @contextlib.contextmanager
    def waiting_guests(self, count: int, events_each: int) -> Iterator[None]:
        """All are running within the block, and emit their events at its end."""
        gate, opener = os.pipe()
        ready, readiness = os.pipe()
        guests = [subprocess.Popen(words([self.guest, events_each]), env=self.env, stdin=gate,
                                   stdout=readiness) for _ in range(count)]
        os.close(gate)
        os.close(readiness)
        with open(ready, "rb") as lines, open(opener, "wb"):
            check(len(lines.read(count)) == count, "a program did not start")
            yield
        check(not any([guest.wait() for guest in guests]), "a program failed")

    def check_guests(self, count: int, events_each: int) -> None:
        found = self.tracers.decoded(self.trace)
        expected = count * (1 + events_each), count * (1 + events_each * (events_each + 1) // 2)
        check((found["events"], found["payload_sum"]) == expected,
              f"{self.trace} has {found['events']} events of {expected[0]}, or wrong ones")


def run_microseconds(program: Path, env: Mapping[str, str]) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, [str(program)], env), 0)
    check(status == 0, f"{program} failed")
    return (time.perf_counter() - start) * 1e6


def start_up(table: Table, when: str, spur: Side, lttng: Side, env: Mapping[str, str]) -> None:
    """From spawning to reaping, less the same for the program without a tracer."""
    programs = spur.tracers.program("guest_bare"), spur.guest, lttng.guest
    rounds = [[run_microseconds(program, env) for program in programs] for _ in range(STARTS)]
    bare, ours, theirs = (statistics.median(times[i] for times in rounds) for i in range(3))
    table.ratio(f"Added start-up, {when}", (ours - bare, theirs - bare), "us", 1)
    table.ceiling(f"Added start-up, {when}: limit", ours - bare, "us", 1000)


def idle(table: Table, spur: Side) -> None:
    pid = int((Path(spur.env["SPUR_RUNDIR"]) / "daemon.pid").read_text())
    with spur.recording(), spur.waiting_guests(IDLE_PROGRAMS, 0):
        before = cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(pid) - before) / IDLE_SECONDS
        resident = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    spur.check_guests(IDLE_PROGRAMS, 0)
    table.ceiling("Idle daemon, recording: CPU per second", share * 1e6, "us", 1000)
    table.ceiling("Idle daemon, recording: resident memory", int(resident) * 1024 / 1e6, "MB", 10)


def emit_cost(side: Side) -> float:
    with side.recording():
        output = output_of([side.tracers.program(f"emit_{side.name}"), "small", EVENTS], side.env)
    return side.tracers.checked_cost(output, side.trace, EVENTS)


def emitting(table: Table, spur: Side, lttng: Side) -> None:
    # Noise only adds, and is larger than the difference that is looked for.
    pairs = [(emit_cost(spur), spur.tracers.with_spur(spur.trace, "small", EVENTS))
             for _ in range(9)]
    table.ratio("Emit small under the daemon, to `spur record`",
                (min(a for a, _ in pairs), min(b for _, b in pairs)), "ns", 0.91)
    table.ratio("Emit small under the daemon", (statistics.median(a for a, _ in pairs),
                statistics.median(emit_cost(lttng) for _ in range(3))), "ns", None)


def crowd_milliseconds(side: Side) -> float:
    start = time.perf_counter()
    with side.recording(), side.waiting_guests(CROWD, EVENTS_EACH):
        pass
    spent = time.perf_counter() - start
    side.check_guests(CROWD, EVENTS_EACH)
    return spent * 1e3


def always_on(tracers: Tracers, table: Table) -> None:
    spur, lttng = Side(tracers, "spur"), Side(tracers, "lttng")
    # LTTng's daemon runs all through the benchmark, so its program is told not to wait for it.
    start_up(table, "no daemon", spur, lttng, {**spur.env, "LTTNG_UST_REGISTER_TIMEOUT": "0"})
    output_of([tracers.spur, "daemon", "--daemonize"], spur.env)
    try:
        idle(table, spur)
        with spur.recording(), lttng.recording():
            start_up(table, "recording", spur, lttng, spur.env)
        for side in spur, lttng:
            side.check_guests(STARTS, 0)
        emitting(table, spur, lttng)
        table.ratio(f"{CROWD} programs at once, every event kept",
                    (crowd_milliseconds(spur), crowd_milliseconds(lttng)), "ms", None)
    finally:
        output_of([tracers.spur, "daemon", "--stop"], spur.env)
    for side in spur, lttng:
        shutil.rmtree(side.trace)
