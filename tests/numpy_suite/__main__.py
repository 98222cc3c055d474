"""Runs NumPy's own tests, from its installed wheel, with stitchjit in NumPy's place.

It prints a table of outcomes by file, and fails if a failure has no stated reason. Other options go
to pytest: `lib/test_arraypad -k edge --tb=short` shows some tracebacks.
"""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from . import differences, substitution

FOLDERS = {
    "_core": "einsum function_base indexerrors indexing item_selection numeric shape_base umath",
    "fft": "helper pocketfft",
    "lib": """arraypad arraysetops function_base histograms index_tricks nanfunctions polynomial
        shape_base stride_tricks twodim_base type_check ufunclike""",
    "linalg": "linalg regression",
    "random": "smoke",
}
FILES = [f"{folder}/test_{name}" for folder, names in FOLDERS.items() for name in names.split()]


def run_alone(*arguments):
    """In a process of its own, so that no file affects another, and a crash is reported."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(substitution.run, *arguments).result()


def outcomes(file, options):
    """The number of tests that pass, and each failure with its reason."""
    passed, failures = run_alone(file, options)
    found = {x.test: (x, differences.classify(file, x)) for x in failures}
    for failure in run_alone(file, options, set(found))[1] if found else ():
        if (reason := differences.classify(file, failure)) == "unexplained":
            found[failure.test] = failure, reason
    return passed, list(found.values())


def main():
    parser = argparse.ArgumentParser("./dev test numpy", description=__doc__)
    parser.add_argument("files", nargs="*", default=FILES, help="such as lib/test_histograms")
    parser.add_argument("--list", action="store_true", help="list explained failures too")
    arguments, options = parser.parse_known_args()
    os.environ["STITCHJIT_CACHE_DIR"] = "off"
    rows, unexplained = [], 0
    for file in arguments.files:
        passed, failures = outcomes(file, options)
        reasons = [reason for _, reason in failures]
        listed = set()
        for failure, reason in failures:
            key = failure.test.partition("[")[0], reason  # Once for all the parameters of a test.
            if (arguments.list or reason == "unexplained") and key not in listed:
                listed.add(key)
                print(
                    f"{reason}: {file} {failure.test}\n  {failure.line}\n  {failure.error[-300:]}"
                )
        unexplained += reasons.count("unexplained") + (passed == 0)
        counts = ", ".join(f"{name} {count}" for name, count in Counter(reasons).most_common())
        rows.append(f"| `{file}` | {passed} | {len(failures)} | {counts} |")
    print("| File | Passed | Failed | Reasons |", "|---|---|---|---|", *rows, sep="\n")
    return bool(unexplained)


if __name__ == "__main__":
    sys.exit(main())
