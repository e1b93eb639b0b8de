"""A trace from a tracer that barectf generates prints as it does in babeltrace2."""

import json
from pathlib import Path

from support.tools import babeltrace, need, run, spur

HERE = Path(__file__).parent


def test_bit_packed_events_and_losses(tmp_path):
    trace = tmp_path / "trace"
    trace.mkdir()
    run(need("barectf"), "generate", f"--metadata-dir={trace}", HERE / "barectf.yaml", cwd=tmp_path)
    run(need("cc"), "-I.", "-x", "c", HERE / "barectf_program.c.in", "barectf.c", cwd=tmp_path)
    with open(trace / "stream", "wb") as stream:
        run(tmp_path / "a.out", stdout=stream)

    ours, theirs = spur("print", "--fields=loglevel", trace), babeltrace("--fields=loglevel", trace)
    assert ours.stdout == theirs.stdout
    assert ours.stderr.split(" in trace ")[0] == theirs.stderr.split(" in trace ")[0] != ""

    summary = json.loads(spur("check", "--json", trace).stdout)
    assert summary["events"] + summary["discarded_events"] == 600
