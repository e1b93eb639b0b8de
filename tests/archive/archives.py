"""Driving an archive through drive.c, and reading what came of it."""

import re
import signal
from collections import namedtuple

from support.recording import PROGRAMS, Source
from support.tools import BUILD, babeltrace, run, spur

DRIVE = BUILD / "tests" / "archive" / "drive_archive"
TRACE = "ust/uid/0/64-bit"
KILLED = -signal.SIGKILL

Totals = namedtuple("Totals", "recorded dropped overwritten unwritten")


def lines_of(script):
    return "".join(line.strip() + "\n" for line in re.split("[;\n]", script) if line.strip())


def drive(folder, script, errors=0, **options):
    """Runs commands, which lines or semicolons divide. Relative paths are in the folder."""
    result = run(DRIVE, input=lines_of(script), cwd=folder, **options)

    def answers(kind):
        return re.findall(f"^{kind} (.*)", result.stdout, re.M)

    result.answers = answers
    result.paths = [folder / path for path in answers("path")]
    result.totals = [Totals(*map(int, line.split())) for line in answers("totals")]
    result.errors = answers("error")
    assert len(result.errors) == errors, result.errors
    return result


def tally(*traces):
    """The losses and each source's ticks. Fails on damage, missing packets and repeats."""
    lost, *lines = run(PROGRAMS / "tally", *traces).stdout.splitlines()
    rows = [[int(word) for word in line.split()] for line in lines]
    return int(lost), {row[0]: Source(*row[1:]) for row in rows}


def span(first, count):
    return Source(count, first, first + count - 1, 0)


def read(*traces):
    """Babeltrace's lines and losses, once both readers have found nothing else to say."""
    check = spur("check", *traces)
    assert "warning" not in check.stdout + check.stderr, check
    result = babeltrace(*traces)
    losses = re.findall(r"WARNING: Tracer discarded (\d+) event", result.stderr)
    assert len(losses) == len(result.stderr.splitlines()), result.stderr[:2000]
    return result.stdout.splitlines(), sum(map(int, losses))


def names(*traces):
    """What the state events name, in order."""
    return re.findall(r'test:name: .*name = "(\w+)" }$', "\n".join(read(*traces)[0]), re.M)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def contents_of(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}
