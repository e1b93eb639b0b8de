"""Which events become spans, and what becomes of those that do not pair up."""

import random

import pytest

from importer import convert
from support.events import Loss, thread, write
from support.tools import spur

main, other, stranger = thread(1), thread(2, procname="other"), thread(3, pid=3)


def begin(time, name, who=main):
    return who(time, "spur:span_begin", name=name)


def end(time, name, who=main):
    return who(time, "spur:span_end", name=name)


def enter(time, address, provider="lttng_ust_cyg_profile"):
    return main(time, f"{provider}:func_entry", addr=address)


def leave(time, address):
    return main(time, "lttng_ust_cyg_profile:func_exit", addr=address)


@pytest.mark.parametrize("first, last", [("start", "end"), ("begin", "end"), ("entry", "exit")])
def test_pairs_by_suffix(show, first, last):
    timeline = show([main(1, f"app:job_{first}", size=7), other(2, f"app:job_{first}", size=8),
                     main(3, "app:lone_start"), main(4, f"app:job_{last}", result=0),
                     other(5, f"app:job_{last}", result=1)])
    assert [(s.name, s.category, s.tid, s.begin, s.end, s.args["size"], s.args["result"])
            for s in timeline.of_kind("span")] == [("app:job", "app", 1, 1, 4, 7, 0),
                                                   ("app:job", "app", 2, 2, 5, 8, 1)]
    assert timeline.outline("instant") == [("app:lone_start", 3, 3, 1)]
    assert "warning" not in timeline.stderr


def test_half_of_a_pair_is_an_instant_if_the_other_is_not_chosen(show):
    timeline = show([main(1, "job_start"), begin(2, "a"), end(3, "a"), main(4, "job_end")],
                    "-e", "*_start", "-e", "*_begin")
    assert [s.kind for s in timeline.slices] == ["instant"] * 2 and "warning" not in timeline.stderr


def test_recursion_and_functions_whose_exit_has_no_address(show):
    fast = "lttng_ust_cyg_profile_fast"
    timeline = show([enter(1, 0xAB, fast), enter(2, 0xAB, fast), main(3, f"{fast}:func_exit"),
                     main(4, f"{fast}:func_exit")])
    assert timeline.outline() == [("0xAB", 1, 4, 0), ("0xAB", 2, 3, 1)]


def test_a_function_that_is_jumped_out_of_ends_with_its_caller(show):
    timeline = show([enter(1, 1), enter(2, 2), leave(3, 1), enter(4, 3), leave(5, 3)])
    assert timeline.outline() == [("0x1", 1, 3, 0), ("0x2", 2, 3, 1), ("0x3", 4, 5, 0)]
    assert [s.args.get("unfinished") for s in timeline.slices] == [None, True, None]


def test_spans_that_cross_keep_their_times(show):
    timeline = show([begin(1, "a"), begin(2, "b"), end(3, "a"), end(4, "b")])
    assert timeline.outline() == [("a", 1, 3, 0), ("b", 2, 3, 1), ("b", 3, 4, 0)]
    assert "1 span outlasted" in timeline.stderr


def test_ends_without_begins_and_begins_without_ends(show):
    timeline = show([begin(1, "open"), end(2, "stray"), main(3, "app:last")])
    assert timeline.outline() == [("open", 1, 3, 0)]
    assert timeline.slices[0].args["unfinished"] is True
    assert (timeline.slices[1].name, timeline.slices[1].args["name"]) == ("spur:span_end", "stray")
    assert "1 end had no begin" in timeline.stderr and "1 span had no end" in timeline.stderr


def test_a_span_that_is_never_ended_makes_no_stairs(show):
    rounds = [(begin(t, "request"), begin(t + 1, "leak"), end(t + 2, "request"))
              for t in range(0, 3000, 3)]
    timeline = show([event for events in rounds for event in events])
    assert max(s.depth for s in timeline.slices) <= 2


def test_a_loss_is_visible_and_makes_no_stairs(show):
    timeline = show([begin(1, "main"), begin(2, "step"), Loss(3, 17), begin(4, "step"),
                     end(5, "step"), end(6, "main")])
    assert timeline.outline() == [("main", 1, 6, 0), ("step", 2, 4, 1), ("step", 4, 5, 1)]
    loss, = timeline.of_kind("instant")
    assert (loss.name, loss.begin, loss.args) == ("lost events", 2, {"count": 17, "within_ns": 1})


@pytest.mark.parametrize("depth", [600, 5000])
def test_deep_recursion_loses_no_call(show, depth):
    timeline = show([enter(i, i) for i in range(depth)] + [main(depth, "app:bottom")]
                    + [leave(2 * depth - i, i) for i in reversed(range(depth))])
    calls = timeline.of_kind("span") + timeline.of_kind("async")
    assert sorted(s.begin for s in calls) == list(range(depth))
    assert depth > 4096 or all(s.end == 2 * depth - s.begin for s in calls)
    assert "nested more than 511 deep" in timeline.stderr


def test_async_spans_of_equal_ids_are_kept_apart(show):
    def edge(who, time, side, name):
        return who(time, f"spur:async_{side}", name=name, id=1)

    timeline = show([edge(main, 1, "begin", "a"), edge(main, 2, "begin", "b"),
                     edge(stranger, 3, "begin", "a"), edge(other, 4, "end", "a"),
                     edge(stranger, 5, "end", "a"), edge(stranger, 6, "end", "b")])
    assert timeline.outline("async") == [("a", 1, 4, 0), ("b", 2, 6, 0), ("a", 3, 5, 0)]


def test_flows_always_have_a_slice_and_a_begin(show):
    def flow(who, time, side, name="job"):
        return who(time, f"spur:flow_{side}", name=name, id=1)

    timeline = show([flow(main, 1, "begin"), flow(main, 2, "step", "late"), begin(3, "work", other),
                     flow(other, 4, "step"), end(5, "work", other), flow(stranger, 6, "end"),
                     flow(other, 7, "end", "late"), flow(main, 8, "end")])
    assert [(a.name, a.begin, b.name, b.begin) for a, b in timeline.arrows] == [
        ("job", 1, "work", 3), ("work", 3, "job", 6), ("late", 2, "late", 7)]
    assert timeline.outline("instant") == [("spur:flow_end", 8, 8, 0)]


def test_rules_with_a_key_overlap_and_cross_threads(show):
    timeline = show([main(1, "net:ask", to="x"), main(2, "net:ask", to="y"),
                     other(3, "net:answer", to="x"), stranger(4, "net:timeout", to="y"),
                     main(5, "net:answer", to="z")],
                    "--span", "net:ask,net:answer,to", "--span", "net:ask,net:timeout,to")
    assert timeline.outline("async") == [("net:ask", 1, 3, 0), ("net:ask", 2, 4, 0)]
    assert timeline.outline("instant") == [("net:answer", 5, 5, 0)]


def test_an_event_may_end_one_span_and_begin_the_next(show):
    timeline = show([main(1, "a"), main(2, "b"), main(3, "c")], "--span", "a,b", "--span", "b,c")
    assert timeline.outline() == [("a", 1, 2, 0), ("b", 2, 3, 0)]


@pytest.mark.parametrize("rules, status, message", [
    (["a,nothing"], 1, "no event is named 'nothing'"),
    (["a,b,n"], 1, "the event 'b' has no field 'n'"),
    (["a,b", "a,c,n"], 1, "need the same key"),
    *(([text], 2, "is not BEGIN,END") for text in ("a", "a,", ",b", "a,,n", "a,b,", "a,b,n,m")),
    (["a,a"], 2, "cannot both begin and end"),
])
def test_bad_rules(tmp_path, rules, status, message):
    trace = write(tmp_path / "in", [main(1, "a", n=1), main(2, "b"), main(3, "c", n=1)])
    result = spur("convert", trace, "-o", tmp_path / "out.fxt",
                  *(f"--span={rule}" for rule in rules), status=status)
    assert message in result.stderr and not (tmp_path / "out.fxt").exists()


@pytest.mark.parametrize("seed", range(4))
def test_any_disorder_shows_every_event(form, tmp_path, seed):
    chance = random.Random(seed)
    names = ["a_start", "a_end", "b_begin", "b_end", "c_entry", "c_exit", "plain"]
    events = []
    for i in range(1500):
        name = chance.choice(names)
        events.append(chance.choice([main, other])(i, name, **{name: i}))
        if chance.random() < 0.01:
            events.append(Loss(i, 1))
    timeline = convert(tmp_path / f"out.{form}", write(tmp_path / "in", events))
    assert sorted(s.args[name] for s in timeline.slices for name in names if name in s.args) \
        == list(range(1500))
