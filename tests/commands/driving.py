"""What the tests of lttng's commands share."""

import json
import re
import shlex
import subprocess
from pathlib import Path

from support.tools import BUILD, babeltrace

HERE = Path(__file__).parent
APP = BUILD / "tests" / "commands" / "spur" / "app"
LTTNG_APP = BUILD / "tests" / "commands" / "lttng" / "app"
STAMP = r"\d{8}-\d{6}"


class Shell:
    """Runs `spur` as a user would type it, in a folder, beside a private daemon or none."""

    def __init__(self, daemon, folder):
        self.daemon, self.folder = daemon, folder

    def run(self, line, **options):
        return self.daemon.spur(*shlex.split(line), **{"cwd": self.folder, **options})

    def __call__(self, *lines):
        """Returns what the last one printed. None may warn."""
        for line in lines:
            result = self.run(line)
            assert result.stderr == "", (line, result.stderr)
        return result.stdout

    def refusal(self, line, status=1):
        result = self.run(line, status=status)
        assert result.stderr.startswith("spur: ") and result.stderr.count("\n") == 1
        assert result.stdout == ""
        return result.stderr

    def json(self, line="status"):
        return json.loads(self(line + " --json"))

    def names(self):
        return [session["name"] for session in self.json("list")]

    def emit(self, first, end):
        """Runs the program, and returns its process id."""
        return int(self.daemon.run(APP, first, end).stdout)

    def start_app(self, program=APP):
        return RunningApp(self.daemon.popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    def numbers(self, folder, event="app:tick"):
        text = babeltrace(self.folder / folder).stdout
        return [int(n) for n in re.findall(rf" {event}: .*\{{ n = (\d+)", text)]


class RunningApp:
    def __init__(self, process):
        self.process = process
        self.pid = int(process.stdout.readline())

    def emit(self, first, end):
        print(first, end, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline()


def settings_of(session):
    """A listing without what two sessions with equal settings may differ in."""
    def by_repr(items):
        return sorted(items, key=repr)

    channels = [{**channel, "totals": None, "rules": by_repr(
        {**rule, "exclusions": sorted(rule["exclusions"])} for rule in channel["rules"])}
        for channel in session["channels"]]
    tracked = {key: ids if ids == "all" else sorted(ids) for key, ids in session["tracked"].items()}
    output = session["snapshot_output"] and {**session["snapshot_output"], "id": None}
    return {**session, "created": None, "totals": None, "live_url": None,
            "channels": by_repr(channels), "tracked": tracked, "snapshot_output": output}
