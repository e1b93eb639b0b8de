"""The very same scripts and session files, with the real LTTng and with Spur."""

import re
import shlex
import uuid

import pytest

from driving import APP, HERE, LTTNG_APP, settings_of
from support.lttng import lttng_daemon
from support.tools import SPUR, babeltrace, need, run

# The events in each trace that a script names.
SCRIPTS = {"plain": [2400], "filters": [72], "contexts": [40], "snapshot": [400, 600, 40],
           "rotation": [300, 150, 30, 480]}


@pytest.fixture(scope="module")
def lttng_env(tmp_path_factory):
    if not LTTNG_APP.exists():
        pytest.skip("LTTng-UST's headers were missing when the tests were built")
    with lttng_daemon(tmp_path_factory.mktemp("lttng")) as env:
        yield {**env, "LTTNG_UST_REGISTER_TIMEOUT": -1}


@pytest.fixture
def name(lttng_env):
    """Of a session that does not outlast the test, as root's daemon may be the machine's."""
    name = f"spur-test-{uuid.uuid4()}"
    yield name
    run("lttng", "destroy", name, env=lttng_env, status=None)


def events(trace, pids):
    """Names, event contexts and payloads. Ids and addresses become words."""
    text = babeltrace("--no-delta", trace).stdout
    text = re.sub(r"^\[.*?\] \S+ (\S+) \{ (?:cpu_id|vpid) = .*? \}, ", r"\1 ", text, flags=re.M)
    text = re.sub(r"\b(v[pt]id) = (\d+)", lambda m: f"{m[1]} = program {pids.index(m[2])}", text)
    return re.sub(r"\b(ip|pthread_id) = (0x)?[1-9A-F]\w{5,}", r"\1 = address", text).splitlines()


def traces_of(script, folder, env):
    folder.mkdir()
    output = run("sh", "-eu", HERE / "scripts" / f"{script}.sh", cwd=folder, env=env).stdout
    pids = re.findall(r"^\d+$", output, re.M)
    return [events(folder / path, pids) for path in re.findall(r"^read (.*)", output, re.M)]


@pytest.mark.parametrize("script", SCRIPTS)
def test_script_gives_the_same_events(script, name, lttng_env, alone):
    theirs = traces_of(script, alone.folder / "lttng", {
        **lttng_env, "TRACER": need("lttng"), "APP": LTTNG_APP, "NAME": name})
    assert [len(trace) for trace in theirs] == SCRIPTS[script]
    assert theirs == traces_of(script, alone.folder / "spur", {
        **alone.daemon.env, "TRACER": SPUR, "APP": APP, "NAME": name})


CHANNEL = """enable-channel -u main --subbuf-size 64k --num-subbuf 8 --switch-timer 5000"""
SETUPS = {
    "normal": [
        "create {name} -o {folder}/out", f"{CHANNEL} --blocking-timeout inf --buffers-pid",
        "enable-channel -u small --subbuf-size 4k --overwrite -C 1M -W 2 --buffers-pid",
        "add-context -u -c main -t vpid -t ip -t pthread_id",
        """enable-event -u -c main 'app:*' -x app:noise,app:info -f 'n < 3 && word != "<&>"'""",
        "enable-event -u -c main app:info --loglevel-only INFO",
        "enable-event -u -c main app:warning --loglevel ERR", "disable-event -u -c main app:info",
        "track -u --vuid root,5 --vpid 7", "untrack -u --all --vgid"],
    "rotating": ["create {name} -o {folder}/out", CHANNEL, "enable-rotation --timer 1h --size 1G"],
    "snapshot": [
        "create {name} --snapshot --no-output", CHANNEL, "enable-event -u -c main -a",
        "snapshot add-output -n last -m 10M file://{folder}/ring", "start"],
}


@pytest.mark.parametrize("setup", SETUPS)
def test_session_files_pass_both_ways(setup, name, lttng_env, spur):
    def lttng(line):
        run("lttng", *shlex.split(line), env=lttng_env)

    for line in SETUPS[setup]:
        for tool in lttng, spur:
            tool(line.format(name=name, folder=spur.folder))
    expected = settings_of(spur.json())
    spur("save -o ours", "destroy")

    for folder in "theirs", "ours-through-theirs":
        lttng(f"save {name} -o {spur.folder}/{folder}")
        spur(f"load {name} -i {folder}")
        assert settings_of(spur.json()) == expected
        spur("destroy")
        lttng(f"destroy {name}")
        lttng(f"load -i {spur.folder}/ours/{name}.lttng")
