"""Engines and traced programs for a test to steer, all in a run folder of their own."""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.tools import BUILD, spur

PROGRAMS = BUILD / "tests" / "engine"
FOR_EVER = 2**64 - 1
HOUR_NS = 3600 * 10**9
PID, UID, GID = range(3)
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be several users")


def await_true(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def events(trace, pattern):
    """The payload of each event that matches, as text."""
    text = spur("print", trace, "-e", pattern).stdout
    return [re.search(r'procname = "[^"]*" \}, (.*)', line)[1] for line in text.splitlines()]


def names(trace):
    """The pid, id and name of each state event."""
    text = spur("print", trace, "-e", "test:named").stdout
    return [(int(pid), int(number), name)
            for pid, number, name in re.findall(r'vpid = (\d+).* id = (\d+), name = "(.*)"', text)]


class Talker:
    def __init__(self, line):
        line.settimeout(60)
        self.line, self.answers = line, line.makefile("r")

    def send(self, *words):
        self.line.sendall(("\t".join(map(str, words)) + "\n").encode())

    def receive(self):
        answer = self.answers.readline()
        assert answer.endswith("\n"), "the program has ended"
        return answer[:-1]

    def __call__(self, *words):
        self.send(*words)
        answer = self.receive()
        assert not answer.startswith("error"), answer
        return answer

    def close(self):
        self.answers.close()
        self.line.close()


class Subject(Talker):
    """A process or a thread. `spares` are lines for those that it starts, by its descriptors."""

    def __init__(self, line, spares, process=None):
        super().__init__(line)
        self.spares, self.process, self.pid = spares, process, int(self.receive())

    def start(self, how="fork", *more):
        descriptor, line = self.spares.popitem()
        self(how, descriptor, *more)
        return Subject(line, self.spares)

    def end(self):
        self.close()
        self.await_end()

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.await_end()

    def await_end(self):
        if self.process:
            self.process.wait()
        status = Path(f"/proc/{self.pid}/status")
        await_true(lambda: not status.exists() or "zombie" in subprocess.getoutput(f"cat {status}"))

    def mappings(self):
        return Path(f"/proc/{self.pid}/maps").read_text().splitlines()


class Recording:
    def __init__(self, engine, number, path):
        self.engine, self.number, self.path, self.channel_count = engine, number, path, 0

    def __call__(self, command, *words):
        return self.engine(command, self.number, *words)

    def channel(self, *rules, memory=4 << 20, blocking_ns=FOR_EVER, overwrites=False,
                per_process=False, flush_ns=0, contexts=()):
        """A rule is a pattern, or a pattern and a filter."""
        self("channel", f"channel{self.channel_count}", memory, blocking_ns, int(overwrites),
             int(per_process), flush_ns)
        self("contexts", self.channel_count, *contexts)
        self.rules(*rules, channel=self.channel_count)
        self.channel_count += 1

    def rules(self, *rules, channel=0):
        self("rules", channel, *(word for rule in rules
                                 for word in (rule if isinstance(rule, tuple) else (rule, ""))))

    def totals(self, channel=0):
        """Recorded and dropped."""
        return tuple(map(int, self("totals", channel).split()))

    def finish(self):
        self("destroy")
        return self.path


class Engine(Talker):
    def __init__(self, rig, line, process):
        super().__init__(line)
        self.rig, self.process, self.count = rig, process, 0
        assert self.receive() == ""

    def record(self, *rules, start=True, shm_path="", **options):
        recording = Recording(self, self.count % 80, self.rig.new_path())
        self.count += 1
        recording("create", "" if options.get("overwrites") else recording.path, shm_path)
        recording.channel(*(rules or ["*"]), **options)
        if start:
            recording("start")
        return recording

    def programs(self):
        """By pid: the user, the name and the events."""
        rows = [row.split() for row in self("list").split("\t") if row]
        assert len(rows) == len({row[0] for row in rows})
        return {int(row[0]): (int(row[1]), row[2], set(row[3:])) for row in rows}

    def end(self):
        self.close()
        assert self.process.wait() == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)


class Rig:
    def __init__(self, root):
        self.root, self.folder, self.paths = root, root / "run", 0
        self.engines, self.processes = [], []
        self.folder.mkdir()
        for path in (self.root, self.folder):
            path.chmod(0o1777)

    def new_path(self):
        self.paths += 1
        return self.root / f"trace{self.paths}"

    def spawn(self, command, uid, prefix=(), folder=None, **options):
        # Another user may not be able to enter the build tree.
        if uid is not None and not (self.root / command[0]).exists():
            shutil.copy(PROGRAMS / command[0], self.root)
        program = (PROGRAMS if uid is None else self.root) / command[0]
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [*prefix, program, *command[1:]], stdin=theirs, stdout=theirs, user=uid, group=uid,
                env={**os.environ, "SPUR_RUNDIR": str(folder or self.folder)},
                start_new_session=True, **options)
        self.processes.append(process)
        return ours, process

    def engine(self, role="user", uid=None, folder=None, prefix=()):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

        line, process = self.spawn(["driver", role, folder or self.folder], uid, prefix,
                                   preexec_fn=limit)
        self.engines.append(Engine(self, line, process))
        return self.engines[-1]

    def subject(self, spare_count=0, uid=None, **options):
        pairs = [socket.socketpair() for _ in range(spare_count)]
        spares = {theirs.fileno(): ours for ours, theirs in pairs}
        line, process = self.spawn(["subject"], uid, pass_fds=list(spares), **options)
        for _, theirs in pairs:
            theirs.close()
        return Subject(line, spares, process)

    def close(self):
        """Engines that were not killed must end well, with no sanitizer's complaint."""
        try:
            for engine in self.engines:
                if engine.process.returncode is None:
                    engine.resume()
                    engine.end()
        finally:
            for process in self.processes:
                try:
                    os.killpg(process.pid, signal.SIGKILL)
                except ProcessLookupError:
                    pass
                process.wait()


def open_rig():
    with tempfile.TemporaryDirectory(prefix="spur-") as root:
        rig = Rig(Path(root))
        yield rig
        rig.close()
