"""What real tracers wrote."""

import csv
import os
import re

import pytest

from importer import convert, load, split
from support.lttng import lttng_daemon, lttng_session
from support.tools import BUILD, corpus, need, run, spur

CPUS = 2**31 - 1


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    trace = tmp_path_factory.mktemp("shop") / "trace"
    spur("record", "-o", trace, "--", BUILD / "examples" / "shop")
    return trace


def test_a_recording(shop, form, tmp_path):
    timeline = convert(tmp_path / f"out.{form}", shop)
    assert list(timeline.processes.values()) == ["shop"]
    assert sorted(timeline.threads.values()) == ["shop", "worker-0", "worker-1", "worker-2"]
    assert [(a.name, b.name) for a, b in timeline.arrows] == [("order", "fill")] * 4
    assert [len(values) for values in timeline.counters.values()] == [4]
    first, *_, last = [s for s in timeline.of_kind("instant") if s.name != "spur:thread_name"]
    assert first.args == {"order.id": 100, "order.payment": "CARD", "order.items[0].name": "tea",
                          "order.items[0].cents": 250}
    assert (last.name, last.args["message"]) == ("spur:log", "closed after 4 orders")


def test_lttng_function_tracing(tmp_path):
    source, program = tmp_path / "calls.c", tmp_path / "calls"
    source.write_text("int f(int n) { return n ? f(n - 1) : 0; } int main(void) { return f(2); }")
    need("lttng")
    run(need("gcc"), "-finstrument-functions", source, "-o", program)
    with lttng_daemon(tmp_path) as env, lttng_session(env, tmp_path / "trace") as lttng:
        lttng("enable-event", "--userspace", "--all")
        lttng("add-context", "-u", "-t", "vpid", "-t", "vtid", "-t", "procname", "-t", "ip")
        lttng("start")
        run(program, env={**env, "LD_PRELOAD": "liblttng-ust-cyg-profile.so.1",
                          "LTTNG_UST_REGISTER_TIMEOUT": -1})
    timeline = convert(tmp_path / "out.fxt", tmp_path / "trace")
    calls = [s for s in timeline.of_kind("span") if timeline.processes[s.pid] == "calls"]
    assert [(s.name, s.depth) for s in calls] == [("main", 0), ("f", 1), ("f", 2), ("f", 3)]


def test_perf_tracepoints(tmp_path):
    data, trace = tmp_path / "perf.data", tmp_path / "trace"
    for command in (("record", "-e", "sched:sched_switch,raw_syscalls:*", "--no-buildid",
                     "--no-bpf-event", "-o", data, "sleep", "0.05"),
                    ("data", "convert", "-i", data, "--to-ctf", trace)):
        result = run(need("perf"), *command, status=None)
        if result.returncode != 0:
            pytest.skip(f"perf cannot do this here: {result.stderr.strip()[:200]}")
    timeline = convert(tmp_path / "out.fxt", trace)
    sleeps = [s for s in timeline.of_kind("span") if s.end - s.begin >= 45_000_000]
    assert any(call.begin < switch.time < call.end and switch.outgoing == call.tid
               and switch.state == "S" and timeline.threads[call.pid, call.tid] == "sleep"
               for call in sleeps for switch in timeline.switches)


def event_count(timeline):
    """How many events a timeline stands for, if it has no flows."""
    def edges(piece):
        return 2 - sum(flag in piece.args for flag in ("continued", "continues", "unfinished"))
    return (sum(1 if s.kind == "instant" else edges(s) for s in timeline.slices
                if s.category != "spur") + len(timeline.switches) + len(timeline.wakeups))


def valid_traces():
    """But for the few longest, which would take most of the time."""
    with open(corpus() / "cases.tsv") as cases:
        return [corpus() / row["path"] for row in csv.DictReader(cases, delimiter="\t")
                if "/valid/" in row["path"] and row["events"].isdigit()
                and int(row["events"]) < 20_000]


def test_no_event_of_the_corpus_goes_missing(tmp_path):
    traces = valid_traces()
    assert len(traces) > 200
    for trace in traces:
        result = spur("convert", "-o", tmp_path / "out.fxt", "--force", trace, status=None)
        if result.returncode == 1:
            spur("print", trace, status=1)
            continue
        timeline = load(tmp_path / "out.fxt")
        count = int(re.search(r"wrote (\d+) event", result.stderr)[1])
        assert event_count(timeline) == count, trace
        if count < 2000:
            as_json = convert(tmp_path / "out.json", "--force", trace, status=None)
            assert len([s for s in as_json.slices if s.pid != CPUS]) == len(timeline.slices), trace


def test_ros2(tmp_path):
    first, *_, last = split(tmp_path / "out", "fxt", "2M", corpus() / "ctf1/valid/tc-ros2")

    def nodes(piece):
        return {s.args["node_name"] for s in piece.slices if s.name == "ros2:rcl_node_init"}
    assert "source" in nodes(first) <= nodes(last)
    assert {s.name for s in last.of_kind("span")} == {"ros2:callback"}


@pytest.mark.parametrize("name", ["tc-bug446190", "tc-perf-taskset2"])
def test_kernel_pieces(form, tmp_path, name):
    limit = 1 << 20 if name == "tc-bug446190" else 32 << 10
    pieces = split(tmp_path / "out", form, f"{limit}B", corpus() / "ctf1/valid" / name)
    assert len(pieces) > 1 and all(p.stat().st_size <= limit for p in (tmp_path / "out").iterdir())


def test_perfetto_drops_nothing(shop, form, tmp_path):
    program = os.environ.get("SPUR_TRACE_PROCESSOR")
    if not program:
        pytest.skip("set SPUR_TRACE_PROCESSOR to Perfetto's trace_processor_shell")
    query = ("select (select count(*) from slice where dur >= 0), (select count(*) from flow), "
             "(select count(*) from stats where value > 0 and severity != 'info')")
    for trace in (shop, corpus() / "ctf1/valid/tc-bug446190",
                  corpus() / "fxt/synthetic-log-and-large-blob.fxt"):
        output = tmp_path / f"{trace.stem}.{form}"
        timeline = convert(output, trace, is_whole=False)
        assert run(program, "-Q", query, output).stdout.split()[-1] == \
            f"{len(timeline.slices)},{len(timeline.arrows)},0"
