"""Runs the cases in the *.cases files through the commands."""

from pathlib import Path

import pytest

from support.cases import marked_place, read_cases, write_trace
from support.tools import babeltrace, babeltrace21, spur

CASES = {f"{path.stem}: {title}": case
         for path in sorted(Path(__file__).parent.glob("*.cases"))
         for title, case in read_cases(path).items()}


def cases(section, language=""):
    return [pytest.param(case, id=title) for title, case in CASES.items()
            if section in case and title.startswith(language)]


def shared_cases(language):
    return [each for each in cases("output", language) if "babeltrace" not in each.values[0]]


@pytest.mark.parametrize("case", cases("output"))
def test_prints_and_checks(case, tmp_path):
    trace = write_trace(tmp_path, case)
    result = spur("print", trace)
    assert (result.stdout, result.stderr) == (case["output"] + "\n", "")

    findings = spur("check", trace, status=3 if "note" in case else 0).stdout.splitlines()[:-1]
    assert findings == ([f"{trace}/metadata: {marked_place(case)}: {case['note']}"]
                        if "note" in case else [])


@pytest.mark.parametrize("case", cases("error"))
def test_refuses(case, tmp_path):
    result = spur("print", write_trace(tmp_path, case), status=1)
    assert result.stderr == f"spur: {tmp_path}/metadata: {marked_place(case)}: {case['error']}\n"


@pytest.mark.parametrize("case", shared_cases("tsdl"))
def test_babeltrace_agrees(case, tmp_path):
    assert babeltrace(write_trace(tmp_path, case)).stdout == case["output"] + "\n"


@pytest.mark.parametrize("case", shared_cases("ctf2"))
def test_babeltrace21_agrees(case, tmp_path):
    assert babeltrace21(write_trace(tmp_path, case)).stdout == case["output"] + "\n"
