"""The tests that cannot pass under qemu-user, by the start of their names, and why."""

LIMITS = {
    "qemu-user cannot map a page twice with mremap(), so all gates stay open": [
        "a_gate_is_open_if_its_event_may_be_on[mapped]", "gates_are_closed_with_no_recorder"],
    "qemu-user has no PR_SET_CHILD_SUBREAPER": [
        "every_event_arrives[daemonize", "leftover_children_are_recorded_until_a_signal"],
    "qemu-user has no robust futexes": [
        "a_killed_recorder_leaves_a_trace_and_frees_blocked_writers",
        "nor_is_anything_once_the_recorder_is_dead"],
    "qemu-user ignores limits on memory": [
        "too_little_memory_turns_tracing_off_and_is_reported"],
    "qemu-user keeps the memory of threads that have ended": [
        "multitudes_stay_within_the_cap[churn"],
    "qemu-user has a thread of its own": [
        "no_thread_handler_or_descriptor_and_errno_is_kept"],
    "a program of the host's would have to start an emulated one": [
        "a_wrong_secret_is_turned_away", "the_same_tree_as_uftrace", "hints",
        "it_needs_nothing_of_lttngs", "the_other_helpers"],
    "qemu-user does not give an address out again": ["plugins_that_take_one_place_in_turn"],
}


def reason_to_skip(name):
    for reason, starts in LIMITS.items():
        if name.removeprefix("test_").startswith(tuple(starts)):
            return reason
    return None
