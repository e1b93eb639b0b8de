"""Every kind of class, from the small cases of this and other suites, in both languages."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from convert.outputs import convert

from support.cases import read_cases, write_trace
from support.tools import SOURCE, babeltrace, spur

TESTS = SOURCE / "tests"
LOWERING = read_cases(TESTS / "convert" / "lowering.cases")


def changes_in(result):
    return re.findall(r"^spur: warning: (\d.*)", result.stderr, re.M)


def lines(result):
    return [line.rstrip() for line in result.stdout.splitlines()]


@pytest.mark.parametrize("title", LOWERING)
def test_nearest_form(tmp_path, title):
    case = LOWERING[title]
    trace, output = write_trace(tmp_path / "in", case), tmp_path / "out"
    result = spur("convert", trace, "-o", output, "--format=ctf1")
    assert changes_in(result) == case.get("changes", "").splitlines()
    assert lines(spur("print", output)) == lines(babeltrace(output)) == case["output"].splitlines()

    result = spur("convert", trace, "-o", tmp_path / "default")
    assert result.stderr.endswith("as ctf2\n" if "changes" in case else "as ctf1\n")
    assert spur("print", tmp_path / "default").stdout == spur("print", trace).stdout


def problem_with(case, folder):
    """Through CTF 2 and back, and straight to CTF 1.8. Text differs only where a warning says."""
    trace = write_trace(folder / "in", case)
    for source, name, form in ((trace, "two", "ctf2"), (folder / "two", "back", "ctf1"),
                               (trace, "one", "ctf1")):
        before = spur("print", source, status=None)
        result = spur("convert", source, "-o", folder / name, "--format", form, status=None)
        after = spur("print", folder / name, status=None)
        if result.returncode != before.returncode or after.returncode:
            return name, result.stderr, after.stderr
        may_differ = any("tag field" in change or form == "ctf1" for change in changes_in(result))
        if len(lines(after)) != len(lines(before)) or (
                after.stdout != before.stdout and not may_differ):
            return name, before.stdout, after.stdout
    return None


@pytest.mark.parametrize("name", ["read/decoding", "metadata/tsdl", "metadata/ctf2"])
def test_cases_of_other_suites(tmp_path, name):
    cases = read_cases(TESTS / f"{name}.cases")
    folders = [tmp_path / str(i) for i in range(len(cases))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(problem_with, cases.values(), folders)
    assert {title: problem for title, problem in zip(cases, found) if problem} == {}


def test_overlapping_labels_become_separate_ranges(tmp_path):
    trace = write_trace(tmp_path / "in", {
        "fields": "enum : i8 { a = -2 ... 2, b = -5 ... 5, c = 0 } k;"
                  "variant <k> { u8 a; string b; u16 c; } v;",
        "stream": 'fc "x" 00  00 07  04 "y" 00'})
    assert lines(spur("print", convert(trace, tmp_path / "out", "--format=ctf2"))) == (
        lines(spur("print", trace)))


@pytest.mark.parametrize("context, payload, stream, text", [
    ("u8 n; u8 a[n];", "", "01 02", "{ context = { n = 1, a = [ [0] = 2 ] } }"),
    ("u8 n; struct { u8 n; char a[event.context.n]; } s;", "u8 context;", '01 02 "A" 03',
     '{ context_ = { n = 1, s = { n = 2, a_length = 1, a = "A" } }, context = 3 }'),
    ("u8 n; enum : u8 { a } k; variant <k> { u8 a; } v;", "char t[event.context.n];",
     '01 00 02 "A"',
     '{ context = { n = 1, k = ( "a" : container = 0 ), v = { 2 } }, t_length = 1, t = "A" }')])
def test_context_that_babeltrace_would_crash_on(tmp_path, context, payload, stream, text):
    trace = write_trace(tmp_path / "in", {
        "tsdl": "event { name = e; context := struct { %s }; fields := struct { %s }; };"
                % (context, payload), "stream": stream})
    output = tmp_path / "out"
    assert "1 event context became" in spur("convert", trace, "-o", output).stderr
    assert lines(spur("print", output)) == lines(babeltrace(output)) == [f"e: {text}"]


def test_labels_for_impossible_values_are_dropped(tmp_path):
    trace = write_trace(tmp_path / "in", {
        "fields": "enum : i8 { low = -300 ... 0, high = 1000 } k;", "stream": "80 01"})
    assert lines(babeltrace(convert(trace, tmp_path / "out"))) == lines(spur("print", trace))
