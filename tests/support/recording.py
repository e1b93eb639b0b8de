"""Recording the test programs, and reading what came of it."""

import re
import resource
import subprocess
from collections import namedtuple

from support.tools import BUILD, SANITIZE, SOURCE, SPUR, babeltrace, need, run, spur

PROGRAMS = BUILD / "tests" / "record"
SUMMARY = re.compile(r"spur: recorded (\d+) events? \((\d+) bytes, (\d+) lost\) in (.*)\n\Z")

Summary = namedtuple("Summary", "recorded bytes lost path")
Source = namedtuple("Source", "count first last gaps")


def summary_of(stderr):
    match = SUMMARY.search(stderr)
    assert match, stderr
    return Summary(int(match[1]), int(match[2]), int(match[3]), match[4])


def record(trace, program, *arguments, options=(), **run_options):
    result = spur("record", "-o", trace, *options, "--", PROGRAMS / program, *arguments,
                  **run_options)
    result.summary = summary_of(result.stderr)
    return result


def start_recording(trace, program, *arguments, options=(), **popen_options):
    command = [SPUR, "record", "-o", trace, *options, "--", PROGRAMS / program, *arguments]
    return subprocess.Popen(
        [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.PIPE, text=True, bufsize=1, **popen_options)


def whole(count):
    return Source(count, 0, count - 1, 0)


def tally(trace):
    """The losses that the trace counts, and what it holds of each source's ticks."""
    lost, *lines = run(PROGRAMS / "tally", trace).stdout.splitlines()
    rows = [[int(word) for word in line.split()] for line in lines]
    return int(lost), {row[0]: Source(*row[1:]) for row in rows}


def payloads(text):
    """Each line of babeltrace2's text as its name and payload."""
    return [re.sub(r'^\[.*?\) \S+ (\S+) \{ vpid = .*?" \}, ', r"\1 ", line)
            for line in text.splitlines()]


def babeltrace_counts(trace):
    """Events and losses according to babeltrace2, with the usual limit on descriptors."""
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    result = babeltrace(trace, preexec_fn=limit)
    counts = re.findall(r"WARNING: Tracer discarded (\d+) event", result.stderr)
    assert len(counts) == len(result.stderr.splitlines()), result.stderr[:2000]
    return result.stdout.count("\n"), sum(map(int, counts))


def compile_program(compiler, source, output, *flags, status=0):
    """Builds against the build tree, as a user would."""
    name, *language = compiler.split()
    sanitizers = [f"-fsanitize={SANITIZE}"] if SANITIZE else []
    return run(need(name), *language, f"-I{SOURCE / 'include'}", *sanitizers, source, "-x", "none",
               "-o", output, *flags, status=status, env={"LC_ALL": "C"})


SHARED = [f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-lspur-trace"]
STATIC = [BUILD / "lib" / "libspur-trace.a"]
COMPILERS = ["gcc -std=c11", "g++ -x c++ -std=c++17", "clang -std=c11", "clang++ -x c++ -std=c++17"]
