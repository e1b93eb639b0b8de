"""Runs every CTF case of the public corpus, and prints the tally beside Babeltrace's."""

import csv
import hashlib
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpus.elements import event_from_json, events_in_listing

from support.tools import corpus, need, run, spur

# Disputed cases where Spur differs from the verdict of their suite; docs/formats.md says why.
KNOWN_DIFFERENCES = {
    "ctf1/valid/suite-stream-integer-large-size",
    "ctf1/invalid/suite-meta-variant-string-fields",
}
# A narrow timestamp_begin steps back in these. CTF 1.8 calls that a wrap; yactfr starts afresh.
TIMES_DIFFER = {f"ctf1/valid/yactfr-{name}"
                for name in ("clk-vals", "all-basic-features-le", "all-basic-features-be")}


def folder_of(case, scratch):
    path = corpus() / case["path"]
    if path.is_dir():
        return path
    folder = scratch / case["path"]
    folder.mkdir(parents=True)
    (folder / "metadata").write_bytes(path.read_bytes())
    return folder


def run_spur(*arguments):
    """A crash or a hang fails whatever the case."""
    result = spur(*arguments, status=None, timeout=60)
    assert result.returncode in (0, 1, 3) and "Sanitizer" not in result.stderr, (arguments, result)
    assert "runtime error" not in result.stderr, (arguments, result)
    return result


def lines_in_any_order(text):
    return sorted(re.sub(r" \(\+[\d?.]+\)", "", text).splitlines())


def loss_warnings(text, folder):
    return [line.replace(f"{folder}/", "").replace("UUID", "UID")
            for line in text.splitlines() if line.startswith("WARNING: Tracer discarded")]


def reference_text(path):
    """zstd passes a file that is not compressed through."""
    return run(need("zstd"), "-dcf", corpus() / path).stdout


def text_problem(case, folder, result):
    if "ignore order" in case["note"]:
        expected = reference_text(case["expected"])
        is_same = lines_in_any_order(result.stdout) == lines_in_any_order(expected)
    else:
        digest = hashlib.sha256(result.stdout.encode(errors="surrogateescape")).hexdigest()
        is_same = digest == case["sha256"]
    if not is_same:
        return "the text differs"
    files = list(corpus().glob(f"expected/{case['path']}.warnings*"))
    expected = reference_text(files[0]) if files else ""
    if loss_warnings(result.stderr, folder) != loss_warnings(expected, folder):
        return "the loss warnings differ"
    return None


def listing_problem(case, folder):
    records = run_spur("print", "--format=jsonl", folder).stdout.splitlines()
    lines = run_spur("print", "--clock-cycles", folder).stdout.splitlines()
    events = [event_from_json(json.loads(record), line) for record, line in zip(records, lines)]
    expected = events_in_listing(corpus() / case["expected"])
    if case["path"] in TIMES_DIFFER:
        for event in events + expected:
            event.cycles = None
    return None if events == expected else "the values differ from the listing"


def valid_problem(case, folder):
    result = run_spur("print", folder)
    if result.returncode != 0:
        return f"exit status {result.returncode}: {result.stderr[:300]}"
    checked = run_spur("check", folder)
    if case["status"] == "agreed" and checked.returncode != 0:
        return f"check finds fault: {checked.stdout[:300]}"
    if case["reference"] == "yactfr":
        return listing_problem(case, folder)
    return None if case["sha256"] == "-" else text_problem(case, folder, result)


def invalid_problem(case, folder):
    run_spur("print", folder)
    return "not reported" if run_spur("check", folder).returncode == 0 else None


def is_valid(case):
    return "/valid/" in case["path"]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """The rows of cases.tsv, each with its "problem" or None."""
    scratch = tmp_path_factory.mktemp("corpus")
    with open(corpus() / "cases.tsv", newline="") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
                if not row["path"].startswith("fxt/")]

    def judge(case):
        problem = valid_problem if is_valid(case) else invalid_problem
        return {**case, "problem": problem(case, folder_of(case, scratch))}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(judge, rows))


def problems(cases, status):
    return {case["path"]: case["problem"] for case in cases
            if case["status"] == status and case["problem"]}


def test_agreed_cases(cases):
    assert problems(cases, "agreed") == {}


def test_disputed_cases(cases):
    found = problems(cases, "disputed")
    assert set(found) == KNOWN_DIFFERENCES, found


def tally(cases, valid):
    """How many cases there are, and how many Spur and each Babeltrace get right."""
    chosen = [case for case in cases if is_valid(case) == valid]
    right = "ok" if valid else "fail"
    return [len(chosen), sum(not case["problem"] for case in chosen),
            *(sum(case[peer] == right for case in chosen) for peer in ("bt2.1", "bt2.0.4"))]


def test_tally(cases, capsys):
    table = [["", "cases", "Spur", "Babeltrace 2.1", "Babeltrace 2.0.4"]]
    for title, folder in (("CTF 1.8", "ctf1/"), ("CTF 2", "ctf2/")):
        chosen = [case for case in cases if folder in case["path"]]
        table += [[f"{title}, valid: read", *tally(chosen, True)],
                  [f"{title}, invalid: reported", *tally(chosen, False)]]
    with capsys.disabled():
        print("", *("{:27}{:>6}{:>6}{:>16}{:>18}".format(*row) for row in table), sep="\n")
    _, ours, theirs, _ = tally(cases, True)
    assert ours > theirs
