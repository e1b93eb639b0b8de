"""What the commands record, as babeltrace2 reads it."""

import os
import re

from driving import APP
from support.daemon import wait_until
from support.tools import babeltrace, spur as plain_spur


def span(first, end):
    return list(range(first, end))


def test_two_recordings_take_one_event_with_different_filters(spur):
    for name, expression in ("low", "n < 60"), ("odd", "n & 1"):
        spur(f"create {name} -o {name}", f"enable-event -u app:tick -f '{expression}'", "start")
    app = spur.start_app()
    app.emit(0, 50)
    spur("destroy odd")
    app.emit(50, 100)
    spur("destroy low")
    assert spur.numbers("low") == span(0, 60)
    assert spur.numbers("odd") == span(1, 50)[::2]


def test_channels_and_events_are_added_while_recording(spur):
    app = spur.start_app()
    spur("create a -o out", "enable-event -u app:tick", "start")
    app.emit(0, 10)
    spur("enable-event -u app:noise")
    app.emit(10, 20)
    spur("enable-channel -u late", "add-context -u -c late -t vuid",
         "enable-event -u -c late app:info", "disable-event -u app:tick")
    app.emit(20, 30)
    spur("disable-channel -u late")
    app.emit(30, 40)
    spur("enable-channel -u late")
    app.emit(40, 50)
    spur("destroy")
    assert spur.numbers("out") == span(0, 20)
    assert spur.numbers("out", "app:noise") == span(10, 50)
    assert spur.numbers("out", "app:info") == span(20, 30) + span(40, 50)


def test_per_user_and_per_process_traces(spur):
    spur("create a -o out", "enable-channel -u shared", "enable-channel -u own --buffers-pid",
         "enable-event -c shared app:tick", "enable-event -c own app:noise", "start")
    pids = spur.emit(0, 5), spur.emit(5, 10)
    spur("destroy")
    (shared,) = spur.folder.glob("out/ust/uid/*/64-bit")
    assert spur.numbers(shared) == span(0, 10)
    assert (shared / "metadata").read_text().count('"app:tick"') == 1
    assert len(list(spur.folder.glob("out/ust/pid/*"))) == 2
    for pid, numbers in zip(pids, (span(0, 5), span(5, 10))):
        (own,) = spur.folder.glob(f"out/ust/pid/app-{pid}-*")
        assert spur.numbers(own, "app:noise") == numbers


def test_program_that_started_before_the_daemon_and_outlives_it(alone):
    app = alone.start_app()
    app.emit(0, 10)
    for first in 10, 20:
        alone(f"create a -o out{first}", "enable-event -u app:tick", "start")
        app.emit(first, first + 10)
        alone("destroy")
        alone.daemon.stop()
        assert alone.numbers(f"out{first}") == span(first, first + 10)


def test_track_and_untrack(spur):
    one, other = spur.start_app(), spur.start_app()
    spur("create a -o out", "enable-event -u app:tick", "start")
    steps = (f"track --vpid {one.pid}", f"track --vpid {other.pid}", f"untrack --vpid {one.pid}",
             "untrack --all --vpid", "track --all --vpid", "track --vuid 54321",
             "track --vuid -a", "track --vgid 54321")
    for index, step in enumerate(steps):
        spur(step)
        one.emit(index, index + 1)
        other.emit(100 + index, 101 + index)
    spur("destroy")
    assert sorted(spur.numbers("out")) == [0, 1, 4, 6, 101, 102, 104, 106]


def test_stop_and_destroy_warn_of_discarded_events(spur):
    app = spur.start_app()
    spur("create a -o out", "enable-channel c --subbuf-size 4k --num-subbuf 2",
         "enable-event -c c app:tick", "start")
    app.emit(0, 1)
    with spur.daemon.paused():
        app.emit(1, 300000)
    warning = re.search(r"spur: warning: (\d+) events were discarded", spur.run("stop").stderr)
    assert f"Discarded events: {warning[1]}\n" in spur("status")
    assert warning[0] in spur.run("destroy").stderr
    assert len(spur.numbers("out")) + int(warning[1]) == 300000


def test_clear_and_regenerate(spur):
    spur("create a -o out", "enable-event app:tick", "start")
    spur.emit(0, 10)
    assert spur("clear") == 'Session "a" cleared\n'
    spur.emit(10, 20)
    assert spur("regenerate metadata") == spur("metadata regenerate -s a") == (
        "Metadata successfully regenerated for session a\n")
    assert spur("regenerate statedump") == "State dump successfully regenerated for session a\n"
    spur.emit(20, 30)
    spur("stop")
    assert spur.numbers("out") == span(10, 30)


def test_snapshot_prints_its_path_and_keeps_to_its_size(spur):
    spur("create a --snapshot --no-output", "enable-event app:tick", "start")
    spur.emit(0, 50000)
    spur.refusal("snapshot record")
    path = re.search("Snapshot written at: (.*)", spur("snapshot record here -n few -m 256k"))[1]
    assert path.startswith(f"{spur.folder}/here/few-")
    numbers = spur.numbers(path)
    assert 0 < len(numbers) < 50000 and numbers == span(50000 - len(numbers), 50000)


def test_destroy_prints_the_last_chunk_of_a_rotated_session(spur):
    spur("create a -o out", "enable-event app:tick", "start", "rotate --no-wait")
    spur.emit(0, 10)
    assert spur.numbers(re.search("readable at (.*)", spur("destroy"))[1]) == span(0, 10)


def test_destroy_prints_no_chunk_again(spur):
    spur("create a -o out", "enable-event app:tick", "start", "stop", "rotate")
    assert spur("destroy") == "Session a destroyed\n"


def test_destroy_leaves_no_folder_of_buffers(spur):
    spur("create a -o out --shm-path shm", "enable-event app:tick", "start")
    spur.emit(0, 10)
    spur("destroy")
    assert not list((spur.folder / "shm").iterdir())


def test_trigger_takes_a_snapshot(spur):
    spur("create a --snapshot -o out", "enable-event app:tick", "start",
         "add-trigger --condition event-rule-matches --type user --name app:warning "
         "--filter 'n == 9' --action snapshot-session a --name why --action stop-session a")
    spur.emit(0, 10)
    wait_until(lambda: not spur.json()["active"])
    (snapshot,) = spur.folder.glob("out/why-*")
    assert spur.numbers(snapshot) == span(0, 10)
    assert "times fired: 1\n" in spur("list-triggers")


def test_ctf_2(spur):
    spur("create a -o out --format ctf2", "enable-event app:tick", "start")
    spur.emit(0, 10)
    spur("destroy")
    assert next(spur.folder.glob("out/**/metadata")).read_bytes().startswith(b"\x1e")
    assert plain_spur("print", spur.folder / "out").stdout.count("app:tick") == 10


def test_cpu_id_context(spur):
    spur("create a -o out", "add-context -u -t cpu_id", "enable-event app:noise", "start")
    cpu = max(os.sched_getaffinity(0))
    spur.daemon.run(APP, 0, 1, preexec_fn=lambda: os.sched_setaffinity(0, [cpu]))
    spur("destroy")
    assert babeltrace(spur.folder / "out").stdout.endswith(f"{{ cpu_id = {cpu} }}, {{ n = 0 }}\n")
