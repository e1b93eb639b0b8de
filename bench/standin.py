"""One binary that was built for LTTng-UST, under `spur record` and under LTTng."""

import shutil

from measure import Table, medians, output_of
from tracers import BUFFER_MEGABYTES, Tracers

EVENTS = 10_000_000
# A run is short, and takes half as long again while another machine shares the core.
ROUNDS = 15
CONTEXTS = ("vpid", "vtid", "procname", "ip")


class TracersWithContexts(Tracers):
    def lttng(self, *arguments: object) -> None:
        if arguments[0] == "start":
            super().lttng("add-context", "-u", "-s", arguments[1],
                          *(f"--type={name}" for name in CONTEXTS))
        super().lttng(*arguments)


def with_stand_in(tracers: Tracers, workload: str, count: int, *options: str) -> float:
    trace = tracers.scratch / "stand-in"
    # Just before the run, as for the peer: a hypervisor may take back memory that lies free.
    shutil.rmtree(trace, ignore_errors=True)
    is_off = workload == "off"
    output = output_of([
        tracers.spur, "record", "-o", trace, "--memory", f"{BUFFER_MEGABYTES}M", *options,
        "-e", "bench:large" if is_off else "bench:*", "-x", "lttng_ust_*",
        tracers.program("emit_lttng"), workload, count])
    return tracers.checked_cost(output, trace, 0 if is_off else count)


def stand_in(tracers: Tracers, table: Table) -> None:
    trace = tracers.scratch / "peer"
    # Each with its defaults: Spur stores five contexts with every event, and LTTng none.
    for workload in ("small", "mixed"):
        table.ratio(f"LTTng's binary: {workload}", medians(
            lambda: with_stand_in(tracers, workload, EVENTS),
            lambda: tracers.with_lttng(trace, workload, EVENTS), ROUNDS), "ns", 4)

    table.ratio("LTTng's binary: mixed, no contexts in either", medians(
        lambda: with_stand_in(tracers, "mixed", EVENTS, "--context", "none"),
        lambda: tracers.with_lttng(trace, "mixed", EVENTS), ROUNDS), "ns", 4)
    peer = TracersWithContexts(tracers.build, tracers.scratch)
    table.ratio("LTTng's binary: mixed, four contexts in both", medians(
        lambda: with_stand_in(tracers, "mixed", EVENTS, "--context", ",".join(CONTEXTS)),
        lambda: peer.with_lttng(trace, "mixed", EVENTS), ROUNDS), "ns", 4)

    # The same load and branch in both. Noise only adds, and is larger than any real difference.
    pairs = [(with_stand_in(tracers, "off", 30 * EVENTS),
              tracers.with_lttng(trace, "off", 30 * EVENTS)) for _ in range(ROUNDS)]
    table.ratio("LTTng's binary: tracepoint that is off",
                (min(a for a, _ in pairs), min(b for _, b in pairs)), "ns", 0.95)
    shutil.rmtree(trace)
    shutil.rmtree(tracers.scratch / "stand-in")
