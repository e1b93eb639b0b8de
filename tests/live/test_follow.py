"""`spur print --follow`."""

import csv
import re
import subprocess

import pytest
from watching import (LOAD, LateStream, Speaker, assert_same, assert_same_events, follow,
                      start_session)

from support.daemon import PATIENCE
from support.tools import SPUR, spur


def record(place, *options):
    trace = place.home / "trace"
    return trace, Speaker(place, SPUR, "record", "-o", trace, *options, "--")


@pytest.mark.parametrize("options", [
    "", "-o jsonl", "-o csv", "--clock-relative -f all", "--begin=+0.000000001 --debug-info",
    "-e test:mark,test:tick --filter $ctx.vpid>0 --clock-offset=7"])
def test_events_show_while_the_program_waits_and_add_up_to_plain_print(place, options):
    trace, speaker = record(place)
    speaker.say("state 1", "ticks 5", "mark early")
    watcher = follow(place, trace, *options.split())
    watcher.await_text("early")
    for word in ("one", "two"):
        speaker.say("ticks 3000", f"mark word-{word}")
        watcher.await_text(f"word-{word}")
    speaker.say("ticks 5")
    speaker.end()
    ours, plain = watcher.result(), spur("print", *options.split(), trace).stdout
    if "csv" in options:
        assert tables_of(ours) == tables_of(plain)
    else:
        assert_same(ours, plain)
    assert watcher.err.read_text() == ""


def tables_of(text):
    rows = []
    for row in csv.reader(text.splitlines()):
        if row[0] == "time_ns":
            titles = row
        else:
            rows.append({title: cell for title, cell in zip(titles, row, strict=True) if cell})
    return rows


def test_busy_threads_come_in_order(place):
    trace, speaker = record(place, "--on-full", "block")
    speaker.say("threads 60000")
    watcher = follow(place, trace)
    speaker.say("threads 20000", "threads 20000")
    speaker.end()
    assert watcher.result().count("\n") == 400000
    assert_same_events(watcher.result(), spur("print", trace).stdout)


def test_losses_are_reported_once_and_whole(daemon):
    output = start_session(daemon, channel="--subbuf-size=4k --num-subbuf=2")
    speaker, watcher = Speaker(daemon), follow(daemon, output)
    for number in range(3):
        speaker.say(f"mark round-{number}")
        watcher.await_text(f"round-{number}")
        with daemon.paused():
            speaker.say("ticks 200000")
        daemon.spur("stop")
        daemon.spur("start")
    daemon.spur("destroy")
    plain = spur("print", output)
    assert_same(watcher.result(), plain.stdout)
    assert "discarded" in plain.stderr
    assert sorted(watcher.err.read_text().splitlines()) == sorted(plain.stderr.splitlines())


@pytest.mark.parametrize("channel", ["--buffers-uid", "--buffers-pid", "--tracefile-size=4k"])
def test_rotation_clear_and_new_programs(daemon, channel):
    output = start_session(daemon, channel=f"--blocking-timeout=inf {channel}")
    speaker = Speaker(daemon)
    speaker.say("state 1", "ticks 500")
    daemon.spur("rotate")
    watcher = follow(daemon, output)
    for number, command in enumerate(("rotate", "clear", "rotate"), 2):
        daemon.run(LOAD, "big", 10)
        speaker.say(f"state {number}", "ticks 500", f"mark step-{number}")
        watcher.await_text(f"step-{number}")
        daemon.spur(command)
    speaker.say("ticks 500")
    daemon.spur("destroy")
    text = watcher.result()
    assert re.findall(r"test:named: .* id = (\d+)", text) == ["1", "2", "3", "4"]
    assert re.findall(r'"speaker".* number = (\d+)', text) == [str(n) for n in range(2500)]
    assert text.count("test:big") == 3
    assert watcher.err.read_text() == ""


def test_process_that_is_idle_after_a_rotation(daemon):
    output = start_session(daemon, channel="--buffers-pid")
    idle, busy, watcher = Speaker(daemon), Speaker(daemon), follow(daemon, output)
    idle.say("mark before")
    watcher.await_text("before")
    daemon.spur("rotate")
    for number in range(4):
        daemon.run(LOAD, "threads", 1, 1)
        busy.say(f"mark step-{number}")
        watcher.await_text(f"step-{number}")
    idle.say("mark after")
    watcher.await_text("after")


def test_what_is_there_shows_although_no_program_runs(daemon):
    output = start_session(daemon)
    for count in (1, 10):
        daemon.run(LOAD, "threads", 1, count)
        daemon.spur("stop")
        daemon.spur("start")
    follow(daemon, output).await_text("number = 9,")


def test_file_names_that_are_used_again(daemon):
    output = start_session(
        daemon, channel="--blocking-timeout=inf --tracefile-size=4k --tracefile-count=3")
    speaker, watcher = Speaker(daemon), follow(daemon, output)
    for number in range(12):
        speaker.say("ticks 150", f"mark step-{number}.")
        watcher.await_text(f"step-{number}.")
    daemon.spur("destroy")
    assert re.findall(r" number = (\d+)", watcher.result()) == [str(n) for n in range(1800)]


def test_late_events_are_printed_late_with_their_own_time(daemon):
    output = start_session(daemon)
    speaker, watcher = Speaker(daemon), follow(daemon, output / "ust")
    speaker.say("ticks 3")
    watcher.await_text("number = 2,")
    late = LateStream(output)
    speaker.say("mark later")
    watcher.await_text("later")
    late.arrive(speaker)
    watcher.await_text("test:named")
    daemon.spur("destroy")
    lines = [re.sub(r"\(.*\)", "", line) for line in watcher.result().splitlines()]
    assert len(lines) == 8 and lines[:3] == lines[4:7]
    assert watcher.result().count("(+?.") == 2


def test_death_of_the_recorder(daemon):
    output = start_session(daemon)
    speaker, watcher = Speaker(daemon), follow(daemon, output)
    speaker.say("mark alive")
    watcher.await_text("alive")
    speaker.say("ticks 300000")
    daemon.kill()
    plain = spur("print", output).stdout
    for one in (watcher, follow(daemon, output)):
        assert_same(one.result(3), plain)
        assert "the recorder died" in one.err.read_text()


def test_finished_trace_is_printed_plainly(place):
    trace, speaker = record(place)
    speaker.say("ticks 9")
    speaker.end()
    assert spur("print", "--follow", trace).stdout == spur("print", trace).stdout != ""
    assert "nowhere" in spur("print", "--follow", trace / "nowhere", status=1).stderr


def test_it_ends_before_the_recording_at_the_end_time_or_when_nobody_reads(place):
    trace, speaker = record(place)
    speaker.say("mark only")
    assert follow(place, trace, "--end=+0").result().count("\n") == 1
    process = place.popen(SPUR, "print", "--follow", trace, stdout=subprocess.PIPE)
    assert "only" in process.stdout.readline()
    process.stdout.close()
    assert process.wait(PATIENCE) == 0


def test_refusals(place):
    trace, speaker = record(place)
    speaker.say("mark only")
    follow(place, trace, "--end=+0").result()
    assert "read alone" in spur("print", "--follow", trace, trace, status=2).stderr
    assert "finished" in spur("print", "--follow", "--stream-intersection", trace, status=2).stderr
    stream = next(trace.glob("*_0"))
    assert "part of a trace" in spur("print", "--follow", "-w", stream, trace, status=1).stderr
