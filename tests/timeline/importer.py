"""Loads a timeline by the rules of Perfetto's importer, and fails on whatever that would drop."""

import json
import struct
from collections import defaultdict, namedtuple
from dataclasses import dataclass
from decimal import Decimal

from support.tools import spur

PHASES = "iCBEXbnestf"
IDLE = -2**31
Switch = namedtuple("Switch", "time cpu outgoing incoming state args")


@dataclass
class Slice:
    name: str
    category: str
    pid: int
    tid: int
    begin: int
    end: int
    depth: int
    args: dict
    kind: str  # "instant", "span" or "async"


class Timeline:
    def __init__(self):
        self.processes, self.threads = {}, {}  # names by pid, and by (pid, tid)
        self.slices, self.switches, self.wakeups, self.arrows = [], [], [], []
        self.counters = defaultdict(list)
        self.origin, self.stderr, self.matches_ends = 0, "", False

    def of_kind(self, kind):
        return [piece for piece in self.slices if piece.kind == kind]

    def outline(self, kind="span"):
        return [(piece.name, piece.begin, piece.end, piece.depth) for piece in self.of_kind(kind)]

    def take(self, events, is_whole):
        """Each event is (time, phase, name, category, pid, tid, id or end, arguments)."""
        stacks, open_async, async_names, flows = defaultdict(list), {}, {}, {}
        piles = defaultdict(int)
        for time, phase, name, category, pid, tid, word, args in sorted(events, key=lambda e: e[0]):
            assert 0 <= time < 2**63
            assert not is_whole or (pid in self.processes and (pid, tid) in self.threads)
            stack = stacks[pid, tid]
            while stack and stack[-1].end is not None and stack[-1].end <= time:
                stack.pop()
            piece = Slice(name, category, pid, tid, time, None, len(stack), dict(args), "span")
            if phase in "iBX":
                # Instants of one time are put inside each other.
                piles[pid, tid, time] += phase == "i"
                assert len(stack) + max(piles[pid, tid, time], 1) <= 512
                self.slices.append(piece)
            if phase == "i":
                piece.end, piece.kind = time, "instant"
            elif phase in "BX":
                piece.end = word if phase == "X" else None
                assert phase == "B" or not stack or (stack[-1].end or word) >= word >= time
                stack.append(piece)
            elif phase == "E":
                begun = stack.pop(max(i for i, each in enumerate(stack) if each.end is None))
                assert not (is_whole or self.matches_ends) or name in ("", begun.name)
                begun.end = time
                begun.args.update(args)
            elif phase == "C":
                for series, value in args.items():
                    self.counters[pid, name, series].append((time, value))
            elif phase == "b":
                assert word not in open_async and async_names.setdefault(word, name) == name
                piece.depth, piece.kind = 0, "async"
                open_async[word] = piece
                self.slices.append(piece)
            elif phase == "e":
                begun = open_async.pop(word)
                assert (begun.name, begun.category, begun.pid) == (name, category, pid)
                begun.end = time
                begun.args.update(args)
            elif phase in "stf":
                assert (word in flows) == (phase != "s")
                if phase != "s":
                    self.arrows.append((flows.pop(word), stack[-1]))
                if phase != "f":
                    flows[word] = stack[-1]
        assert not is_whole or all(piece.end is not None for piece in self.slices)


class Words:
    def __init__(self, data, strings):
        self.data, self.at, self.strings = data, 8, strings

    def take(self, size):
        assert self.at + size <= len(self.data)
        self.at += size + -size % 8
        return self.data[self.at - size - -size % 8:][:size]

    def word(self, form="<Q"):
        return struct.unpack(form, self.take(8))[0]

    def text(self, reference):
        data = self.take(reference & 0x7FFF) if reference & 0x8000 else self.strings[reference]
        return data.decode(errors="surrogateescape")

    def arguments(self, count):
        found = {}
        for _ in range(count):
            header = self.word()
            name, kind, detail = self.text(bits(header, 16, 31)), header & 15, header >> 32
            assert name not in found
            found[name] = [
                lambda: None, lambda: (detail ^ 2**31) - 2**31, lambda: detail,
                lambda: self.word("<q"), lambda: self.word("<q"), lambda: self.word("<d"),
                lambda: self.text(detail), lambda: f"0x{self.word():X}", lambda: self.word("<q"),
                lambda: bool(detail), lambda: self.take(detail)][kind]()
        return found


def bits(word, first, last):
    return word >> first & (2 << last - first) - 1


def load_fxt(path, is_whole):
    data, at, timeline, events = path.read_bytes(), 0, Timeline(), []
    assert data[:8] == bytes.fromhex("1000044678541600")
    providers = {}
    strings = threads = None
    while at < len(data):
        header, = struct.unpack_from("<Q", data, at)
        kind, size = header & 15, 8 * bits(header, 4, 15)
        assert size and at + size <= len(data)
        words = Words(data[at:at + size], strings)
        at += size
        if kind == 0 and bits(header, 16, 19) in (1, 2):
            if bits(header, 16, 19) == 1:
                providers[bits(header, 20, 51)] = {0: b""}, {}
            strings, threads = providers[bits(header, 20, 51)]
        elif kind == 1:
            assert words.word() == 10**9
        elif kind == 2:
            strings[bits(header, 16, 30)] = words.take(bits(header, 32, 46))
        elif kind == 3:
            threads[bits(header, 16, 23)] = words.word() % 2**32, words.word() % 2**32
        elif kind == 4:
            time, (pid, tid) = words.word(), threads[bits(header, 24, 31)]
            category, name = words.text(bits(header, 32, 47)), words.text(header >> 48)
            args, phase = words.arguments(bits(header, 20, 23)), PHASES[bits(header, 16, 19)]
            word = None if phase in "BE" else words.word()
            events.append((time, phase, name, category, pid, tid, word, args))
        elif kind == 7:
            koid, name = words.word() % 2**32, words.text(bits(header, 24, 39))
            if bits(header, 16, 23) == 1:
                timeline.processes[koid] = name
            else:
                pid = words.arguments(bits(header, 40, 43)).get("process", 0)
                timeline.threads[pid % 2**32, koid] = name
        elif kind == 8 and header >> 60 == 1:
            time, outgoing, incoming = words.word(), words.word(), words.word()
            timeline.switches.append(Switch(time, bits(header, 20, 35), outgoing, incoming,
                                            "RRTSZX"[bits(header, 36, 39)],
                                            words.arguments(bits(header, 16, 19))))
        elif kind == 8 and header >> 60 == 2:
            timeline.wakeups.append((words.word(), bits(header, 20, 35), words.word(),
                                     words.arguments(bits(header, 16, 19))))
    named = {0, *(tid for _, tid in timeline.threads)}
    assert not is_whole or all({s.outgoing, s.incoming} <= named for s in timeline.switches)
    assert not is_whole or all(wakeup[2] in named for wakeup in timeline.wakeups)
    timeline.take(events, is_whole)
    return timeline


def nanoseconds(microseconds):
    """What a reader gets who goes through a double must be what the text says."""
    assert round(float(microseconds) * 1000) == Decimal(microseconds) * 1000
    return int(Decimal(microseconds) * 1000)


def load_json(path, is_whole):
    def refuse(word):
        raise ValueError(word)

    whole = json.loads(path.read_bytes().decode(), parse_constant=refuse, parse_float=Decimal)
    timeline, events = Timeline(), []
    timeline.matches_ends = True
    timeline.origin = int(whole["otherData"]["origin_ns"])
    for event in whole["traceEvents"]:
        pid, tid, phase = event["pid"], event["tid"], event["ph"]
        args = {k: float(v) if isinstance(v, Decimal) else v for k, v in event["args"].items()}
        assert (event.get("bp") == "e") == (phase == "f")
        if phase == "M" and event["name"] == "process_name":
            timeline.processes[pid] = args["name"]
        elif phase == "M":
            timeline.threads[pid, tid] = args["name"]
        else:
            time = nanoseconds(event["ts"])
            word = time + nanoseconds(event["dur"]) if phase == "X" else event.get("id")
            events.append((time, phase, event["name"], event["cat"], pid, tid, word, args))
    timeline.take(events, is_whole)
    return timeline


def load(path, is_whole=True):
    """A whole timeline also names every thread and ends every span."""
    return (load_json if path.suffix == ".json" else load_fxt)(path, is_whole)


def convert(output, *arguments, is_whole=True, **options):
    result = spur("convert", "-o", output, *arguments, **options)
    timeline = load(output, is_whole)
    timeline.stderr = result.stderr
    return timeline


def split(folder, form, limit, *arguments, is_whole=True):
    spur("convert", "-o", folder, "--format", form, "--split", limit, *arguments)
    return [load(path, is_whole) for path in sorted(folder.iterdir())]
