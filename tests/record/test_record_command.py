"""`spur record` as a command: statuses, signals, folders, usage, and a disk that fills."""

import os
import pty
import re
import resource
import signal
import subprocess
import sys
import time

import pytest

from support.recording import (PROGRAMS, babeltrace_counts, record, start_recording, summary_of,
                               tally, whole)
from support.tools import SPUR, need, run, spur


@pytest.mark.parametrize("script, status", [
    ("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -signal.SIGTERM)])
def test_it_exits_as_the_program_did(tmp_path, script, status):
    record(tmp_path, "/bin/sh", "-c", script, status=status)


def test_the_program_keeps_its_streams_and_options(tmp_path):
    result = spur("record", "-o", tmp_path, "sed", "-e", "s/in/out/", input="in\n")
    assert result.stdout == "out\n"


def test_closed_standard_streams_do_not_spoil_the_trace(tmp_path):
    run("sh", "-c", '"$0" record -o "$1" "$2" threads 1 10 <&- >&- 2>&-', SPUR, tmp_path,
        PROGRAMS / "load")
    assert tally(tmp_path) == (0, {0: whole(10)})


def test_the_program_inherits_signal_settings_and_limits(tmp_path):
    def set_up():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))

    def show(runner, *before):
        blocked, ignored, limits = runner(
            *before, "/bin/grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status",
            "/proc/self/limits", preexec_fn=set_up).stdout.splitlines()
        # libc keeps signals 32 and 33 to itself.
        return blocked, int(ignored.split()[1], 16) & ~(3 << 31), limits

    assert show(record, tmp_path) == show(run)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_forwarded(tmp_path, number):
    def undo_nohup():
        signal.signal(number, signal.SIG_DFL)

    with start_recording(tmp_path, "load", "paused", 100, 0, preexec_fn=undo_nohup) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(number)
        assert recorder.wait() == -number
        assert summary_of(recorder.stderr.read()).recorded == 101
    assert tally(tmp_path) == (0, {0: whole(100)})


COUNT_SIGINT = ("import signal\n"
                "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])\n"
                "print('ready', flush=True)\n"
                "signal.sigwait([signal.SIGINT])\n"
                "raise SystemExit(9 if signal.sigtimedwait([signal.SIGINT], 0.3) else 5)\n")


def test_a_signal_to_the_group_reaches_the_program_once(tmp_path):
    with start_recording(tmp_path, sys.executable, "-c", COUNT_SIGINT,
                         start_new_session=True) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(signal.SIGSTOP)
        os.killpg(recorder.pid, signal.SIGINT)
        time.sleep(0.05)
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait() == 5


def test_ctrl_c_reaches_the_program_once(tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(SPUR, [SPUR, "record", "-o", tmp_path, sys.executable, "-c", COUNT_SIGINT])
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 5
    os.close(terminal)


def test_an_existing_trace_is_never_overwritten(tmp_path):
    record(tmp_path / "trace", "choices")
    before = spur("print", tmp_path / "trace").stdout
    result = spur("record", "-o", tmp_path / "trace", "touch", tmp_path / "ran", status=1)
    assert "is not empty" in result.stderr and not (tmp_path / "ran").exists()
    assert spur("print", tmp_path / "trace").stdout == before


def test_folders_are_made_and_named(tmp_path):
    assert record(f"{tmp_path}/a/b/c/", "choices").summary.path == f"{tmp_path}/a/b/c"
    names = {summary_of(spur("record", "true", cwd=tmp_path).stderr).path for _ in range(3)}
    assert len(names) == 3
    assert all(re.fullmatch(r"spur-trace-\d{8}-\d{6}(-\d)?", name) for name in names)


def test_a_file_in_the_way(tmp_path):
    (tmp_path / "file").write_text("kept")
    for output in (tmp_path / "file", tmp_path / "file" / "below"):
        assert "Not a directory" in spur("record", "-o", output, "true", status=1).stderr
    assert (tmp_path / "file").read_text() == "kept"


@pytest.mark.parametrize("program, status", [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_program_that_cannot_run_leaves_nothing(tmp_path, program, status):
    result = spur("record", program, cwd=tmp_path, status=status)
    assert result.stderr.startswith(f"spur: cannot run '{program}': ")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("arguments, complaint", [
    ([], "name a program"),
    (["--memory", "lots", "true"], "--memory takes a size"),
    (["--memory", "-1M", "true"], "--memory takes a size"),
    (["--memory", "99G", "true"], "up to 32G"),
    (["--on-full", "wait", "true"], "block, drop or overwrite"),
    (["--format", "fxt", "true"], "ctf1 or ctf2"),
    (["--loglevel", "15", "true"], "0 to 14"),
    (["--clock", "tsc", "true"], "counter or monotonic"),
    (["--filter", "a = 1", "true"], "column 3: write '=='"),
    (["--filter", "a", "--filter", "b", "true"], "given twice"),
    (["-e", "", "true"], "a pattern"),
    (["--colour", "true"], "unknown option '--colour'"),
    (["-o"], "needs a value"),
])
def test_wrong_usage(tmp_path, arguments, complaint):
    result = spur("record", *arguments, cwd=tmp_path, status=2)
    assert complaint in result.stderr and result.stderr.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("size", ["1048576", "1024k", "1M", "1MB", "1 MiB", "0.0009765625G"])
def test_sizes_as_people_type_them(tmp_path, size):
    result = record(tmp_path, "load", "big", 900_000, options=["--memory", size])
    assert "larger than the 238080 bytes" in result.stderr


def test_too_little_memory_is_said_and_survived(tmp_path):
    result = record(tmp_path, "load", "threads", 2, 50_000, options=["--memory", "1K"])
    assert "--memory is too little" in result.stderr
    assert tally(tmp_path) == (0, {0: whole(50_000), 1: whole(50_000)})


def check_filled_up(trace, stderr, cause):
    summary = summary_of(stderr)
    assert re.search(f"cannot write '.*': {cause}; the program runs on", stderr)
    assert summary.recorded > 0 and summary.lost > 0
    assert summary.recorded + summary.lost == 1_000_000
    assert babeltrace_counts(trace) == (summary.recorded, summary.lost)


def test_a_limit_on_file_size(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    result = record(tmp_path, "load", "threads", 1, 1_000_000, preexec_fn=limit)
    check_filled_up(tmp_path, result.stderr, "File too large")


def in_small_disk(tmp_path, size, script):
    unshare = [need("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    (tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size={size} none disk"
    if subprocess.run([*unshare, mount], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("cannot mount a small file system here")
    return run(*unshare, f"{mount} && {script}", cwd=tmp_path)


def test_a_full_disk(tmp_path):
    result = in_small_disk(
        tmp_path, "2M",
        f"{SPUR} record -o disk/trace {PROGRAMS}/load threads 2 500000 && cp -r disk/trace .")
    check_filled_up(tmp_path / "trace", result.stderr, "No space left on device")


def test_a_disk_that_is_full_from_the_start(tmp_path):
    result = in_small_disk(
        tmp_path, "4K",
        f"echo > disk/filler && {SPUR} record -o disk/trace {PROGRAMS}/guest laziness && ls disk")
    assert "No space left on device; the program runs on" in result.stderr
    assert result.stdout == "3\nfiller\n"
    assert "nothing could be written" in result.stderr
