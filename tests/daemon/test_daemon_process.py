"""Starting, ending and idling."""

import os
import re
import select
import shutil
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import pytest
from driving import Emitter, recording, ticks_in

from support.daemon import private_place, wait_until
from support.recording import whole
from support.tools import BUILD, SANITIZE, SPUR, need, run


def status_of(pid, key):
    return int(re.search(rf"^{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])


def test_detaching_holds_nothing_of_the_starters(place, tmp_path):
    reader, writer = os.pipe()
    place.spur("daemon", "--daemonize", pass_fds=[writer], cwd=tmp_path, env={"SPUR_RUNDIR": "run"})
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert pipe.read() == b""
    pid = place.pid
    assert (place.run_folder / "daemon.pid").read_text() == f"{pid}\n"
    assert os.readlink(f"/proc/{pid}/cwd") == "/" and os.getsid(pid) == pid
    emitter = Emitter(place)
    assert [program["pid"] for program in place.connect().list_programs()] == [emitter.pid]

    place.spur("daemon", "--stop")
    assert "is stopping" in (place.run_folder / "daemon.log").read_text()
    assert not {"control", "daemon.pid"} & set(os.listdir(place.run_folder))
    assert "no daemon runs" in place.spur("daemon", "--stop", status=1).stderr


def test_of_racing_starts_one_stays_and_all_return_when_it_is_ready(place):
    racers = [place.popen(SPUR, "daemon", "-d", stderr=subprocess.PIPE) for _ in range(8)]
    said = []
    for racer in racers:
        said.append(racer.communicate()[1])
        assert racer.returncode == 0 and place.answers()
    assert said.count("") == 1
    assert all(f"as process {place.pid}\n" in text for text in said if text)


def test_a_second_daemon_leaves_the_first_alone(daemon):
    assert f"as process {daemon.pid}" in daemon.spur("daemon", status=1).stderr
    assert daemon.answers() and (daemon.run_folder / "daemon.pid").read_text() == f"{daemon.pid}\n"


def test_leftovers_block_no_start_and_programs_are_found_again(daemon, tmp_path):
    emitter = Emitter(daemon)
    recording(daemon.connect(), "before", tmp_path / "before")
    daemon.kill()
    assert (daemon.run_folder / "control").exists()
    (daemon.run_folder / "daemon.pid").write_text(f"{emitter.pid}\n")
    daemon.spur("daemon", "--stop", status=1)

    daemon.start()
    recording(daemon.connect(), "after", tmp_path / "after")
    emitter.emit("ticks", 10)
    daemon.stop()
    assert ticks_in(tmp_path / "after") == whole(10)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, "emptying"])
def test_ending_finishes_every_recording(daemon, control, tmp_path, ending):
    for name in "ab":
        recording(control, name, tmp_path / name)
    Emitter(daemon).emit("ticks", 1000)
    if ending == "emptying":
        shutil.rmtree(daemon.run_folder, ignore_errors=True)
        assert daemon.process.wait(60) == 0
    else:
        daemon.stop(ending)
    for name in "ab":
        assert ticks_in(tmp_path / name) == whole(1000)
        daemon.spur("check", tmp_path / name)


def test_a_long_run_folder(tmp_path):
    with private_place(tmp_path / ("deep" * 50) / ("er" * 100)) as place:
        place.spur("daemon", "-d")
        recording(place.connect(), "a", tmp_path / "a")
        Emitter(place).emit("ticks", 3)
        place.run(BUILD / "examples" / "watch_event", "*", 0)
    assert ticks_in(tmp_path / "a") == whole(3)


@pytest.mark.parametrize("detach", [[], ["-d"]])
def test_a_failed_start_says_why(place, detach):
    place.run_folder.write_text("")
    said = place.spur("daemon", *detach, status=1).stderr
    assert said == f"spur: cannot use {place.run_folder} as the run folder: Not a directory\n"
    place.run_folder.unlink()


@pytest.mark.parametrize("words", ["--live-port 65536", "--clock sun", "now", "--stop -d", "-x"])
def test_wrong_usage(place, words):
    assert "spur daemon --help" in place.spur("daemon", *words.split(), status=2).stderr


def test_planted_links_are_not_followed(place, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    place.run_folder.mkdir()
    for name in ("daemon.pid", "daemon.log", "control", "daemon.lock"):
        (place.run_folder / name).symlink_to(precious)
    assert "daemon.lock" in place.spur("daemon", "-d", status=1).stderr
    (place.run_folder / "daemon.lock").unlink()
    place.spur("daemon", "-d")
    assert place.answers() and precious.read_text() == "kept"
    assert not (place.run_folder / "control").stat().st_mode & stat.S_IRWXO


def test_it_tells_the_service_manager_when_it_is_ready(place):
    name = f"spur-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")
        place.process = place.popen(SPUR, "daemon", env={"NOTIFY_SOCKET": f"@{name}"})
        assert select.select([manager], [], [], 60)[0] and manager.recv(99) == b"READY=1"
        assert place.answers()


def test_the_unit_names_the_installed_command(tmp_path):
    run(need("cmake"), "--install", BUILD / "src" / "daemon", "--prefix", tmp_path)
    unit = tmp_path / "lib" / "systemd" / "system" / "spur.service"
    assert f'ExecStart="{tmp_path}/bin/spur" daemon\n' in unit.read_text()


def test_an_idle_daemon_sleeps_and_is_small(daemon, control, tmp_path):
    emitter = Emitter(daemon)
    recording(control, "gone", tmp_path / "gone")
    emitter.emit("ticks", 1000000)
    control.destroy("gone")
    control.create("waiting", tmp_path / "waiting")
    control.schedule_rotation("waiting", schedule="every_us", value=1)
    control.close()

    def sleeps():
        before = status_of(daemon.pid, "voluntary_ctxt_switches")
        time.sleep(1.1)
        state = Path(f"/proc/{daemon.pid}/stat").read_text().split()[2]
        return state == "S" and status_of(daemon.pid, "voluntary_ctxt_switches") == before

    time.sleep(0.1)
    wait_until(sleeps)
    assert SANITIZE or status_of(daemon.pid, "VmRSS") < 10000
