"""What the daemon's tests share."""

import contextlib
import subprocess

import pytest

from support.daemon import Refusal
from support.recording import tally
from support.tools import BUILD

EMITTER = BUILD / "tests" / "daemon" / "emitter"
BLOCKING = {"name": "channel0", "blocking_timeout_us": 2**64 - 1}


class Emitter:
    def __init__(self, daemon, **options):
        self.process = daemon.popen(EMITTER, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                    bufsize=1, **options)
        self.pid = self.process.pid
        self.answer()

    def answer(self):
        return int(self.process.stdout.readline())

    def begin(self, order, count=0):
        print(order, count, file=self.process.stdin)

    def emit(self, order, count=0):
        self.begin(order, count)
        return self.answer()

    def end(self):
        """Ends a flow or a storm. Returns how many ticks there have been."""
        self.emit("rest")
        return self.answer()


@contextlib.contextmanager
def refused(status, words):
    with pytest.raises(Refusal, match=words) as caught:
        yield
    assert caught.value.status == status


def recording(control, name, output, channel=None, pattern="test:tick", **settings):
    control.create(name, output, **settings)
    if channel:
        control.enable_channel(name, new_channel=channel)
    control.enable_event(name, rule={"pattern": pattern})
    control.start(name)


def ticks_in(trace):
    lost, sources = tally(trace)
    assert lost == 0
    return sources.get(0)


def subscribe(daemon, trigger=None):
    subscription = daemon.connect()
    subscription.subscribe(name=trigger)
    return subscription


def on_alarm(control, *actions, name=None, **rule):
    condition = {"kind": "event_matches", "rule": {"pattern": "test:alarm", **rule}}
    return control.add_trigger(name=name, condition=condition, actions=actions or [{}])
