"""Reads yactfr's listings of decoded elements, the reference where Babeltrace has no text."""

import re
from dataclasses import dataclass, field


@dataclass
class Event:
    name: str = ""
    cycles: int | None = None
    values: list = field(default_factory=list)  # of the contexts and the payload, as text


def events_in_listing(path):
    events, scope, cycles, has_clock = [], None, 0, False
    lines = (line.split(maxsplit=1)[1] for line in path.read_text().splitlines())
    for line in lines:
        kind, _, rest = line.removesuffix(" {").partition(":")
        if kind == "P":
            has_clock = False
        elif kind == "SC":
            scope = int(rest)
        elif kind == "DCV":
            cycles, has_clock = int(rest), True
        elif kind == "ERI":
            events.append(Event(rest.partition("#")[2], cycles if has_clock else None))
        elif scope is None or scope < 3:
            continue
        elif kind in ("FLUI", "FLSI", "FLFPN"):
            events[-1].values.append(rest.rpartition(":")[2])
        elif kind == "NTS":
            events[-1].values.append("")
        elif kind == "RD":
            text = re.sub(r"\$(..)", lambda match: chr(int(match[1], 16)), rest.partition(":")[2])
            events[-1].values[-1] += text.rstrip("\0")
    return events


def leaves(value):
    if isinstance(value, dict) and set(value) == {"value", "labels"}:
        yield str(value["value"])
    elif isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    else:
        yield f"{value:g}" if isinstance(value, float) else str(value)


def event_from_json(record, text_with_cycles):
    cycles = re.match(r"\[(\d+)\]", text_with_cycles)
    roots = [record.get(root, {}) for root in ("common_context", "specific_context", "payload")]
    return Event(record["name"], cycles and int(cycles[1]), list(leaves(roots)))
