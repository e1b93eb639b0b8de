"""A sample of the corpus's CTF, of which `make corpus` takes all, and its FXT."""

import pytest
from convert.outputs import convert
from convert.round_trips import problems_with, valid_cases

from support.tools import babeltrace21, corpus, spur


def test_ctf(tmp_path):
    cases = [case for case in valid_cases() if 0 < int(case["events"]) < 3000][::8]
    assert len(cases) > 10 and problems_with(cases, tmp_path) == {}


@pytest.fixture
def fxt_files():
    return sorted((corpus() / "fxt").glob("*.fxt"))


def records_of(trace, status=0):
    """Without the instants that repeat logs and losses for Perfetto."""
    lines = spur("print", "--no-delta", trace, status=status).stdout.splitlines()
    return [line for line in lines if 'category = "spur.echo"' not in line]


def test_fxt_through_ctf2(fxt_files, tmp_path):
    for source in fxt_files:
        status = spur("print", "-o", "dummy", source, status=None).returncode
        middle = convert(source, tmp_path / source.stem, "--format=ctf2", status=status)
        back = convert(middle, tmp_path / source.name)
        assert records_of(back) == records_of(source, status), source


def test_babeltrace_reads_what_was_fxt(fxt_files, tmp_path):
    for source in fxt_files:
        output = convert(source, tmp_path / source.stem, "--format=ctf2", status=None)
        assert babeltrace21(output).stdout == spur("print", output).stdout, source
