"""Conditions, actions, rate policies and notifications."""

import os
import select
import subprocess
import time

import pytest
from driving import Emitter, on_alarm, recording, refused, subscribe, ticks_in

from support.daemon import ALREADY, FAILED, MISSING, wait_until
from support.recording import compile_program, whole
from support.tools import BUILD, SOURCE

NOTIFY = {"kind": "notify"}


def fired(control, name):
    return control.list_triggers(name=name)[0]["fired"]


def is_quiet(subscription):
    return not select.select([subscription.socket], [], [], 0)[0]


def test_the_example(daemon, control, tmp_path):
    compile_program("gcc -std=c11", SOURCE / "examples" / "watch_event.c", tmp_path / "watch",
                    f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-lspur")
    emitter = Emitter(daemon)
    watcher = daemon.popen(tmp_path / "watch", "test:al*", 2, stdout=subprocess.PIPE)
    assert watcher.stdout.readline() == "watching\n"
    emitter.emit("ticks", 1)
    emitter.emit("alarms", 2)
    assert watcher.stdout.read() == f"test:alarm in process {emitter.pid}\n" * 2
    assert watcher.wait() == 0 and control.list_triggers() == []


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "g++ -x c++ -std=c++17"])
def test_the_header_stands_alone(tmp_path, compiler):
    (tmp_path / "use.c").write_text("#include <spur/control.h>\n")
    compile_program(compiler, tmp_path / "use.c", tmp_path / "use.o", "-c", "-Wall", "-Wextra",
                    "-pedantic", "-Werror")


def test_names(control):
    assert on_alarm(control, name="trigger0") == "trigger0"
    assert on_alarm(control) == "trigger1"
    with refused(ALREADY, "already exists"):
        on_alarm(control, name="trigger1")
    control.remove_trigger(name="trigger1")
    for command in (control.remove_trigger, control.list_triggers):
        with refused(MISSING, "no trigger 'trigger1'"):
            command(name="trigger1")


@pytest.mark.parametrize("condition, actions, words", [
    (None, [{}], "needs a condition"),
    ({}, [{}], "rule is missing"),
    ({"rule": {}}, [], "1 to 32 actions"),
    ({"rule": {"filter": "("}}, [{}], "column"),
    ({"rule": {}, "bytes": 1}, [{}], "another kind"),
    ({"rule": {}}, [{"kind": "stop"}], "session needs a name"),
    ({"rule": {}}, [{"every": 2, "once_after": 2}], "one rate policy"),
    ({"rule": {}}, [{"kind": "snapshot", "session": "a", "snapshot": {"output": "x"}}], "absolute"),
    ({"kind": "buffer_usage_above", "session": "a"}, [{}], "channel needs a name"),
    ({"kind": "buffer_usage_above", "session": "a", "channel": "c", "bytes": 1, "ratio": 0.5},
     [{}], "not both"),
])
def test_a_bad_trigger_is_not_added(control, condition, actions, words):
    with refused(FAILED, words):
        control.add_trigger(condition=condition, actions=actions)
    assert control.list_triggers() == []


def test_a_match_notifies_its_subscribers_only(daemon, control):
    on_alarm(control, name="seven", filter="number == 7")
    everything, named, other = (subscribe(daemon, name) for name in (None, "seven", "other"))
    emitter = Emitter(daemon)
    before = time.monotonic_ns()
    emitter.emit("alarms", 10)
    news = named.receive()
    assert news == everything.receive()
    assert (news["trigger"], news["event"], news["pid"], news["lost"]) == (
        "seven", "test:alarm", emitter.pid, 0)
    assert before - 10**6 < news["time_ns"] < time.monotonic_ns() + 10**6
    assert fired(control, "seven") == 1 and is_quiet(other)


def test_rate_policies(daemon, control, tmp_path):
    recording(control, "a", tmp_path / "a", mode="snapshot")
    policies = {"each": {"every": 100}, "once": {"once_after": 250}, "never": {"once_after": 1001}}
    on_alarm(control, *({"kind": "snapshot", "session": "a", "snapshot": {"name": name}, **policy}
                        for name, policy in policies.items()), NOTIFY | {"once_after": 1000})
    subscription, emitter = subscribe(daemon), Emitter(daemon)
    emitter.emit("ticks", 1)
    emitter.emit("alarms", 1000)
    subscription.receive()
    names = sorted(name.split("-")[0] for name in os.listdir(tmp_path / "a"))
    assert names == ["each"] * 10 + ["once"]


def test_actions_run_in_order_and_a_failure_stops_none(daemon, control, tmp_path):
    emitter = Emitter(daemon)
    recording(control, "ring", tmp_path / "ring", mode="snapshot")
    recording(control, "plain", tmp_path / "plain")
    control.create("later", tmp_path / "later")
    steps = [("stop", "ring"), ("snapshot", "ring"), ("start", "missing"), ("rotate", "plain"),
             ("start", "later"), ("notify", None)]
    on_alarm(control, *({"kind": kind, "session": name} for kind, name in steps))
    subscription = subscribe(daemon)
    emitter.emit("ticks", 50)
    emitter.emit("alarms", 1)
    subscription.receive()
    assert [session["active"] for session in control.list_sessions()] == [False, True, True]
    assert ticks_in(tmp_path / "ring") == ticks_in(tmp_path / "plain" / "archives") == whole(50)
    assert "no recording session 'missing'" in control.list_triggers()[0]["last_error"]


def test_rotation_is_told(daemon, control, tmp_path):
    for kind in ("rotation_completed", "rotation_ongoing"):
        control.add_trigger(condition={"kind": kind, "session": "a"}, actions=[NOTIFY])
    subscription = subscribe(daemon)
    for name in "ba":
        recording(control, name, tmp_path / name)
        paths = [control.rotate(name), control.destroy(name)["rotation"]["last_path"]]
    for number, path in enumerate(paths):
        for kind, told_path in (("rotation_ongoing", None), ("rotation_completed", path)):
            news = subscription.receive()
            assert (news["kind"], news["session"], news["rotation"], news["path"]) == (
                kind, "a", number, told_path)


def test_consumed_size_fires_once_for_each_session(daemon, control, tmp_path):
    condition = {"kind": "consumed_size_above", "session": "a", "bytes": 100000}
    name = control.add_trigger(condition=condition, actions=[NOTIFY])
    subscription, emitter = subscribe(daemon), Emitter(daemon)
    for turn in (1, 2):
        recording(control, "a", tmp_path / str(turn))
        emitter.emit("ticks", 10)
        control.stop("a")
        assert fired(control, name) == turn - 1
        control.start("a")
        emitter.emit("ticks", 100000)
        control.destroy("a")
        assert subscription.receive()["bytes"] >= 100000 and fired(control, name) == turn


def test_buffer_usage_fires_on_each_crossing(daemon, control, tmp_path):
    emitter = Emitter(daemon)
    recording(control, "a", tmp_path / "a", {"name": "channel0", "subbuffer_bytes": 1 << 18})
    emitter.emit("ticks", 1)
    capacity = control.session("a")["channels"][0]["memory_bytes"]
    subscription = subscribe(daemon)
    for kind, threshold in (("above", {"ratio": 0.5}), ("below", {"bytes": capacity // 4})):
        condition = {"kind": f"buffer_usage_{kind}", "session": "a", "channel": "channel0"}
        control.add_trigger(name=kind, condition=condition | threshold, actions=[NOTIFY])
    assert subscription.receive()["trigger"] == "below"
    for _ in range(2):
        with daemon.paused():
            emitter.emit("ticks", capacity // 10)
        above, below = subscription.receive(), subscription.receive()
        assert (above["trigger"], above["channel"]) == ("above", "channel0")
        assert above["capacity_bytes"] / 2 <= above["bytes"] <= above["capacity_bytes"]
        assert below["trigger"] == "below" and below["bytes"] <= capacity // 4


def test_a_slow_subscriber_learns_exactly_what_it_lost(daemon, control):
    name = on_alarm(control)
    subscription, emitter = subscribe(daemon), Emitter(daemon)
    for batch in range(1, 21):
        emitter.emit("alarms", 1000)
        wait_until(lambda: fired(control, name) == batch * 1000)
    received = lost = 0
    while received + lost < 20000:
        received, lost = received + 1, lost + subscription.receive()["lost"]
    assert received + lost == 20000 and lost > 0


def test_a_storm_leaves_time_for_commands(daemon, control, tmp_path):
    recording(control, "a", tmp_path / "a", mode="snapshot")
    name = on_alarm(control, NOTIFY, {"kind": "stop", "session": "a"},
                    {"kind": "start", "session": "a"})
    subscribe(daemon)
    emitter = Emitter(daemon)
    emitter.begin("storm")
    wait_until(lambda: fired(control, name) > 50000)
    for _ in range(20):
        assert daemon.connect().session("a")["active"]
    control.remove_trigger(name=name)
    emitter.end()


def test_a_trigger_that_fires_itself_can_be_removed(control, tmp_path):
    recording(control, "a", tmp_path / "a")
    name = control.add_trigger(condition={"kind": "rotation_completed", "session": "a"},
                               actions=[{"kind": "rotate", "session": "a"}])
    control.rotate("a")
    wait_until(lambda: fired(control, name) > 5)
    control.remove_trigger(name=name)
    assert control.session("a")["rotation"] == control.session("a")["rotation"]
