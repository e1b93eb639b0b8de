"""Takes the valid traces of the public corpus through the other version of CTF and back."""

import csv
import hashlib
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

from convert.outputs import losses_in

from support.tools import babeltrace, babeltrace21, corpus, spur

# Babeltrace reads none of these. Their streams share a file and lack times, so they have no order
# once each has a file.
ORDER_IS_LOST = re.compile(r"yactfr-(all-basic-features-.e|pkt-.*-alt)$")


def valid_cases():
    with open(corpus() / "cases.tsv", newline="") as table:
        return [case for case in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
                if re.match(r"ctf./valid/", case["path"]) and case["events"].isdigit()]


def losses_of(result):
    return sorted(loss for loss in losses_in(result.stderr) if "may have" not in loss)


def summary(result):
    text = result.stdout.encode(errors="surrogateescape")
    return result.returncode, hashlib.sha256(text).hexdigest(), losses_of(result)


def is_like(original, result, warnings, case):
    """Text may differ only for a reason that was given. Overlapping packets move a loss's start."""
    has_reason = ORDER_IS_LOST.search(case["path"]) or "tag field" in warnings or (
        "warning" in warnings and "as ctf1" in warnings and case["path"].startswith("ctf2"))
    counts = [sorted(loss.split(" between")[0] for loss in losses_of(one))
              for one in (original, result)]
    return (result.stdout.count("\n") == original.stdout.count("\n") and counts[0] == counts[1]
            and (result.stdout == original.stdout or has_reason))


def problem_with(case, folder):
    source, two, one = corpus() / case["path"], folder / "two", folder / "one"
    original = spur("print", source, status=None)
    if original.returncode:
        return None if case["status"] == "disputed" else "it cannot be read"
    for start, output, options in ((source, two, ["--format=ctf2"]), (two, one, ["--format=ctf1"]),
                                   (source, folder / "anew", ["--format=ctf2", "-e", "*"])):
        warnings = spur("convert", start, "-o", output, *options).stderr
        spur("check", output)
        if not is_like(original, spur("print", output), warnings, case):
            return f"Spur's text of '{output.name}' differs"
    if case["path"].startswith("ctf1") and case["bt2.0.4"] == "ok":
        if summary(babeltrace(one, status=None)) != summary(babeltrace(source)):
            return "babeltrace2's text differs"
    if case["bt2.1"] == "ok" and os.environ.get("SPUR_BABELTRACE21"):
        if summary(babeltrace21(two, status=None)) != summary(original):
            return "Babeltrace 2.1's text differs"
    return None


def problems_with(cases, scratch):
    def judge(case):
        folder = scratch / case["path"]
        folder.mkdir(parents=True)
        problem = problem_with(case, folder)
        shutil.rmtree(folder)
        return case["path"], problem

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return {path: problem for path, problem in pool.map(judge, cases) if problem}
