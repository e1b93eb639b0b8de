"""Several recordings and channels, and what each is told to take."""

import os
import re
import time
from pathlib import Path

import pytest

from rig import HOUR_NS, await_true, events, names
from support.recording import Source, babeltrace_counts, tally, whole
from support.tools import SANITIZE, babeltrace

CONTEXTS = ["vpid", "vtid", "procname", "pthread_id", "ip", "cpu_id", "cgroup_ns", "ipc_ns",
            "mnt_ns", "net_ns", "pid_ns", "user_ns", "uts_ns", "vuid", "veuid", "vsuid", "vgid",
            "vegid", "vsgid"]


def test_recordings_take_one_event_with_different_filters(rig):
    engine, subject = rig.engine(), rig.subject()
    long_filter = " || ".join(f"number == {n}" for n in range(500, 700))
    everything = engine.record("test:*", ("*:tick", "number < 5"))
    either = engine.record(("*", "number < 100"), ("test:tick", "number >= 50 && number < 200"))
    many = engine.record(("*", long_filter))
    subject("ticks", 0, 0, 1000)
    assert tally(everything.finish()) == (0, {0: whole(1000)})
    assert tally(either.finish()) == (0, {0: whole(200)})
    assert tally(many.finish()) == (0, {0: Source(200, 500, 699, 0)})


def test_each_change_holds_from_the_next_event(rig):
    subject, recording = rig.subject(), rig.engine().record("test:mark")
    steps = [lambda: recording.rules("*:tick"), lambda: recording("stop"),
             lambda: recording("start"), lambda: recording.rules(),
             lambda: recording.channel("test:tick")]
    for number, step in enumerate(steps):
        step()
        subject("ticks", number, 0, 10)
        subject("mark", "never")
    assert [text[11] for text in events(recording.finish(), "*")] == sorted("024" * 10)
    assert babeltrace_counts(recording.path) == (30, 0)


def test_a_bad_filter_leaves_the_rules_as_they_were(rig):
    subject, recording = rig.subject(), rig.engine().record()
    with pytest.raises(AssertionError, match="column"):
        recording.rules(("*", "number = 1"))
    assert subject("enabled") == "1"


def test_a_thread_keeps_its_order_across_channels(rig):
    subject, recording = rig.subject(), rig.engine().record("test:tick")
    recording.channel("test:mark", contexts=["vtid"])
    for number in range(50):
        subject("ticks", 0, number, 1)
        subject("mark", number)
    found = re.findall(r'(?:number = |text = ")(\d+)', babeltrace(recording.finish()).stdout)
    assert found == [str(number // 2) for number in range(100)]


def test_contexts_of_live_and_replayed_events(rig):
    subject = rig.subject(1)
    thread = subject.start("thread")
    thread("title", "worker")
    thread("name", 1, "replayed")
    recording = rig.engine().record("test:*", contexts=CONTEXTS)
    thread("ticks", 0, 0, 10_000)
    with pytest.raises(AssertionError, match="other context fields"):
        recording("contexts", 0, "vpid")

    expected = {"vpid": subject.pid, "vtid": thread.pid, "procname": '"worker"'}
    for name in CONTEXTS[6:]:
        expected[name] = (os.stat(f"/proc/self/ns/{name[:-3]}").st_ino if name.endswith("_ns")
                          else os.getuid() if name.endswith("uid") else os.getgid())
    code = [[int(end, 16) for end in line.split()[0].split("-")]
            for line in subject.mappings() if "r-xp" in line and line.endswith("subject")]
    lines = babeltrace(recording.finish()).stdout.splitlines()
    assert len(lines) == 10_001 and tally(recording.path) == (0, {0: whole(10_000)})
    contexts = [dict(re.findall(r"(\w+) = ([^, ]+)", line.split("{")[2]))
                for line in lines[:3] + lines[-1:]]
    for context in contexts:
        assert list(context) == CONTEXTS
        assert {name: context[name] for name in expected} == {
            name: str(value) for name, value in expected.items()}
        assert any(low <= int(context["ip"], 16) < high for low, high in code)
        assert int(context["cpu_id"]) in os.sched_getaffinity(0)
    assert len({context["pthread_id"] for context in contexts}) == 1


@pytest.mark.parametrize("expression, chosen", [
    ("id == 2", [2]), ("points[0].x == -5", [1]), ('points[1].label == "b*"', [1]),
    ("_points_length == 1", [2]), ("shape.kind == 1", [2]), ("shape.value > 2.4", [1]),
    ('shape.value.corner.label == "d"', [2]), ('title == "one"', [1]), ("points[2].x", []),
    ('$ctx.procname == "subject" && $ctx.vpid == $ctx.vtid', [1, 2]), ("!$ctx.ipc_ns", []),
])
def test_filters_mean_the_same_for_replayed_state(rig, expression, chosen):
    subject = rig.subject()
    subject("draw")
    recording = rig.engine().record(("test:drawn", expression))
    subject("draw")
    found = [int(re.search(r"id = (\d)", text)[1]) for text in events(recording.finish(), "*")]
    assert found == chosen * 2


def test_state_comes_with_a_start_a_new_rule_and_a_dump(rig):
    subject, recording = rig.subject(), rig.engine().record("test:tick")
    subject("name", 1, "thing")
    recording.rules("test:*")
    recording.rules("*")
    recording("dump")
    recording("stop")
    recording("start")
    assert names(recording.finish()) == [(subject.pid, 1, "thing")] * 3


def test_a_trace_describes_only_its_own_processes(rig):
    engine = rig.engine()
    apart, together = engine.record(per_process=True), engine.record()
    for name in ("test:first", "test:second"):
        subject = rig.subject()
        subject("define", name, 1)
        subject("ticks", 0, 0, 1)
    texts = [path.read_text() for path in apart.finish().glob("**/metadata")]
    assert sorted(("test:first" in text, "test:second" in text) for text in texts) == [
        (False, True), (True, False)]
    [text] = [path.read_text() for path in together.finish().glob("**/metadata")]
    assert text.count('"test:tick"') == 1


def test_each_channel_has_its_own_policy_and_exact_losses(rig):
    engine, subject = rig.engine(), rig.subject()
    recording = engine.record("*:tick", memory=0, blocking_ns=0)
    recording.channel("*:tick", memory=0, blocking_ns=50_000_000)
    recording.channel("*:tick", memory=16 << 20, blocking_ns=0)
    subject("ticks", 0, 0, 1)
    engine.pause()
    began = time.monotonic()
    subject("ticks", 0, 1, 99_999)
    assert time.monotonic() - began >= 0.05
    engine.resume()
    recording("flush")
    totals = [recording.totals(channel) for channel in range(3)]
    assert [sum(pair) for pair in totals] == [100_000] * 3
    assert [lost > 0 for _, lost in totals] == [True, True, False]
    used, capacity = map(int, recording("usage", 0).split())
    assert used > capacity * 0.8 and recording("usage", 0).split()[0] == "0"
    assert babeltrace_counts(recording.finish()) == tuple(map(sum, zip(*totals)))


def test_flushes_under_load_lose_and_repeat_nothing(rig):
    engine, subject = rig.engine(), rig.subject()
    recording = engine.record(memory=1 << 20)
    subject("run")
    for turn in range(100):
        other = engine.record(("*", f"number == {turn}")) if turn % 10 == 0 else None
        recording("flush")
        if other:
            other.finish()
    counts = map(int, subject("halt").split())
    assert tally(recording.finish()) == (0, {n: whole(count) for n, count in enumerate(counts)
                                             if count})


def test_a_follower_is_served_without_a_flush_period(rig):
    subject, recording = rig.subject(), rig.engine().record(flush_ns=HOUR_NS)
    subject("ticks", 0, 0, 5)
    for count in (10, 15):
        recording("follow", recording.path)
        subject("ticks", 0, count - 5, 5)
        emitted_ns = time.monotonic_ns()
        await_true(lambda: int(recording("follow", recording.path)) > emitted_ns)
        assert recording.totals() == (count, 0)


def test_watches_hear_of_matches_only(rig):
    engine, subject = rig.engine(), rig.subject()
    subject("name", 7, "before the watch")
    engine("watch", "test:*", "id == 7")
    began_ns = time.monotonic_ns()
    subject("name", 5, "thing", 4)
    name, pid, ns = await_true(lambda: engine("heard")).split()
    assert (name, int(pid)) == ("test:named", subject.pid)
    assert began_ns - 10**5 < int(ns) < time.monotonic_ns()

    engine("watch", "test:tick", "")
    subject("ticks", 0, 0, 3000)
    heard = []
    await_true(lambda: heard.extend(engine("heard").split()[::3]) or len(heard) >= 3000)
    assert heard == ["test:tick"] * 3000
    engine("watch")
    assert subject("enabled") == "0"


def test_a_program_can_be_in_64_channels(rig):
    engine, subject = rig.engine(), rig.subject()
    recordings = [engine.record(memory=0) for _ in range(65)]
    subject("ticks", 0, 0, 10)
    for recording in recordings:
        recording("flush")
    assert [recording.totals()[0] for recording in recordings] == [10] * 64 + [0]
    assert "in 64 channels already" in engine("heard")


def test_many_recordings_leave_nothing_behind(rig):
    engine, subject = rig.engine(), rig.subject(1)
    idle = subject.start("thread")

    def footprint():
        daemon = Path(f"/proc/{engine.process.pid}")
        return (len(subject.mappings()), len(list((daemon / "fd").iterdir())),
                (daemon / "maps").read_text().count("spur-"))

    footprints = []
    for turn in range(200 if SANITIZE else 1000):
        recording = engine.record(("*", f"number != {turn + 1}"), memory=0, overwrites=True)
        for thread in [subject] if turn else [idle, subject]:
            thread("ticks", 0, 0, 1)
        recording.finish()
        if turn % 50 == 9:
            footprints.append(footprint())
    assert all(abs(now - first) < 8 for later in footprints
               for now, first in zip(later, footprints[0]))


def test_a_quiet_process_gives_its_pages_back(rig):
    def shared_kilobytes():
        status = Path(f"/proc/{subject.pid}/status").read_text()
        return int(re.search(r"RssShmem:\s+(\d+)", status)[1])

    subject, engine = rig.subject(), rig.engine()
    recording = engine.record(memory=32 << 20)
    subject("ticks", 0, 0, 1)
    engine.pause()
    subject("ticks", 0, 1, 199_999)
    assert shared_kilobytes() > 3000
    engine.resume()
    await_true(lambda: shared_kilobytes() < 200)
    subject("ticks", 0, 200_000, 2_000_000)
    assert tally(recording.finish()) == (0, {0: whole(2_200_000)})


def test_each_comparison_with_a_constant(rig):
    subject, engine = rig.subject(), rig.engine()
    chosen = {"< 2": [0, 1], "<= 2": [0, 1, 2], "> 2": [3, 4], ">= 2": [2, 3, 4], "== 2": [2],
              "!= 2": [0, 1, 3, 4], "& 2": [2, 3], "> 0xffffffffffffffff": [0, 1, 2, 3, 4]}
    recordings = {test: engine.record(("*:named", f"id {test}")) for test in chosen}
    subject("name", 0, "thing", 5)
    assert {test: [number for _, number, _ in names(recording.finish())]
            for test, recording in recordings.items()} == chosen
