"""Programs that emit on request, and readers that run beside them."""

import os
import re
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.daemon import PATIENCE, wait_until
from support.recording import PROGRAMS
from support.tools import BUILD, SPUR, need

SPEAKER = BUILD / "tests" / "live" / "speaker"
LOAD = PROGRAMS / "load"
HOST = socket.gethostname()


class Speaker:
    def __init__(self, place, *before, **identity):
        self.process = place.popen(*before, SPEAKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   **identity)
        assert self.process.stdout.readline()

    def say(self, *lines):
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline()

    def end(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0


class Watcher:
    """A reader whose output goes to files."""

    def __init__(self, place, *command):
        folder = Path(tempfile.mkdtemp(dir=place.home))
        self.out, self.err = folder / "out", folder / "err"
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = place.popen(*command, stdout=out, stderr=err, env={"TZ": "UTC"})

    def await_text(self, text):
        def shows():
            has_ended = self.process.poll() is not None
            is_there = text in self.out.read_text()
            assert is_there or not has_ended, self.err.read_text()
            return is_there
        wait_until(shows)

    def result(self, status=0):
        assert self.process.wait(PATIENCE) == status, self.err.read_text()
        return self.out.read_text()


class LateStream:
    """A copy of a session's first stream, which turns up as another when its time is long past."""

    def __init__(self, output):
        first = next(output.rglob("main_0"))
        self.folder = first.parent
        self.index = bytearray((self.folder / "index" / ".main_0.idx").read_bytes())
        self.packets = bytearray(first.read_bytes())
        for entry in range(16, len(self.index), 72):
            struct.pack_into(">Q", self.index, entry + 56, 900)
            offset, = struct.unpack_from(">Q", self.index, entry)
            struct.pack_into("=Q", self.packets, offset + 24, 900)

    def arrive(self, speaker):
        """The first state event makes a file too, so that the recorder tells of new ones."""
        (self.folder / "main_900").write_bytes(self.packets)
        (self.folder / "index" / "main_900.idx").write_bytes(self.index)
        speaker.say("state 1")


def follow(place, trace, *options):
    return Watcher(place, SPUR, "print", "--follow", *options, trace)


def reader_command(reader):
    """Babeltrace keeps its output back until it has a buffer full."""
    if reader == "spur":
        return [SPUR, "print"]
    program = need("babeltrace2") if reader == "2.0" else os.environ.get("SPUR_BABELTRACE21")
    if not program:
        pytest.skip("set SPUR_BABELTRACE21 to a Babeltrace 2.1 command")
    return [need("stdbuf"), "-oL", program]


def start_session(daemon, *options, channel=""):
    output = daemon.home / "out"
    daemon.spur("create", "web", "--output", output, *options)
    daemon.spur("enable-channel", "-u", "main", *(channel or "--blocking-timeout=inf").split())
    daemon.spur("enable-event", "-u", "-c", "main", "test:*")
    daemon.spur("start")
    return output


def assert_same(ours, theirs):
    """Spares pytest the comparing of long texts."""
    ours, theirs = ours.splitlines(), theirs.splitlines()
    assert next(((a, b) for a, b in zip(ours, theirs) if a != b), None) is None
    assert len(ours) == len(theirs)


def assert_same_events(ours, theirs):
    """In rising time. Events of one nanosecond may come in either order."""
    def settled(text):
        return "\n".join(sorted(re.sub(r" \(\+[^)]*\)", "", text).splitlines()))

    times = [line[:20] for line in ours.splitlines()]
    assert times == sorted(times)
    assert_same(settled(ours), settled(theirs))


def request(command, payload=b""):
    return struct.pack(">QII", len(payload), command, 0) + payload


def greeting(major=2, minor=4):
    return struct.pack(">QIII", 0, major, minor, 1)


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports
