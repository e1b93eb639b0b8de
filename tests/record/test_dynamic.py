"""Events defined at run time, from Python: random nested types, and unsound ones."""

import sys

import pytest

from support.recording import payloads, record
from support.tools import BUILD, SANITIZE, SOURCE, babeltrace, babeltrace21, run, spur

BINDING = [sys.executable, SOURCE / "tests" / "record" / "programs" / "binding.py",
           BUILD / "lib" / "libspur-trace.so"]


@pytest.fixture(name="env")
def environment():
    if not SANITIZE:
        return {}
    runtime = run("gcc", "-print-file-name=libasan.so").stdout.strip()
    return {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("version, peer", [(1, babeltrace), (2, babeltrace21)])
def test_random_types_come_back(tmp_path, env, seed, version, peer):
    options = ["--format", f"ctf{version}", "--memory", "4M"]
    expected = record(tmp_path, *BINDING, seed, options=options, env=env).stdout.splitlines()
    assert payloads(spur("print", tmp_path).stdout) == expected
    assert payloads(peer(tmp_path).stdout) == expected


def test_unsound_definitions_stay_off_and_are_explained(tmp_path, env):
    result = record(tmp_path, *BINDING, "unsound", env=env)
    assert result.stdout == "000000001"
    for name, reason in {
        "cycle": "struct 'loop': field 'next': its type contains itself",
        "deep": "nests too deeply",
        "empty_enum": "enum 'e': it has 0 labels",
        "label": "label 'big' does not fit",
        "no_schema": "at odds with its sizes or schema",
        "size": "at odds with its sizes or schema",
        "twice": "field 'f': its name is taken",
        "name": "not a C identifier",
    }.items():
        [line] = [line for line in result.stderr.splitlines() if f"'bad:{name}' is not" in line]
        assert reason in line
    assert 'good: "é\\: ' in babeltrace(tmp_path).stdout


def test_without_a_recorder_everything_is_off(env):
    assert run(*BINDING, "unsound", env=env).stdout == "000000000"
