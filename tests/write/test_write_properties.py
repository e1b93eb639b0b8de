"""Random types, values and records, written and then read back by Spur and by its peers."""

import os
import re

import pytest

from support.tools import BUILD, babeltrace, babeltrace21, run, spur

PROGRAM = BUILD / "tests" / "write" / "random_trace"
RECORDS = BUILD / "tests" / "write" / "random_records"
SEEDS = int(os.environ.get("SPUR_WRITE_SEEDS", 12))
PLAIN = ("--clock-cycles", "--no-delta")


@pytest.mark.parametrize("version", [1, 2])
def test_the_library_reads_back_every_value(tmp_path, version):
    for seed in range(3 * SEEDS):
        trace = tmp_path / str(seed)
        assert run(PROGRAM, trace, version, seed).stdout.count("\n") == 250
        assert spur("check", trace).stdout.startswith("sound: 250 events")


def blank_stale_texts(line, expected):
    """Babeltrace 2.0 prints an earlier text in place of an empty one."""
    texts = iter(re.findall(r'"[^"]*"', expected))
    return re.sub(r'"[^"]*"', lambda found: '""' if next(texts, None) == '""' else found[0], line)


@pytest.mark.parametrize("version, reader", [(1, babeltrace), (1, babeltrace21), (2, babeltrace21)])
def test_babeltrace_prints_every_value(tmp_path, version, reader):
    for seed in range(1000, 1000 + SEEDS):
        trace = tmp_path / str(seed)
        expected = run(PROGRAM, trace, version, seed, "for-babeltrace").stdout.splitlines()
        result = reader(*PLAIN, trace)
        lines = result.stdout.splitlines()
        assert (len(lines), result.stderr) == (len(expected), "")
        for line, wanted in zip(lines, expected):
            assert (blank_stale_texts(line, wanted) if reader is babeltrace else line) == wanted


@pytest.mark.parametrize("seed, count", [(1, 100000), (2, 3000), (3, 3000), (4, 10)])
def test_the_record_reader_reads_back_every_record(tmp_path, seed, count):
    path = tmp_path / "t.fxt"
    assert int(run(RECORDS, path, seed, count).stdout) == path.stat().st_size
    path.unlink()


def test_an_independent_reader_accepts_the_records(tmp_path):
    peer = os.environ.get("SPUR_FXT_PEER")
    if not peer:
        pytest.skip("set SPUR_FXT_PEER to a command that fails unless it can read an FXT file")
    run(RECORDS, tmp_path / "t.fxt", 5, 5000, "for-peer")
    assert run(peer, tmp_path / "t.fxt").stdout
