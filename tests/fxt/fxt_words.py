"""FXT put together word by word, apart from Spur's writer, and what reading it should give.

A record is a list of words (ints) and texts (bytes). A string is an index or inline bytes, and a
thread an index or an inline pair.
"""

import re
import struct

from support.tools import BUILD, run, spur

MAGIC = [0x0016547846040010]
INSTANT, COUNTER, BEGIN, END, COMPLETE = range(5)
NULL, INT32, UINT32, INT64, UINT64, DOUBLE, STRING, POINTER, KOID, BOOL, BLOB = range(11)


def pack(*records, order="<"):
    return b"".join(item + bytes(-len(item) % 8) if isinstance(item, bytes)
                    else struct.pack(order + "Q", item % 2**64)
                    for record in records for item in record)


def write(path, *records):
    path.write_bytes(pack(MAGIC, *records))
    return path


def record(kind, bits, *items):
    size = 1 + sum((len(item) + 7) // 8 if isinstance(item, bytes) else 1 for item in items)
    return [kind | size << 4 | bits, *items]


def ref(text):
    return text if isinstance(text, int) else 0x8000 | len(text) if text else 0


def inline(*texts):
    return [text for text in texts if isinstance(text, bytes)]


def who(thread):
    return (thread, []) if isinstance(thread, int) else (0, list(thread))


def flat(arguments):
    return [item for each in arguments for item in each]


def argument(name, kind, value=0):
    bits, items = 0, [value]
    if kind in (NULL, INT32, UINT32, BOOL):
        bits, items = value % 2**32, []
    elif kind == STRING:
        bits, items = ref(value), inline(value)
    elif kind == BLOB:
        bits = len(value)
    elif kind == DOUBLE:
        items = struct.unpack("Q", struct.pack("d", value))
    return record(kind, ref(name) << 16 | bits << 32, *inline(name), *items)


def provider(number, name=b"p"):
    return record(0, 1 << 16 | number << 20 | len(name) << 52, name)


def section(number):
    return record(0, 2 << 16 | number << 20)


def buffer_full(number):
    return record(0, 3 << 16 | number << 20)


def rate(ticks_per_second):
    return record(1, 0, ticks_per_second)


def string(index, text):
    return record(2, index << 16 | len(text) << 32, text)


def thread(index, pid, tid):
    return record(3, index << 16, pid, tid)


def event(ticks, name=b"e", *arguments, kind=INSTANT, on=(1, 2), category=b"", last=()):
    index, ids = who(on)
    return record(4, kind << 16 | len(arguments) << 20 | index << 24 | ref(category) << 32
                  | ref(name) << 48, ticks, *ids, *inline(category, name), *flat(arguments), *last)


def blob(name, data):
    return record(5, ref(name) << 16 | len(data) << 32 | 1 << 48, *inline(name), data)


def kernel_object(koid, name, *arguments):
    return record(7, 2 << 16 | ref(name) << 24 | len(arguments) << 40, koid, *inline(name),
                  *flat(arguments))


def log(ticks, text):
    return record(9, len(text) << 16, ticks, 1, 2, text)


def large_blob(ticks, name, data, *arguments):
    return record(15, 0, ref(name) << 16 | len(arguments) << 32, *inline(name), ticks, 1, 2,
                  *flat(arguments), len(data), data)


EVERY_SORT = [
    provider(9, b"nine"), rate(3 * 10**9), string(1, b"one"), string(0, b"ignored"),
    thread(7, 5, 6),
    event(30, 1, argument(b"b", BLOB, b"\0\1\2"), argument(1, STRING, 1), on=7, last=[2]),
    event(33, b"span", argument(b"x", DOUBLE, 2.0), kind=COMPLETE, category=1, last=[39]),
    record(8, 3 << 16 | 2 << 24 | 7 << 28 | 10 << 44 | 20 << 52, 60, 8, 9),
    record(8, 4 << 20 | 5 << 36 | 1 << 60, 63, 6, 9),
    record(8, 1 << 16 | 4 << 20 | 2 << 60, 66, 6, *argument(b"waker", KOID, 9)),
    record(6, 7 << 16 | 1 << 24, 0xBEEF), record(6, 1 << 24, 0xF00D, 44),
    log(90, b"tab\t\xff"), large_blob(93, b"big", b"ab", argument(b"on", BOOL, 1)),
    record(15, 1 << 40, 1 | 1 << 16, 1, b"c"), blob(1, b""), kernel_object(6, b"main"),
]


def lines(result):
    """Unlike splitlines(), it takes only a newline for the end of a line."""
    return result.stdout.split("\n")[:-1]


def listing(path, **options):
    return lines(spur("print", "--records", path, **options))


def restored(path, *arguments, **options):
    return lines(run(BUILD / "tests/fxt/restore_records", path, *arguments, **options))


def time_of(line):
    found = re.match(r"\d+ \S+ ts=(\d+)", line)
    return int(found[1]) if found else -1


def in_time_order(path, **options):
    """What restored() should give: the listing's events, in nanoseconds, sorted stably."""
    events, rates, named, current = [], {}, set(), 0
    for line in listing(path, **options):
        kind, _, rest = line.partition(" ")
        if kind in ("provider-info", "provider-section"):
            current = int(rest.split()[0][3:])
            if kind == "provider-info":
                if current in named:
                    rates.pop(current, None)
                named.add(current)
        elif kind == "initialization":
            rates[current] = int(rest.split("=")[1])
        elif kind not in ("magic", "string", "thread", "provider-event") and "unknown" not in kind:
            if current in rates:
                times = re.match(r"(ts=\d+ (end=\d+ )?)?", rest)[0]
                rest = re.sub(r"\d+", lambda ticks: str(int(ticks[0]) * 10**9 // rates[current]),
                              times) + rest[len(times):]
            events.append(f"{current} {kind} {rest}")
    return sorted(events, key=time_of)
