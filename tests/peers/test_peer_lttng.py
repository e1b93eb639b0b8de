"""Traces that LTTng records here and now print as they do in babeltrace2."""

import re
import shutil

import pytest

from support.lttng import lttng_daemon, lttng_session
from support.tools import BUILD, babeltrace, need, run, spur

PROGRAMS = BUILD / "tests" / "peers"
PROGRAM = PROGRAMS / "lttng_program"
EVENTS_PER_ROUND = 6
# Small packets, and room for all of them, so the number of events is known on a busy machine too.
BLOCKING = ("--blocking-timeout=inf", "--subbuf-size=16k", "--num-subbuf=256")


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    if not PROGRAM.exists():
        pytest.skip("LTTng-UST's headers were missing when the tests were built")
    with lttng_daemon(tmp_path_factory.mktemp("lttng")) as daemon_env:
        yield {**daemon_env, "LTTNG_UST_ALLOW_BLOCKING": 1, "LTTNG_UST_REGISTER_TIMEOUT": -1}


def start(lttng, *channel_options, events="peer:*", contexts=()):
    lttng("enable-channel", "--userspace", "channel", *channel_options)
    lttng("enable-event", "--userspace", "--channel=channel", events)
    if contexts:
        lttng("add-context", "--userspace", *(f"--type={name}" for name in contexts))
    lttng("start")


def same_text(*arguments):
    text = spur("print", *arguments).stdout
    assert text.splitlines() == babeltrace(*arguments).stdout.splitlines()
    return text


@pytest.fixture(scope="module")
def trace(env, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    with lttng_session(env, folder) as lttng:
        start(lttng, *BLOCKING, contexts=("vpid", "vtid", "procname", "pthread_id", "ip", "pid_ns"))
        run(PROGRAM, 500, env=env)
    return folder


@pytest.mark.parametrize("options", [
    (), ("--names=all", "--fields=all"), ("--names=none", "--clock-cycles"),
    ("--clock-date", "--clock-gmt", "--no-delta"), ("--clock-seconds",),
], ids=" ".join)
def test_every_field_kind_with_contexts(trace, options):
    assert same_text(*options, trace).count("\n") == 500 * EVENTS_PER_ROUND


def test_index_is_the_one_that_lttng_writes(trace, tmp_path):
    copy = shutil.copytree(trace, tmp_path / "copy", ignore=shutil.ignore_patterns("index"))
    spur("index", copy)

    def indexes(folder):
        return {path.name: path.read_bytes() for path in folder.rglob("*.idx")}
    assert indexes(copy) == indexes(trace) != {}


def test_per_process_buffers(env, tmp_path):
    with lttng_session(env, tmp_path) as lttng:
        start(lttng, *BLOCKING, "--buffers-pid")
        for rounds in (3, 4):
            run(PROGRAM, rounds, env=env)
    assert len(list(tmp_path.rglob("metadata"))) == 2
    assert same_text(tmp_path).count("\n") == 7 * EVENTS_PER_ROUND


@pytest.mark.parametrize("limit", [(), ("--tracefile-count=3",)], ids=["growing", "wrapping"])
def test_file_rotation(env, limit, tmp_path):
    with lttng_session(env, tmp_path) as lttng:
        start(lttng, *BLOCKING, "--tracefile-size=32k", *limit)
        run(PROGRAM, 3000, env=env)
    assert list(tmp_path.rglob("channel_*_2"))
    count = same_text(tmp_path).count("\n")
    assert 0 < count < 3000 * EVENTS_PER_ROUND if limit else count == 3000 * EVENTS_PER_ROUND


def test_session_rotation(env, tmp_path):
    with lttng_session(env, tmp_path) as lttng:
        start(lttng, *BLOCKING)
        for _ in range(2):
            run(PROGRAM, 200, env=env)
            lttng("rotate")
        run(PROGRAM, 200, env=env)
    chunks = sorted((tmp_path / "archives").iterdir())
    assert len(chunks) == 3
    assert same_text(tmp_path).count("\n") == 600 * EVENTS_PER_ROUND
    assert same_text(chunks[1]).count("\n") == 200 * EVENTS_PER_ROUND


def test_overlapping_snapshots(env, tmp_path):
    with lttng_session(env, tmp_path, "--snapshot") as lttng:
        start(lttng)
        for _ in range(2):
            run(PROGRAM, 100, env=env)
            lttng("snapshot", "record")
    _, later = sorted(tmp_path.iterdir(), key=lambda folder: folder.name[-1])
    assert same_text(later).count("\n") == 200 * EVENTS_PER_ROUND
    assert same_text(tmp_path).count("\n") == 200 * EVENTS_PER_ROUND


def test_discarded_events(env, tmp_path):
    with lttng_session(env, tmp_path) as lttng:
        # The buffers are emptied only ten times a second, so they are certain to overflow.
        start(lttng, "--subbuf-size=4k", "--num-subbuf=2", "--read-timer=100ms")
        run(PROGRAM, 2000, env=env)
    ours, theirs = spur("print", tmp_path), babeltrace(tmp_path)
    assert ours.stdout == theirs.stdout

    def losses(result):
        return sorted(re.findall(r"discarded (\d+) events? (between \S+ and \S+)", result.stderr))
    assert losses(ours) == losses(theirs) != []


def record_addresses(env, folder, program):
    """Records a copy of the program in folder/bin, which a test may then strip or move."""
    (folder / "bin").mkdir()
    copy = shutil.copy(program, folder / "bin" / "program")
    with lttng_session(env, folder / "trace") as lttng:
        start(lttng, events="peer:*,lttng_ust_*", contexts=("vpid", "ip"))
        run(copy, 1, PROGRAMS / "liblttng_plugin.so",
            env={**env, "LD_PRELOAD": "liblttng-ust-dl.so"})
    return copy


def places(folder, *options):
    """The distinct (bin, func, src) of the program's own events."""
    text = same_text("--debug-info", *options, folder / "trace")
    return set(re.findall(r' peer:.* bin = "(.*?)", func = "(.*?)", src = "(.*?)"', text))


def has_place(found, *patterns):
    return any(all(map(re.fullmatch, patterns, place)) for place in found)


IN_PROGRAM = (r"program\+0x\w+", r"emit_rounds\+0x\w+", r"lttng_program\.c:\d+")


def test_debug_info_of_a_program_and_its_plugin(env, tmp_path):
    record_addresses(env, tmp_path, PROGRAM)
    found = places(tmp_path)
    assert has_place(found, *IN_PROGRAM)
    assert has_place(found, r"liblttng_plugin\.so\+0x\w+", r"greet\+0x\w+", r"lttng_plugin\.c:\d+")
    assert has_place(places(tmp_path, "--debug-info-full-path"),
                     rf"{tmp_path}/bin/program\+0x\w+", IN_PROGRAM[1], r"/.*/" + IN_PROGRAM[2])


def test_debug_info_at_fixed_addresses(env, tmp_path):
    record_addresses(env, tmp_path, PROGRAMS / "lttng_program_fixed")
    assert has_place(places(tmp_path), r"program@0x\w+", *IN_PROGRAM[1:])


def test_debug_info_after_the_program_is_stripped_moved_or_replaced(env, tmp_path):
    program = record_addresses(env, tmp_path, PROGRAM)
    run(need("objcopy"), "--strip-debug", program)
    assert has_place(places(tmp_path), *IN_PROGRAM[:2], "")

    build_id = re.search(r"Build ID: (\w+)", run(need("readelf"), "-n", program).stdout)[1]
    by_id = tmp_path / "debug" / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    by_id.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", PROGRAM, by_id)
    assert has_place(places(tmp_path, f"--debug-info-dir={tmp_path}/debug"), *IN_PROGRAM)

    moved = tmp_path / "root" / program.relative_to("/")
    moved.parent.mkdir(parents=True)
    shutil.copy(PROGRAM, moved)
    shutil.copy(PROGRAMS / "lttng_program_fixed", program)
    assert has_place(places(tmp_path, f"--debug-info-target-prefix={tmp_path}/root/"), *IN_PROGRAM)
    assert ("", "", "") in places(tmp_path)


def test_debug_info_through_a_link(env, tmp_path):
    debug_file = tmp_path / "program.debug"
    run(need("objcopy"), "--only-keep-debug", PROGRAM, debug_file)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug_file}", PROGRAM,
        tmp_path / "linked")
    beside = record_addresses(env, tmp_path, tmp_path / "linked").parent

    for folder in (beside, beside / ".debug", tmp_path / "debug" / beside.relative_to("/")):
        folder.mkdir(parents=True, exist_ok=True)
        debug_file = debug_file.rename(folder / debug_file.name)
        assert has_place(places(tmp_path, f"--debug-info-dir={tmp_path}/debug"), *IN_PROGRAM)

    debug_file.write_bytes(debug_file.read_bytes() + b"another checksum")
    assert has_place(places(tmp_path, f"--debug-info-dir={tmp_path}/debug"), *IN_PROGRAM[:2], "")
