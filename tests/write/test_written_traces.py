"""What other programs make of the traces that <spur/write.h> writes."""

import re
import shutil

import pytest

from support.tools import BUILD, SANITIZE, babeltrace, babeltrace21, corpus, run, spur

PROGRAMS = BUILD / "tests" / "write"


def spur_print(*arguments):
    return spur("print", *arguments)


READERS = pytest.mark.parametrize(
    "version, reader", [(1, babeltrace), (2, babeltrace21), (1, spur_print), (2, spur_print)])


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "a" / "new" / "folder"


@READERS
def test_losses_keep_their_counts_and_times(trace, version, reader):
    run(PROGRAMS / "scenes", trace, version, "losses")
    result = reader("--clock-seconds", trace)
    assert re.findall(r"^\[0\.0*(\d+)\].* tick", result.stdout, re.M) == ["20", "40"]
    assert re.findall(r"discarded (\d+) events between \[0\.0*(\d+)\] and \[0\.0*(\d+)\]",
                      result.stderr) == [("3", "10", "10"), ("4", "20", "30"), ("5", "40", "50")]


@READERS
def test_the_clock_the_environment_and_the_level_are_kept(trace, version, reader):
    run(PROGRAMS / "scenes", trace, version, "described")
    fields = "--fields=trace:hostname,trace:vpid,loglevel"
    assert reader("--clock-seconds", "--no-delta", fields, trace).stdout == (
        '[102.750000000] bóx:(-7):TRACE_WARNING (4) a "b"\\ é: { n = 5 }\n')


@READERS
def test_a_stream_needs_no_clock(trace, version, reader):
    run(PROGRAMS / "scenes", trace, version, "untimed")
    assert reader(trace).stdout == 'a "b"\\ é: { n = 5 }\n'


@READERS
def test_a_trace_without_streams_opens(trace, version, reader):
    run(PROGRAMS / "scenes", trace, version, "nothing")
    assert reader(trace).stdout == ""


@pytest.mark.parametrize("version", [1, 2])
def test_the_index_is_what_the_packets_say(trace, version):
    run(PROGRAMS / "random_trace", trace, version, 7)
    written = {path.name: path.read_bytes() for path in (trace / "index").iterdir()}
    shutil.rmtree(trace / "index")
    spur("index", trace)
    assert len(written) == 3
    assert {path.name: path.read_bytes() for path in (trace / "index").iterdir()} == written


def test_thousands_of_streams_need_few_descriptors_and_bounded_memory(trace):
    peak_kib = int(run(PROGRAMS / "scenes", trace, 1, "crowd").stdout)
    assert spur("check", trace).stdout == "sound: 30000 events in 3000 streams\n"
    assert SANITIZE or peak_kib < 70 * 1024
    shutil.rmtree(trace)


def records_with_content(path, status):
    lines = spur("print", "--records", path, status=status).stdout.splitlines()
    framing = ("provider-info ", "provider-section ", "initialization ", "string ", "thread ")
    return [line for line in lines if not line.startswith(framing)]


def test_public_fxt_files_are_copied_record_by_record(tmp_path):
    files = sorted((corpus() / "fxt").glob("*.fxt"))
    assert files
    for source in files:
        run(PROGRAMS / "copy_records", source, tmp_path / source.name)
        assert records_with_content(tmp_path / source.name, 0) == records_with_content(source, None)
