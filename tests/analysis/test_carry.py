"""Which events a later piece needs."""

from support.events import on_cpu, switch, thread, write
from support.tools import BUILD, run

main, stranger = thread(1), thread(2, pid=2)


def carried(folder, events, copy_bytes=8, **options):
    result = run(BUILD / "tests" / "analysis" / "list_carried",
                 write(folder / "in", events, **options), copy_bytes)
    patterns, times, left_out = result.stdout.splitlines()
    return patterns.split(), [int(time) for time in times.split()], int(left_out)


def test_nothing_to_carry(tmp_path):
    assert carried(tmp_path, [main(1, "a"), main(2, "lone_start")]) == ([], [], 0)


def test_the_latest_of_each_and_the_open_spans(tmp_path):
    patterns, times, _ = carried(tmp_path, [
        main(1, "spur:thread_name", name="old"), main(2, "spur:thread_name", name="new"),
        main(3, "spur:counter", name="c", value=1), stranger(4, "spur:counter", name="c", value=1),
        main(5, "spur:counter", name="c", value=2), main(6, "a*_start"), main(7, "a*_start"),
        main(8, "a*_end"), main(9, "state", n=1), main(10, "state", n=2), main(11, "state", n=1),
        main(12, "ros2:rcl_node_init"), main(13, "ab_start")], states=["state"])
    assert times == [2, 4, 5, 6, 10, 11, 12]
    assert patterns == ["spur:thread_name", "spur:counter", r"a\*_start", r"a\*_end", "state",
                        "ros2:rcl_node_init"]


def test_a_thread_that_has_exited_is_forgotten(tmp_path):
    cpu = on_cpu(0)
    _, times, _ = carried(tmp_path, [
        cpu(1, "sched_process_fork", child_tid=5), cpu(2, "sched_process_fork", child_tid=6),
        switch(3, 0, 0, 5), cpu(4, "syscall_entry_exit"), cpu(5, "sched_process_exit", tid=5),
        switch(6, 0, 5, 6), switch(7, 1, 0, 7)],
        unused=[cpu(0, "syscall_exit_exit")], domain="kernel")
    assert times == [2, 6, 7]


def test_what_does_not_fit_is_counted(tmp_path):
    events = [main(i, "state", n=i) for i in range(5)]
    assert carried(tmp_path, events, 20 << 20, states=["state"])[1:] == ([0, 1, 2], 2)
