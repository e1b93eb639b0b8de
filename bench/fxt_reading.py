"""Decoding FXT beside decoding the CTF trace that it was converted from, and its memory."""

import shutil
from pathlib import Path

from measure import Table, check, medians, output_of, peak_private_megabytes, seconds
from tracers import Tracers

EVENTS = 10_000_000
NAMES = 2  # the records that name the process and the thread are events too


def record_and_convert(tracers: Tracers, trace: Path, count: int) -> Path:
    converted = trace.with_suffix(".fxt")
    tracers.with_spur(trace, "mixed", count)
    output_of([tracers.spur, "convert", trace, "-o", converted])
    check(tracers.decoded(converted)["events"] == count + NAMES, f"{converted} lacks events")
    return converted


def fxt_reading(tracers: Tracers, table: Table) -> None:
    trace = tracers.scratch / "original"
    decode = tracers.program("decode_checksum")
    for count in (EVENTS, 10 * EVENTS):
        converted = record_and_convert(tracers, trace, count)
        if count == EVENTS:
            # The peer is Spur on the CTF trace, so twice its time is a ratio of a half.
            table.ratio("Decode every field: FXT, against CTF", medians(
                lambda: seconds([decode, converted]) * 1e9 / EVENTS,
                lambda: seconds([decode, trace]) * 1e9 / EVENTS), "ns", 0.5)
        shutil.rmtree(trace)
        table.ceiling(f"FXT reader's own memory, {count // 10**6} million events",
                      peak_private_megabytes([decode, converted]), "MB", 16)
        converted.unlink()
