"""Records a program with the real LTTng, through a session daemon of the test's own."""

import contextlib
import os
import subprocess
import time
import uuid

from support.tools import need, run


@contextlib.contextmanager
def lttng_daemon(home):
    """Yields the environment that reaches the daemon."""
    env = {"LTTNG_HOME": str(home)}
    daemon = None
    # Root has one daemon per machine, whatever LTTNG_HOME says: use it if it is there.
    if run(need("lttng"), "--no-sessiond", "list", env=env, status=None).returncode != 0:
        daemon = subprocess.Popen(
            [need("lttng-sessiond"), "--no-kernel", "--quiet"], env={**os.environ, **env})
    try:
        deadline = time.monotonic() + 30
        while run("lttng", "--no-sessiond", "list", env=env, status=None).returncode != 0:
            assert time.monotonic() < deadline, "lttng-sessiond did not start"
            time.sleep(0.05)
        yield env
    finally:
        if daemon:
            daemon.terminate()
            daemon.wait()


@contextlib.contextmanager
def lttng_session(env, output, *options):
    """Yields a function that runs an lttng command on a new session, which ends with the block."""
    name = f"spur-test-{uuid.uuid4()}"

    def lttng(*words):
        takes_bare_name = words[0] in ("start", "stop", "rotate")
        return run("lttng", *words, *([name] if takes_bare_name else ["--session", name]), env=env)

    run("lttng", "create", name, "--output", output, *options, env=env)
    try:
        yield lttng
    finally:
        run("lttng", "destroy", name, env=env)
