"""The daemon's lttng-live server, with Babeltrace and Spur as its viewers."""

import contextlib
import os
import re
import socket
import struct
import sys

import pytest
from watching import (HOST, LOAD, Speaker, Watcher, assert_same_events, greeting, reader_command,
                      request, start_session)

from support.daemon import PATIENCE, private_daemon, wait_until
from support.tools import babeltrace, run, spur

READERS = ["2.0", "2.1", "spur"]


def url_of(daemon):
    return daemon.connect().session("web")["live_url"]


def server_of(daemon):
    return url_of(daemon).partition("/host/")[0]


def attach(daemon, reader):
    ending = [] if reader == "spur" else ["--params=session-not-found-action=end"]
    watcher = Watcher(daemon, *reader_command(reader), url_of(daemon), *ending)
    server = server_of(daemon)
    wait_until(lambda: watcher.process.poll() is not None
               or "1 client(s)" in spur("print", server).stdout)
    return watcher


@pytest.mark.parametrize("reader, version, buffers", [
    ("2.0", "1.8", "uid"), ("2.0", "1.8", "pid"), ("2.1", "1.8", "pid"), ("2.1", "2", "uid"),
    ("spur", "1.8", "uid"), ("spur", "2", "pid")])
def test_viewer_prints_exactly_the_recorded_events(daemon, reader, version, buffers):
    output = start_session(daemon, "--live", f"--trace-format=ctf-{version}",
                           channel=f"--blocking-timeout=inf --buffers-{buffers}")
    watcher, speaker = attach(daemon, reader), Speaker(daemon)
    speaker.say("state 1", "mark idle")
    watcher.await_text("idle")
    speaker.say("threads 3000")
    daemon.run(LOAD, "big", 10, 100000)
    daemon.run(LOAD, "crowd", 3, 100)
    speaker.say("mark again")
    watcher.await_text("again")
    speaker.say("ticks 10")
    daemon.spur("destroy")
    assert_same_events(watcher.result(), spur("print", output).stdout)
    assert watcher.err.read_text() == ""


@pytest.mark.parametrize("reader", READERS)
def test_clears_losses_and_late_state(daemon, reader):
    start_session(daemon, "--live", channel="--subbuf-size=4k --num-subbuf=2")
    speaker = Speaker(daemon)
    daemon.spur("track", "-u", "--pid", speaker.process.pid)
    latecomer = Speaker(daemon)
    latecomer.say("state 9")
    watcher = attach(daemon, reader)
    for number in (1, 2):
        speaker.say(f"state {number}", f"mark step-{number}")
        watcher.await_text(f"step-{number}")
        daemon.spur("clear")
    daemon.spur("track", "-u", "--pid", latecomer.process.pid)
    latecomer.say("mark late")
    watcher.await_text("late")
    with daemon.paused():
        speaker.say("ticks 200000")
    daemon.spur("destroy")
    text = watcher.result()
    assert re.findall(r"test:named: .* id = (\d+)", text) == ["1", "2", "9"]
    lost = sum(map(int, re.findall(r"discarded (\d+) event", watcher.err.read_text())))
    assert lost > 0 and text.count("test:tick") + lost == 200000


def test_from_now_or_from_the_start(daemon):
    output = start_session(daemon, "--live")
    speaker = Speaker(daemon)
    speaker.say("threads 30000")
    speaker.say("ticks 5")
    daemon.spur("stop")
    daemon.spur("start")
    recent = attach(daemon, "spur")
    whole = Watcher(daemon, *reader_command("spur"), "--follow", url_of(daemon))
    speaker.say("mark last")
    whole.await_text("last")
    daemon.spur("destroy")
    assert recent.result().count("\n") == 1
    assert_same_events(whole.result(), spur("print", output).stdout)


def test_listing_and_the_end_of_listening(daemon):
    start_session(daemon, "--live=250ms")
    daemon.spur("create", "plain", "--output", daemon.home / "plain")
    server = server_of(daemon)
    line = f"{server}/host/{HOST}/web (timer = 250000, 0 stream(s), 0 client(s) connected)\n"
    assert spur("print", server).stdout == line
    assert babeltrace("-i", "lttng-live", server).stdout.partition("/host/")[1:] == \
        line.partition("/host/")[1:]
    assert "no live session 'plain'" in spur(
        "print", f"{server}/host/{HOST}/plain", status=1).stderr
    daemon.spur("destroy", "web")
    assert "Connection refused" in spur("print", server, status=1).stderr


def test_a_waiting_viewer_finds_the_next_session_of_that_name(daemon):
    start_session(daemon, "--live")
    speaker, watcher = Speaker(daemon), Watcher(daemon, *reader_command("2.0"), url_of(daemon))
    for word in ("first", "second"):
        wait_until(lambda: "1 client(s)" in spur("print", server_of(daemon)).stdout)
        speaker.say(f"mark {word}")
        watcher.await_text(word)
        daemon.spur("destroy")
        start_session(daemon, "--live")


def test_ipv6(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6 loopback")
    with private_daemon(tmp_path, "--live-host", "::1") as daemon:
        start_session(daemon, "--live")
        assert url_of(daemon).startswith("net6://[::1]:")
        assert "/web " in spur("print", server_of(daemon)).stdout


def test_a_port_in_use_refuses_the_session(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, \
            private_daemon(tmp_path, "--live-port", taken.getsockname()[1]) as daemon:
        result = daemon.spur("create", "web", "--live", "--output", tmp_path / "out", status=1)
        assert "--live-port" in result.stderr and not (tmp_path / "out").exists()


def connect(daemon):
    port = int(server_of(daemon).rpartition(":")[2])
    link = daemon.cleanups.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
    return link, daemon.cleanups.enter_context(link.makefile("rb"))


def test_wrong_and_silent_viewers_harm_nobody(daemon):
    start_session(daemon, "--live")
    for nonsense in (request(2), request(99), request(1, greeting(major=3))):
        link, replies = connect(daemon)
        link.sendall(nonsense)
        with contextlib.suppress(ConnectionResetError):
            assert len(replies.read()) <= 20
    connect(daemon)[0].sendall(b"\0\0\0")
    link, replies = connect(daemon)
    link.sendall(request(1, greeting()) + request(3, struct.pack(">QQI", 1, 0, 1)) + request(8)
                 + request(3, struct.pack(">QQI", 77, 0, 1))
                 + request(5, struct.pack(">QQI", 1, 0, 2**32 - 1)))
    assert struct.unpack(">20x8I", replies.read(52)) == (6, 0, 1, 3, 0, 3, 0, 0)
    link.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            link.sendall(request(2) * 4096)

    watcher = attach(daemon, "spur")
    Speaker(daemon).say("mark served")
    watcher.await_text("served")
    daemon.spur("destroy")
    assert watcher.result().count("\n") == 1


def test_a_link_in_the_output_is_not_followed(daemon):
    output = start_session(daemon, "--live")
    Speaker(daemon).say("mark one")
    daemon.spur("stop")
    metadata = next(output.rglob("metadata"))
    metadata.rename(daemon.home / "elsewhere")
    metadata.symlink_to(daemon.home / "elsewhere")
    watcher = Watcher(daemon, *reader_command("spur"), "--follow", url_of(daemon))
    wait_until(lambda: "no metadata" in watcher.err.read_text())
    daemon.spur("destroy")
    assert watcher.result(3) == ""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
def test_other_users_see_no_session(daemon):
    start_session(daemon, "--live")
    script = f"""if True:
        import os, socket, sys
        address = ("127.0.0.1", {server_of(daemon).rpartition(":")[2]})
        os.setuid(int(sys.argv[1]))
        link = socket.socket()
        link.connect(address)
        link.sendall({request(1, greeting()) + request(2)})
        print(link.makefile("rb").read(24)[-1])"""
    assert [run(sys.executable, "-c", script, uid).stdout for uid in (0, 65534)] == ["1\n", "0\n"]
