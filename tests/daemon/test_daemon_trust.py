"""Who may command which daemon, and what each sees. The users are only numbers."""

import contextlib
import os
import select
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from driving import Emitter, on_alarm, recording, refused, subscribe, ticks_in

from support.daemon import DENIED, FAILED, MISSING, private_daemon, private_place
from support.recording import whole
from support.tools import BUILD, SPUR, need, run

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")

TRACING, OTHER_GROUP = 61000, 61001
MEMBER = {"user": 61010, "group": 61010, "extra_groups": [OTHER_GROUP, TRACING]}
PRIMARY_MEMBER = {"user": 61011, "group": TRACING, "extra_groups": []}
OUTSIDER = {"user": 61012, "group": 61012, "extra_groups": [OTHER_GROUP]}
WATCH = (BUILD / "examples" / "watch_event", "*", 0)


@contextlib.contextmanager
def being(identity):
    """For sockets, which keep these ids. A program started here would ignore SPUR_RUNDIR."""
    group, groups = os.getegid(), os.getgroups()
    os.setgroups(identity["extra_groups"])
    os.setegid(identity["group"])
    os.seteuid(identity["user"])
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def connect(daemon, identity):
    with being(identity):
        return daemon.connect()


@pytest.fixture
def commons():
    """A folder that all can write in, which pytest's own is not."""
    try:
        run(SPUR, "--version", **OUTSIDER)
    except OSError:
        pytest.skip("other users cannot run the build")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o1777)
        yield Path(folder)


@pytest.fixture
def system(commons):
    with private_daemon(commons, "--group", TRACING) as daemon:
        yield daemon


def test_roots_daemon_takes_commands_from_its_group_alone(system):
    for identity in (MEMBER, PRIMARY_MEMBER):
        system.run(*WATCH, **identity)
    assert "may not command" in system.run(*WATCH, status=1, **OUTSIDER).stderr
    assert "Permission denied" in system.spur("daemon", "--stop", status=1, **MEMBER).stderr
    (system.run_folder / "control").chmod(0o666)
    with refused(DENIED, "only from root and its tracing group"):
        connect(system, OUTSIDER)


def test_an_unknown_group_is_refused(place):
    assert "no group 'no such'" in place.spur("daemon", "-g", "no such", status=1).stderr


def test_a_users_daemon_serves_that_user_and_root(commons):
    with private_daemon(commons, **MEMBER) as daemon:
        assert daemon.run_folder.stat().st_mode & 0o777 == 0o700
        daemon.connect().create("by root")
        assert connect(daemon, MEMBER).session("by root")["uid"] == MEMBER["user"]
        run(*WATCH, env=daemon.env)

        daemon.run_folder.chmod(0o777)
        (daemon.run_folder / "control").chmod(0o666)
        with refused(DENIED, "serves only user 61010"):
            connect(daemon, OUTSIDER)
        for command in (WATCH, (SPUR, "daemon")):
            assert "belongs to user 61010" in daemon.run(*command, status=1, **OUTSIDER).stderr


def test_a_strangers_socket_is_not_trusted(commons):
    with socket.socket(socket.AF_UNIX) as listener:
        with being(OUTSIDER):
            listener.bind(str(commons / "control"))
            listener.listen()
        (commons / "control").chmod(0o666)
        for identity in (MEMBER, {}):
            said = run(*WATCH, env={"SPUR_RUNDIR": commons}, status=1, **identity).stderr
            assert "run by user 61012, so is not trusted" in said


def test_users_see_and_name_only_their_own(system):
    root, one, two = system.connect(), connect(system, MEMBER), connect(system, PRIMARY_MEMBER)
    for control in (one, two):
        control.create("same")
        on_alarm(control, name="same")
    one.create("private")
    assert [session["name"] for session in two.list_sessions()] == ["same"]
    assert [trigger["uid"] for trigger in two.list_triggers()] == [PRIMARY_MEMBER["user"]]
    for command in (two.session, two.start, two.destroy):
        with refused(MISSING, "no recording session 'private'"):
            command("private")
    with refused(DENIED, "only root"):
        two.act_for(value=MEMBER["user"])

    assert len(root.list_sessions()) == 3 and len(root.list_triggers()) == 2
    root.destroy("private")
    with refused(FAILED, "both have"):
        root.destroy("same")
    root.act_for(value=MEMBER["user"])
    root.destroy("same")
    root.remove_trigger(name="same")
    with refused(DENIED, "only user 61010"):
        root.create("planted")
    assert one.list_sessions() == one.list_triggers() == [] != two.list_sessions()


def test_a_trigger_reaches_only_its_owners_sessions_and_ears(system):
    root, one, two = system.connect(), connect(system, MEMBER), connect(system, PRIMARY_MEMBER)
    two.create("theirs")
    with being(MEMBER):
        own = subscribe(system)
    with being(PRIMARY_MEMBER):
        other = subscribe(system)
    roots = subscribe(system)
    for control in (root, one):
        on_alarm(control, {"kind": "start", "session": "theirs"}, {"kind": "notify"})
    Emitter(system).emit("alarms", 1)
    assert {roots.receive()["uid"] for _ in range(2)} == {0, MEMBER["user"]}
    assert own.receive()["uid"] == MEMBER["user"]
    assert not two.session("theirs")["active"]
    assert not select.select([own.socket, other.socket], [], [], 0)[0]


def test_files_are_made_with_the_requesters_ids(system, commons):
    for name, group in (("closed", 0), ("shared", OTHER_GROUP)):
        (commons / name).mkdir()
        os.chown(commons / name, 0, group)
        (commons / name).chmod(0o770)
    control = connect(system, MEMBER)
    with refused(FAILED, "Permission denied"):
        control.create("a", commons / "closed" / "a")
    recording(control, "a", commons / "shared" / "a")
    recording(control, "ring", commons / "shared" / "ring", mode="snapshot")
    Emitter(system, **OUTSIDER).emit("ticks", 5)
    with refused(FAILED, "Permission denied"):
        control.take_snapshot("ring", snapshot={"output": str(commons / "closed")})
    assert ticks_in(system.connect().take_snapshot("ring")) == whole(5)
    control.destroy("a")

    assert ticks_in(commons / "shared" / "a" / "ust" / "uid" / "61012") == whole(5)
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in (commons / "shared").rglob("*")}
    assert owners == {(MEMBER["user"], MEMBER["group"])} and not os.listdir(commons / "closed")


def test_a_user_with_many_connections_pushes_out_only_those(commons):
    with private_place(commons) as system:
        system.start("--group", TRACING)
        patient = connect(system, PRIMARY_MEMBER)
        for _ in range(600):
            connect(system, MEMBER)
        assert patient.list_sessions() == []


CHOOSING = """
mount -t tmpfs none /run && mount -t tmpfs none /dev/shm || exit 77
member() { setpriv --reuid 61010 --regid 61010 --groups 61000 "$@"; }
outsider() { setpriv --reuid 61012 --regid 61012 --clear-groups "$@"; }
reaches() { "$1" "$watch" '*' 0 2>&1; }
spur=$1 watch=$2
reaches member
"$spur" daemon -d -g 61000
reaches member
reaches outsider
outsider "$spur" daemon -d
reaches outsider
member "$spur" daemon -d
kill -KILL "$(cat /run/spur/daemon.pid)"
while "$watch" '*' 0 > /dev/null 2>&1; do :; done
reaches member
"""


def test_which_daemon_is_reached_without_a_run_folder(commons):
    """In namespaces of its own: the usual folders are empty, and all its processes end with it."""
    apart = [need("unshare"), "--mount", "--ipc", "--pid", "--net", "--fork", "--mount-proc"]
    need("setpriv")
    if subprocess.run([*apart, "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("namespaces are not allowed")
    result = run(*apart, "sh", "-c", CHOOSING, "sh", SPUR, WATCH[0], status=None,
                 env={"SPUR_RUNDIR": ""})
    if result.returncode == 77:
        pytest.skip("mounting is not allowed")
    assert [line.split(";")[0] for line in result.stdout.splitlines()] == [
        "no daemon runs in /dev/shm/spur-61010", "watching",
        "no daemon runs in /dev/shm/spur-61012", "watching", "watching"], result.stderr
