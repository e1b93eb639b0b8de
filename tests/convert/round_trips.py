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


def summary(result):
    """babeltrace2 2.0.4 may print an earlier text for an empty one, but does so in both traces."""
    text = result.stdout.encode(errors="surrogateescape")
    return result.returncode, hashlib.sha256(text).hexdigest(), sorted(losses_in(result.stderr))


def problem_with(case, folder):
    source, two, one, anew = corpus() / case["path"], folder / "two", folder / "one", folder / "anew"
    original = spur("print", source, status=None)
    if original.returncode:
        return None if case["status"] == "disputed" else "it cannot be read"
    is_ctf1 = case["path"].startswith("ctf1")
    for start, output, options in ((source, two, ["--format=ctf2"]), (two, one, ["--format=ctf1"]),
                                   (source, anew, ["--format=ctf2", "-e", "*"])):
        warnings = spur("convert", start, "-o", output, *options).stderr
        spur("check", output)
        result = spur("print", output)
        may_differ = ORDER_IS_LOST.search(case["path"]) or (
            output != two and "tag field" in warnings) or (
            output == one and not is_ctf1 and "warning" in warnings)
        if result.stdout.count("\n") != original.stdout.count("\n") or (
                summary(result) != summary(original) and not may_differ):
            return f"Spur's text of '{output.name}' differs"
    if is_ctf1 and case["bt2.0.4"] == "ok":
        if summary(babeltrace(one, status=None)) != summary(babeltrace(source)):
            return "babeltrace2's text differs"
    if case["bt2.1"] == "ok" and os.environ.get("SPUR_BABELTRACE21"):
        if summary(babeltrace21(two, status=None)) != summary(babeltrace21(source)):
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
