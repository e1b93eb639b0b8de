"""A trace that `perf data convert` writes prints as it does in babeltrace2."""

import pytest

from support.tools import babeltrace, need, run, spur


@pytest.mark.parametrize("options", [(), ("--all",)], ids=["samples", "all records"])
def test_samples_with_call_chains(options, tmp_path):
    data, trace = tmp_path / "perf.data", tmp_path / "trace"
    busy = ("sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done")
    recorded = run(need("perf"), "record", "-e", "cpu-clock:u", "-g", "--no-buildid",
                   "--no-bpf-event", "-o", data, *busy, status=None)
    if recorded.returncode != 0:
        pytest.skip(f"perf cannot record here: {recorded.stderr.strip()[:200]}")
    converted = run("perf", "data", "convert", *options, "-i", data, "--to-ctf", trace, status=None)
    if converted.returncode != 0:
        pytest.skip(f"this perf cannot write CTF: {converted.stderr.strip()[:200]}")

    text = spur("print", trace).stdout
    assert text == babeltrace(trace).stdout
    assert "perf_callchain = [ [0] = 0x" in text
    spur("check", trace)
