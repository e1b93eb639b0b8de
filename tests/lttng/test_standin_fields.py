"""One binary, recorded by LTTng and by Spur, reads the same."""

import re

import pytest

from standin import HERE, built, events, record
from support.daemon import private_daemon
from support.lttng import lttng_daemon, lttng_session
from support.recording import compile_program
from support.tools import babeltrace, babeltrace21, run, spur

NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}  # for LTTng's own libraries

# Each with the event that it is for, and the values of n that pass.
FILTERS = [
    ("numbers", "i8 == -3 || u8 == 251", [1, 3]),
    ("numbers", "i64 < -9223372036854775806 && u16 > 0", [0, 1]),
    ("numbers", "port == 82 || below == -4 || address == 0x7f000001", [1, 2, 4]),
    ("numbers", "single > 0.3 && real > -3.5e100", [2, 3]),
    ("texts", 'text == "(null)" || text == "01*"', [1, 4]),
    ("texts", 'four == "cdef" || some == "ab" || few == "abcd"', [1, 2, 3]),
    ("lists", "plain[1] == -2 || _by32_length == 3", [0, 3]),
    ("lists", "swapped[0] == 0x04030201", [2]),
    ("lists", "by8[2] > 0", [3, 4]),
    ("enums", "narrow == 20 || huge == -4", [1, 4]),
    ("enums", "colour >= 2 && sign < 1", [2, 3]),
    ("unstored", "secret == -1 || share == 2.0 || shade == 0", [0, 1, 4]),
    ("unstored", 'word == "odd" && pair[0] == -2', [1]),
    ("unstored", 'tag == "cd" || start == "abc" || run[3] < 0', [2, 3, 4]),
    ("unstored", '$ctx.procname == "lttng_f*" && $ctx.vtid == $ctx.vpid && n < 2', [0, 1]),
]


@pytest.fixture(scope="module")
def with_lttng(tmp_path_factory):
    with lttng_daemon(tmp_path_factory.mktemp("home")) as env:
        def record_with_lttng(*command):
            trace = tmp_path_factory.mktemp("lttng")
            with lttng_session(env, trace) as lttng:
                # Under qemu-user, `lttng destroy` hangs once a program has filled a sub-buffer.
                lttng("enable-channel", "-u", "--subbuf-size", "4M", "all")
                lttng("enable-event", "-u", "-c", "all", "-a")
                lttng("start")
                run(*command, env={**env, **NO_LEAK_CHECK, "LTTNG_UST_REGISTER_TIMEOUT": -1})
            return trace
        yield record_with_lttng


@pytest.fixture(scope="module")
def expected(with_lttng):
    return with_lttng(built("lttng_fields"))


def payload_classes(trace):
    text = babeltrace("-c", "sink.text.details", "-p", "with-data=no", trace).stdout
    blocks = re.findall(r"^    Event class `((?:kinds|lttng_ust_trace).*?)`.*\n((?:      .*\n)*)",
                        text, re.M)
    return dict(blocks)


def test_names_levels_uris_payloads_and_types_are_lttngs(tmp_path, expected):
    assert record(tmp_path / "t", built("lttng_fields")).summary.lost == 0
    assert len(events(expected)) == 39
    assert events(tmp_path / "t") == events(expected)
    assert len(payload_classes(expected)) == 25
    assert "EMF URI: http://example.com/" in payload_classes(expected)["kinds:numbers"]
    assert payload_classes(tmp_path / "t") == payload_classes(expected)


def test_the_same_in_ctf_2(tmp_path, expected):
    record(tmp_path / "t", built("lttng_fields"), options=["--format", "ctf2", "-e", "kinds:*"])
    ours, theirs = (re.findall(r" (kinds:\w+): (?:\{ (?:cpu_id|vpid) .*? \}, )*(.*)",
                               babeltrace21(trace).stdout) for trace in (tmp_path / "t", expected))
    assert ours == theirs and len(ours) == 33


def test_the_same_from_cxx_with_the_read_side_inlined(tmp_path, expected):
    compile_program("g++ -x c++", HERE / "fields.c", tmp_path / "program", f"-I{HERE}",
                    "-D_LGPL_SOURCE", "-Wno-narrowing", "-x", "c++", HERE / "messages.c",
                    "-llttng-ust", "-llttng-ust-common", "-fno-sanitize=undefined")
    record(tmp_path / "t", tmp_path / "program")
    assert events(tmp_path / "t") == events(expected)


def test_the_daemon_and_recovery_understand_every_field(tmp_path, expected):
    with private_daemon(tmp_path) as daemon:
        for name, *options in (["kept"], ["left", "--snapshot", "--shm-path", tmp_path / "shm"]):
            daemon.spur("create", name, "--output", tmp_path / name, *options)
            daemon.spur("enable-event", "-u", "-a")
            daemon.spur("start")
        daemon.spur("run", built("lttng_fields"))
        daemon.spur("destroy", "kept")
        daemon.kill()
    spur("recover", tmp_path / "shm", "-o", tmp_path / "recovered")
    assert events(tmp_path / "kept") == events(expected)
    assert events(tmp_path / "recovered") == events(expected)


def test_strings_and_lists_that_are_arguments(tmp_path, with_lttng):
    program = built("lttng_arguments")
    lines = events(with_lttng(program))
    assert len(lines) == 5035
    record(tmp_path / "all", program)
    assert events(tmp_path / "all") == lines

    record(tmp_path / "odd", program, options=("-e", "given:all", "--filter", 'last == "odd"'))
    # As under LTTng, the filter has the first event's expressions evaluated once more.
    assert [re.sub(r"evaluation = \d+", "", line) for line in events(tmp_path / "odd")] == [
        re.sub(r"evaluation = \d+", "", line) for line in lines if 'last = "odd"' in line]


def test_events_of_numbers_alone_after_each_layout_of_contexts(tmp_path, with_lttng):
    program = built("lttng_numbers")
    lines = events(with_lttng(program))
    assert len(lines) == 7 * 300
    # With the least memory, chunks end in all kinds of places.
    for number, options in enumerate([
            [], ["--context", "none"], ["--context", "vpid,ip"], ["--filter", "$ctx.vpid > 0"],
            ["--context", "cpu_id,ip,procname,vtid,vpid"]]):
        record(tmp_path / str(number), program, options=["--memory", "256K", *options])
        assert events(tmp_path / str(number)) == lines


def test_a_provider_loaded_twice_records_as_under_lttng(tmp_path, with_lttng):
    command = [built("lttng_host"), "turns", *(built(f"liblttng_provider_{n}.so") for n in (1, 2))]
    record(tmp_path / "t", *command)
    assert events(tmp_path / "t") == events(with_lttng(*command)) != []


@pytest.mark.parametrize("name, expression, passing", FILTERS)
def test_filters(tmp_path, expected, name, expression, passing):
    record(tmp_path / "t", built("lttng_fields"),
           options=["-e", f"kinds:{name}", "--filter", expression])
    lines = [line for line in events(expected) if f" kinds:{name}: " in line]
    assert events(tmp_path / "t") == [lines[n] for n in passing]
