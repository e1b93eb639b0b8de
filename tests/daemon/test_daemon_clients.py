"""No client, however slow, silent or wrong, is in another's way."""

import os
import resource
import select

import pytest
from driving import refused, subscribe

from support.daemon import FAILED, FRAME, VERSION, frame, wait_until


@pytest.mark.parametrize("body, words", [
    (b"", "JSON object at byte 0"),
    (b'{"command": "start"', "JSON object at byte 19"),
    (b'{"command": "list_sessions"} {}', "JSON object"),
    (b'{"command": "list_sessions"}\0x', "JSON object"),
    (b"[" * 100000, "JSON object"),
    (b"[]", "expected object, not array"),
    (b"{}", "names no command"),
    (b'{"command": "start"}', "names no recording session"),
    (b'{"command": "fly"}', "command: 'fly' is unknown"),
    (b'{"colour": 1}', "'colour' is unknown"),
    (b'{"session": 1}', "session: expected string, not int"),
    (b'{"session": "a\\u0000b"}', "without NULs"),
    (b'{"session": "\xff"}', "not UTF-8"),
    (b'{"value": -1}', "value: the number is out of range"),
    (b'{"value": 1.5}', "expected int"),
    (b'{"ids": [4294967296]}', "out of range"),
    (b'{"actions": [null]}', "actions: expected object, not null"),
    (b'{"condition": {"rule": {"exclusions": [1]}}}', "condition: rule: exclusions: expected"),
    (b'{"condition": {"ratio": 1.01}}', "from 0 to 1"),
], ids=lambda value: str(value)[:30])
def test_a_bad_request_is_refused_and_the_connection_goes_on(control, body, words):
    control.socket.sendall(frame(body))
    with refused(FAILED, words):
        control.receive()
    assert control.list_sessions() == []


@pytest.mark.parametrize("data, words", [
    (FRAME.pack(VERSION + 1, 0, 0), "another version"),
    (b"GET / HTTP/1.0\r\n\r\n", "another version"),
    (FRAME.pack(VERSION, 0, 2**32 - 1), "too long"),
])
def test_a_bad_frame_ends_the_connection(control, data, words):
    control.socket.sendall(data)
    with refused(FAILED, words):
        control.receive()
    with pytest.raises(ConnectionResetError):
        control.receive()


def test_a_subscription_takes_no_requests(daemon):
    with refused(FAILED, "takes no requests"):
        subscribe(daemon).list_sessions()


def test_a_request_may_trickle_in(daemon, control):
    slow = daemon.connect()
    for byte in frame({"command": "list_sessions"}):
        assert control.list_triggers() == []
        slow.socket.send(bytes([byte]))
    assert slow.receive() == []


def test_a_client_that_does_not_read_only_holds_itself_up(daemon, control):
    control.create("a")
    deaf = daemon.connect()
    request = frame({"command": "list_sessions"})
    deaf.socket.sendall(request * 2000)
    for _ in range(300):
        assert control.list_triggers() == []
    assert all(deaf.receive()[0]["name"] == "a" for _ in range(2000))


def test_a_client_that_leaves_early_is_still_obeyed(daemon, control):
    hasty = daemon.connect()
    hasty.socket.sendall(frame({"command": "create", "new_session": {"name": "a"}}) + b"\1")
    hasty.close()
    wait_until(control.list_sessions)


def is_closed(connection):
    waiting = select.poll()
    waiting.register(connection.socket, select.POLLRDHUP)
    return bool(waiting.poll(0))


def test_silent_connections_make_way_and_subscribers_stay(place):
    place.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    subscription = subscribe(place)
    silent = [place.connect() for _ in range(300)]
    assert place.connect().list_sessions() == []
    assert len(os.listdir(f"/proc/{place.pid}/fd")) < 64
    assert is_closed(silent[0]) and not is_closed(silent[-1]) and not is_closed(subscription)


def test_commands_get_in_when_no_descriptor_is_left(daemon, control):
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
    used = {int(name) for name in os.listdir(f"/proc/{daemon.pid}/fd")}
    first_free = min(set(range(len(used) + 1)) - used)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (first_free, limits[1]))
    for _ in range(5):
        assert daemon.connect().list_sessions() == []
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)


def test_unread_replies_are_bounded(daemon, control):
    control.create("large")
    for number in range(36):
        exclusions = [f"{number}{'x' * 1000}"] * 100
        control.enable_event("large", rule={"exclusions": exclusions})
    hoarders = [daemon.connect() for _ in range(24)]
    for hoarder in hoarders:
        hoarder.socket.sendall(frame({"command": "list_sessions"}))
        assert select.select([hoarder.socket], [], [], 60)[0]
    assert control.list_triggers() == []
    assert is_closed(hoarders[0]) and hoarders[-1].receive()[0]["name"] == "large"


def test_what_a_user_can_make_is_bounded(control):
    control.create("a")
    with refused(FAILED, "at most 64 channels"):
        for number in range(65):
            control.enable_channel("a", new_channel={"name": f"c{number}"})
    with refused(FAILED, "at most 4 MiB"):
        for number in range(50):
            rule = {"exclusions": [f"{number}{'x' * 1000}"] * 100}
            control.enable_event("a", channel="c0", rule=rule)
    with refused(FAILED, "at most 256 recording sessions"):
        for number in range(256):
            control.create(f"s{number}")
    with refused(FAILED, "at most 1024 triggers"):
        for _ in range(1025):
            control.add_trigger(condition={"kind": "rotation_ongoing", "session": "a"},
                                actions=[{}])
