"""Providers, call sites and LTTng's preload helpers on the stand-in, under `spur record`."""

import os
import re
from collections import Counter

import pytest

from standin import STAND_INS, built, events, installed, numbers, record
from support.recording import start_recording
from support.tools import SANITIZE, babeltrace, run

LIBRARIES = ["liblttng-ust.so.1", "liblttng-ust-tracepoint.so.1", "liblttng-ust-common.so.1"]
preloading = pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer's runtime must be loaded first")
unloading = pytest.mark.skipif(SANITIZE == "thread", reason="LTTng's macros read without atomics")


def play(trace, *scenes, options=(), helpers=()):
    preload = " ".join(str(installed(f"liblttng-ust-{name}.so.1")) for name in helpers)
    return record(trace, "env", f"LD_PRELOAD={preload}", built("lttng_scenes"), *scenes,
                  options=options)


def exports(library):
    """With the size of each variable, which programs may have copied into themselves."""
    rows = map(str.split, run("nm", "-DS", "--defined-only", library).stdout.splitlines())
    return {(row[-1], row[-2] in "TW" or int(row[1], 16)) for row in rows
            if row[-2].isupper() and "asan" not in row[-1]}


@pytest.mark.parametrize("name", LIBRARIES)
def test_it_exports_all_that_lttng_does(name):
    assert exports(installed(name)) - exports(STAND_INS / name) == set()


@preloading
def test_it_needs_nothing_of_lttngs():
    built("lttng_fields")
    for name in LIBRARIES:
        found = re.findall(r"(\S+) => (\S+)", run("ldd", STAND_INS / name).stdout)
        assert {library for library, path in found if not path.startswith(str(STAND_INS))} == {
            "libc.so.6"}


@pytest.mark.parametrize("pattern, output", [("scene:odd", "0 0 0"), ("scene:tick", "1 1 1"),
                                             ("scene:call", "0 0 1")])
def test_what_is_off_is_not_evaluated(tmp_path, pattern, output):
    assert play(tmp_path / "t", "evaluate", options=["-e", pattern]).stdout.strip() == output


def test_nor_is_anything_once_the_recorder_is_dead(tmp_path):
    with start_recording(tmp_path / "t", built("lttng_scenes"), "outlive") as recorder:
        assert recorder.stdout.readline() == "1\n"
        recorder.kill()
        assert recorder.stdout.read() == "off\n"


@unloading
@pytest.mark.parametrize("host", ["lttng_host", "lttng_host_inlined"])
def test_providers_come_and_go(tmp_path, host):
    providers = [built(f"liblttng_provider_{n}.so") for n in (1, 2)]
    assert record(tmp_path / "a", built(host), "turns", *providers).stdout == "011101"
    assert numbers(tmp_path / "a", "plugin:call") == [1, 2, 2, 3, 5]

    calls = int(record(tmp_path / "b", built(host), "threads", *providers).stdout)
    assert sorted(numbers(tmp_path / "b", "plugin:call")) == list(range(calls))
    assert calls >= 20


@unloading
def test_a_thread_may_be_in_a_probe_while_destructors_run(tmp_path):
    record(tmp_path / "t", built("lttng_host"), "exit", built("liblttng_provider_1.so"), "")
    assert numbers(tmp_path / "t", "plugin:call") == [0]


@unloading
def test_exit_does_not_wait_for_a_thread_that_never_left_its_probe(tmp_path):
    play(tmp_path / "t", "strand")
    assert numbers(tmp_path / "t", "scene:hidden") == [7]


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer has its own malloc()")
def test_a_fork_may_come_while_a_provider_waits_for_the_allocator(tmp_path):
    record(tmp_path / "t", built("lttng_own_allocator"), built("liblttng_provider_1.so"),
           options=["-e", "plugin:*"])
    assert numbers(tmp_path / "t", "plugin:call") == [1]


def test_a_daemon_may_clear_its_environment_before_it_loads_a_provider(tmp_path):
    record(tmp_path / "t", built("lttng_host"), "daemon", built("liblttng_provider_1.so"), "")
    assert numbers(tmp_path / "t", "plugin:call") == [0]


@pytest.mark.parametrize("options, env", [
    ([], {}), ([], {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}), (["--clock", "monotonic"], {}),
    (["--context", "net_ns,pid_ns,vpid,vtid,procname,ip,cpu_id"], {})])
def test_contexts_are_the_same_by_every_way_into_a_chunk(tmp_path, options, env):
    cpu = max(os.sched_getaffinity(0))
    record(tmp_path / "t", "taskset", "-c", cpu, built("lttng_scenes"), "obey", input="0 2000\n",
           options=options, env=env)
    found = Counter(re.findall(
        r'(scene:\w+): .*vpid = (\d+), vtid = \2, procname = "lttng_scenes", ip = (0x\w+), '
        rf"cpu_id = {cpu}\b", babeltrace(tmp_path / "t").stdout))
    assert list(found.values()) == [2000, 2000]
    assert len({ip for _, _, ip in found}) == 2


def test_the_default_contexts_in_another_order(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    record(tmp_path / "t", "taskset", "-c", cpu, built("lttng_numbers"),
           options=["-e", "count:*", "--context", "ip,vpid,vtid,cpu_id,procname"])
    found = Counter(re.findall(
        rf"(count:\w+): .*ip = (0x\w+), vpid = (\d+), vtid = \3, cpu_id = {cpu}, "
        'procname = "lttng_numbers"', babeltrace(tmp_path / "t").stdout))
    assert list(found.values()) == [300] * 7


def test_signal_handlers_may_interrupt_an_event(tmp_path):
    ticks, signals = map(int, play(tmp_path / "t", "interrupt").stdout.split())
    found = re.findall(r"scene:(\w+): .*\{ n = (\d+)", babeltrace(tmp_path / "t").stdout)
    for wanted, count in (("tick", ticks), ("hidden", signals)):
        assert [int(n) for name, n in found if name == wanted] == list(range(count))


def test_a_fields_expression_may_emit_or_jump_out(tmp_path):
    assert play(tmp_path / "t", "nest").summary.lost == 0
    assert numbers(tmp_path / "t", "scene:hidden") == list(range(23))
    assert numbers(tmp_path / "t", "scene:call") == [-1] * 3


@pytest.mark.parametrize("helpers", [(), pytest.param(("fork", "fd"), marks=preloading)])
def test_a_forked_child_records_as_itself(tmp_path, helpers):
    play(tmp_path / "t", "split", helpers=helpers)
    found = re.findall(r"scene:hidden: \{ vpid = (\d+).*\{ n = (\d)",
                       babeltrace(tmp_path / "t").stdout)
    before, child, after = (pid for pid, _ in sorted(found, key=lambda pair: pair[1]))
    assert before == after != child


def test_events_that_would_spoil_the_trace_are_counted_as_lost(tmp_path):
    result = play(tmp_path / "t", "misuse")
    assert result.summary.lost == 4
    assert ("event 'scene:unsupported' is not recorded: field 'precise': Spur has no such type"
            in result.stderr)
    label = 'n = ( "minus one", "beyond" : container = 255 )'
    assert [line.split(": ", 1)[1] for line in events(tmp_path / "t")] == [
        f"{{ {label}, _narrow_length = 1, narrow = [ [0] = 0 ], _wide_length = 0, wide = [ ] }}",
        f"{{ {label}, _narrow_length = 0, narrow = [ ], _wide_length = 1, wide = [ [0] = 0 ] }}"]


def test_another_abi_gets_one_line(tmp_path):
    assert re.findall(".*ABI.*", play(tmp_path / "t", "abi").stderr) == [
        "spur: lttng_scenes: tracepoints of scene are not recorded: they were built for provider "
        "ABI 4, and Spur takes ABI 3 (LTTng-UST 2.13 to 2.15)"]
    assert numbers(tmp_path / "t", "scene:hidden") == [0, 1]  # from the sound registration alone


@preloading
def test_events_from_inside_malloc_and_mutexes(tmp_path):
    result = play(tmp_path / "t", "allocate", helpers=("libc-wrapper", "pthread-wrapper"))
    assert result.summary.lost == 0
    assert int(result.stdout) < 30  # lanes, though each thread calls free() after its destructors
    text = "\n".join(events(tmp_path / "t"))
    blocks = re.findall(r"(?:size = 12345|nmemb = 3, size = 4115), ptr = (\w+)", text)
    assert len(blocks) == 600
    assert not Counter(blocks) - Counter(re.findall(r"free: \{ ptr = (\w+)", text))
    assert Counter(re.findall(r"pthread_mutex_(\w+)", text)) == {
        "lock_req": 300, "lock_acq": 300, "unlock": 300}


@preloading
def test_its_own_calls_make_no_events(tmp_path):
    play(tmp_path / "t", "register", helpers=("libc-wrapper", "pthread-wrapper"))
    names = [line.split()[2] for line in events(tmp_path / "t")]
    assert names[names.index("scene:tick:") + 1] == "scene:tick:"


@preloading
@pytest.mark.parametrize("helper", ["cyg-profile", "cyg-profile-fast", "dl", "python-agent"])
def test_the_other_helpers(tmp_path, helper):
    script = {"dl": "ctypes.CDLL('libz.so.1')",
              "python-agent": "own.py_tracepoint(b'now', b'hello', b'log', b'f', 1, 2, 3, b't')"
              }.get(helper, "own.__cyg_profile_func_enter(0x123, 0x456)")
    wanted = {"dl": r"lttng_ust_dl:dlopen: .*libz\.so", "python-agent": 'msg = "hello"'
              }.get(helper, "func_entry: { addr = 0x123")
    record(tmp_path / "t", "env", f"LD_PRELOAD={installed(f'liblttng-ust-{helper}.so.1')}",
           "/usr/bin/python3", "-ISc", f"import ctypes; own = ctypes.CDLL(None); {script}")
    assert re.search(wanted, "\n".join(events(tmp_path / "t")))
