"""The command line, and what happens to the place of the output."""

import os
import pty
import resource
import signal
import subprocess
import time

import pytest
from convert.outputs import convert, files_of, pieces_of, text_of

from support import packets
from support.tools import SPUR, run, spur


@pytest.fixture
def trace(tmp_path):
    return packets.write(tmp_path / "in", {"a": packets.ticking(4), "b": packets.ticking(4, 1)})


def refusal(trace, output, *options, **more):
    """The message of a run that fails and changes nothing."""
    before = files_of(trace.parent), sorted(trace.parent.rglob("*"))
    message = spur("convert", trace, "-o", output, *options, status=1, **more).stderr
    assert (files_of(trace.parent), sorted(trace.parent.rglob("*"))) == before
    assert message.count("\n") == 1
    return message


@pytest.mark.parametrize("options, complaint", [
    ((), "with -o"),
    (("-o", "-"), "cannot go to stdout"),
    (("-o", "x.CSV"), "spur print"),
    (("-o", "x.pftrace"), "Perfetto opens"),
    (("-o", "x.fxt.gz"), "not compressed"),
    (("-o", "x", "--format=ctf"), "takes ctf1, ctf2, fxt or json"),
    (("-o", "x", "--span=alone"), "BEGIN,END"),
    (("-o", "x", "--split=1s", "--split=1M"), "twice"),
    (("-o", "x", "--offset=in"), "TRACE=DURATION"),
    (("-o", "x", "--offset=in=5"), "TRACE=DURATION"),
    (("-o", "x", "--offset=other=5s"), "not one of the inputs"),
    (("-o", "x", "--offset=in=1s", "--offset=./in/=2s"), "twice"),
    (("-o", "x", "--begin=2", "--end=1"), "after the end"),
    *((("-o", "x", f"--split={amount}"), "takes a size")
      for amount in ("10", "10m", "0s", "-1M", "0.1ns", "1e3s", "s", "1 M B", "9999999999G")),
])
def test_wrong_usage(trace, options, complaint):
    assert complaint in spur("convert", "in", *options, status=2, cwd=trace.parent).stderr
    assert os.listdir(trace.parent) == ["in"]


@pytest.mark.parametrize("amount, count", [
    ("100ns", 4), ("0.2us", 2), (".0001 ms", 4), ("1min", 1), ("1h", 1), ("1M", 1), ("1.5 GiB", 1)])
def test_units(trace, tmp_path, amount, count):
    assert len(pieces_of(convert(trace, tmp_path / "out", "--split", amount))) == count


@pytest.mark.parametrize("name, options, start", [
    ("out", (), b"/* CTF 1.8"), ("out.v2", ("--format", "CTF2"), b"\x1e"),
    ("out.fxt", ("--format", "ctf1"), b"/* CTF 1.8"), ("out.FXT", (), b"\x10\x00\x04Fx"),
    ("out.json", (), b"{"), ("out", ("--format", "json"), b"{")])
def test_format(trace, tmp_path, name, options, start):
    output = tmp_path / name
    spur("convert", trace, "-o", output, *options)
    assert (output / "metadata" if output.is_dir() else output).read_bytes().startswith(start)


def test_summary_and_quiet(trace, tmp_path):
    result = spur("convert", trace, "-o", "out/", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("", "spur: wrote 24 events to out/ as ctf1\n")
    assert spur("convert", trace, "-o", tmp_path / "quiet", "-q").stderr == ""
    assert sorted(os.listdir(tmp_path)) == ["in", "out", "quiet"]


@pytest.mark.parametrize("name, options", [
    ("out", ()), ("out", ("--split=100ns",)), ("out.fxt", ()), ("out.json", ("--split=100ns",))])
def test_only_force_replaces(trace, tmp_path, name, options):
    output = tmp_path / name
    spur("convert", trace, "-o", output, *options)
    assert "use --force" in refusal(trace, output, *options)
    spur("convert", trace, "-o", output, "--force", "--format=ctf1", "--end=1700000000.00000001")
    assert packets.ticks_in(text_of(output)) == [10]
    assert sorted(os.listdir(tmp_path)) == ["in", name]


def test_what_is_empty_is_no_data(trace, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file.fxt").touch()
    assert "is a folder" in refusal(trace, tmp_path / "folder", "--format=fxt", "--force")
    assert text_of(convert(trace, tmp_path / "folder")) == text_of(trace)
    assert convert(trace, tmp_path / "file.fxt").stat().st_size


@pytest.mark.parametrize("name, mode", [("out", 0o750), ("out.fxt", 0o600)])
def test_replacement_is_as_private_as_the_original(trace, tmp_path, name, mode):
    convert(trace, tmp_path / name).chmod(mode)
    assert convert(trace, tmp_path / name, "--force").stat().st_mode & 0o777 == mode


def test_link_leads_to_the_new_output(trace, tmp_path):
    (tmp_path / "link").symlink_to(convert(trace, tmp_path / "old", "-e", "none"))
    convert(trace, tmp_path / "link", "--force")
    assert (tmp_path / "link").is_symlink() and text_of(tmp_path / "old") == text_of(trace)


@pytest.mark.parametrize("name", ["in", "in/", "in/../in", ".", "in/a", "in/metadata", "in/new.fxt",
                                  "link"])
def test_force_spares_the_input(trace, tmp_path, name):
    (tmp_path / "link").symlink_to(trace)
    assert "input" in refusal(trace, f"{tmp_path}/{name}", "--force")


def test_force_spares_an_input_file(trace, tmp_path):
    source = convert(trace, tmp_path / "in.fxt")
    assert "would destroy the input" in refusal(source, source, "--force")


@pytest.mark.parametrize("name", ["notes.txt", "metadata", "deep/er/.hidden", "trace/notes.txt",
                                  "trace/index/notes.txt", "report.json", "2024.json",
                                  "20241225.fxt"])
def test_force_spares_other_folders(trace, tmp_path, name):
    packets.write(tmp_path / "out" / "trace", {"a": packets.ticking(1)})
    file = tmp_path / "out" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("the only copy\n")
    assert "will not replace" in refusal(trace, tmp_path / "out", "--force")


def test_places_that_cannot_be_used(trace, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "here").mkdir()
    assert "neither a file nor a folder" in refusal(trace, tmp_path / "pipe", "--force")
    (tmp_path / "link").symlink_to("nowhere")
    assert "leads to no file" in refusal(trace, tmp_path / "link")
    assert "names a folder" in refusal(trace, f"{tmp_path}/new/", "--format=fxt")
    assert "No such file" in refusal(trace, tmp_path / "missing" / "out")
    assert "in use" in refusal(trace, ".", cwd=tmp_path / "here")
    assert "metadata of" in refusal(trace, tmp_path / "out", "--split=1K")


@pytest.mark.parametrize("name, options", [
    ("out", ()), ("out", ("-e", "*")), ("out", ("--split=1s",)), ("out.fxt", ()), ("out.json", ())])
def test_failure_to_write_keeps_the_old_output(tmp_path, name, options):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    trace = packets.write(tmp_path / "in", {"a": packets.ticking(500)})
    spur("convert", trace, "-o", tmp_path / name, "-e", "none")
    message = refusal(trace, tmp_path / name, "--force", *options, preexec_fn=limit)
    assert "File too large" in message and str(tmp_path / name) in message


def test_many_traces_with_few_descriptors(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    for i in range(100):
        uuid = f"{packets.UUID[:-3]}{i:03}"
        packets.write(tmp_path / "in" / str(i), {"a": packets.ticking(1, uuid=uuid)}, uuid=uuid)
    assert text_of(convert(tmp_path / "in", tmp_path / "out", preexec_fn=limit)).count("\n") == 300


@pytest.fixture
def held(tmp_path):
    """Starts a conversion that says more of damage than its stderr holds, and so waits there."""
    gaps = b"".join(packet + b"garbage!" for packet in packets.ticking(3000))
    trace = packets.write(tmp_path / "in", {"a": gaps})

    def start(stderr):
        process = subprocess.Popen([SPUR, "convert", trace, "-o", tmp_path / "out"], stderr=stderr)
        deadline = time.monotonic() + 60
        while not list(tmp_path.glob(".*/*/metadata")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.005)
        assert not (tmp_path / "out").exists()
        return process
    return start


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_leaves_nothing(held, tmp_path, number):
    process = held(subprocess.PIPE)
    process.send_signal(number)
    assert process.communicate()[1].endswith(b"spur: stopped; nothing was written\n")
    assert process.returncode == -number and os.listdir(tmp_path) == ["in"]


def test_output_that_appears_meanwhile_is_kept(held, tmp_path):
    process = held(subprocess.PIPE)
    (tmp_path / "out").write_text("mine")
    assert b"use --force" in process.communicate()[1] and process.returncode == 1
    assert (tmp_path / "out").read_text() == "mine"
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


def test_progress_shows_only_on_a_terminal(held, tmp_path):
    ours, theirs = pty.openpty()
    processes = [held(theirs)]
    os.close(theirs)
    processes.append(subprocess.Popen([SPUR, "convert", tmp_path / "in", "-o", tmp_path / "piped"],
                                      stderr=subprocess.PIPE))
    time.sleep(0.6)  # at least the time that a run takes before it counts as long
    shown = run("cat", stdin=ours, status=None).stdout
    os.close(ours)
    assert "spur: converting: " in shown and "%, " in shown and shown.endswith("was damaged\n")
    assert b"converting:" not in processes[1].communicate()[1]
    assert [process.wait() for process in processes] == [3, 3]
