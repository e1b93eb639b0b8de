"""Whatever the order of a file, its events come in time order, ties in file order, all intact."""

import bisect
import random

import fxt_words as w
import pytest
from support.tools import corpus, spur

COUNT = 12000
NO_FOLDER = {"TMPDIR": "/nonexistent"}

ORDERS = {
    "ordered": lambda i, chance: i // 3,
    "equal": lambda i, chance: 7,
    "jittered": lambda i, chance: i // 4 + chance.randrange(40),
    "stragglers": lambda i, chance: (i if chance.random() < 0.97 else chance.randrange(i + 1)) // 4,
    "outliers": lambda i, chance: i if i % 5000 != 100 else 10**12,
    "sections": lambda i, chance: i % 4000 // 2,
    "reversed": lambda i, chance: (COUNT - i) // 5,
    "random": lambda i, chance: chance.randrange(500),
}


def some_text(chance):
    if chance.random() < 0.5:
        return chance.randrange(1, 5)
    return chance.choice([b"", b"a", b"b", b"prefixed1", b"prefixed2", b"x" * 70])


def some_value(chance, kind):
    if kind == w.STRING:
        return some_text(chance) if chance.random() < 0.98 else b"n\0l"
    return {w.NULL: 0, w.BOOL: chance.randrange(2), w.DOUBLE: chance.random(),
            w.BLOB: b"\0\1"}.get(kind, chance.getrandbits(64))


def some_event(chance, ticks, shapes):
    kind, name, category, arguments = chance.choice(shapes)
    last = {w.INSTANT: chance.choice([[], [0], [1], [2]]), w.BEGIN: [], w.END: [],
            w.COMPLETE: [ticks + chance.randrange(99)]}.get(kind, [chance.getrandbits(64)])
    return w.event(ticks, name, *(w.argument(n, t, some_value(chance, t)) for n, t in arguments),
                   kind=kind, category=category, last=last, on=chance.choice([1, 2, (ticks, 4)]))


def some_file(path, order, seed):
    chance = random.Random(seed)
    shapes = [(chance.randrange(11), some_text(chance), some_text(chance),
               [(some_text(chance), chance.randrange(11)) for _ in range(count)])
              for count in [0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4, 15]]
    # The same header with other arguments must not be taken for the same shape.
    shapes += [(*shape[:3], shape[3][::-1]) for shape in shapes]
    records = []
    for number, rate in [(1, 10**9), (2, 10**9), (3, 1_000_000_007)]:
        records += [w.provider(number), w.rate(rate), w.thread(1, number, 1), w.thread(2, 9, 9),
                    *(w.string(i, b"%d.%d" % (number, i)) for i in range(1, 5))]
    rare = [lambda: w.section(chance.randrange(1, 4)),
            lambda: w.string(chance.randrange(1, 5), b"s%d" % chance.randrange(3)),
            lambda: w.thread(1, 1, chance.randrange(99)),
            lambda: w.kernel_object(len(records), some_text(chance)),
            lambda: w.log(ticks, b"%d" % len(records))]
    for i in range(COUNT):
        ticks = ORDERS[order](i, chance)
        records.append(some_event(chance, ticks, shapes))
        if chance.random() < 0.05:
            records.append(chance.choice(rare)())
        if chance.random() < 0.001:
            records.append(chance.choice([w.buffer_full(1), w.event(ticks, 99)]))
    return w.write(path, *records)


@pytest.mark.parametrize("order", ORDERS)
def test_any_order_read_whole_in_parts_and_by_seeking(tmp_path, order):
    path = some_file(tmp_path / "t", order, seed=list(ORDERS).index(order))
    expected = w.in_time_order(path, status=None)
    assert len(expected) > COUNT
    assert w.restored(path, env=NO_FOLDER) == expected
    assert sorted(w.restored(path, 7)) == sorted(expected)

    times = [w.time_of(line) for line in expected]
    wanted = [time for time in random.Random(1).sample(times, 40) if time > min(set(times) - {-1})]
    assert w.restored(path, "@-1", *(f"@{time}" for time in wanted)) == [
        line for time in [-1, *wanted] for line in expected[bisect.bisect_left(times, time):][:5]]


def test_the_public_files():
    for path in (corpus() / "fxt").glob("*.fxt"):
        assert w.restored(path) == w.in_time_order(path, status=None), path.name


def bulky(path, times):
    """Each event is 4 KB once its string is looked up."""
    return w.write(path, w.string(1, b"x" * 4000), *(
        w.event(time, b"e", w.argument(b"i", w.UINT32, i), w.argument(b"s", w.STRING, 1))
        for i, time in enumerate(times)))


@pytest.mark.parametrize("time_of", [
    lambda i: i, lambda i: i ^ 7, lambda i: i % 1000, lambda i: i if i % 50 else 0])
def test_a_file_that_is_nearly_ordered_needs_no_temporary_file(tmp_path, time_of):
    path = bulky(tmp_path / "t", map(time_of, range(8000)))
    assert spur("check", path, env=NO_FOLDER).stdout.startswith("sound: 8000 events")


def test_much_disorder_is_sorted_through_a_temporary_file(tmp_path):
    chance = random.Random(2)
    path = bulky(tmp_path / "t", [chance.randrange(900) for _ in range(8000)])
    assert w.restored(path, env={"TMPDIR": tmp_path}) == w.in_time_order(path)
    assert list(tmp_path.iterdir()) == [path]
    assert spur("check", path, env=NO_FOLDER, status=1).stderr == (
        "spur: cannot write a temporary file in /nonexistent (set TMPDIR to a folder with room):"
        " No such file or directory\n")


def test_tables_that_are_replaced_without_end(tmp_path):
    records = []
    for i in range(400):
        records += [w.string(1, b"%d" % i * 9000), w.string(2, b"%d" % i), w.thread(1, i, i),
                    w.event(1000 - i // 2 if i % 3 else i, 2, on=1), w.kernel_object(i, 2)]
    path = w.write(tmp_path / "t", *records, w.buffer_full(0), w.event(5, 2, on=1))
    assert w.restored(path) == w.in_time_order(path)
