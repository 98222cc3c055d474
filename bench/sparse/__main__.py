"""Times each case and its peer in one process, taking turns, and checks that they agree.

A time is the least of the rounds' medians, after a warm-up. Our calls wait for their results.
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import stitchjit as sj

from ..process import keep_freed_pages, wait_until_idle
from ..ratios import SUMMARY_HEADING, difference, summary
from .cases import Case, all_cases


def median_time(call: Callable[[], Any], seconds: float) -> float:
    wait_until_idle()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(case: Case, rounds: int, seconds: float) -> float | None:
    """Prints a row, and returns the peer's time over ours, or None if the results differ."""
    ours, theirs = case.build(np.random.default_rng(0))
    if fault := difference(ours(), theirs()):
        print(f"{case.group:28}{case.name:40}FAILED: our result {fault}")
        return None
    calls = [lambda: sj.sync(ours()), theirs]
    median_time(calls[0], 2 * seconds)
    found = [[median_time(call, seconds) for call in calls] for _ in range(rounds)]
    mine, peer = (min(times[i] for times in found) for i in (0, 1))
    print(f"{case.group:28}{case.name:40}{mine * 1e6:10.1f}{peer * 1e6:10.1f}{peer / mine:8.2f}")
    return peer / mine


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("./dev bench sparse", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="part of a group's or case's name")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.1, help="for each library in a round")
    options = parser.parse_args(arguments)
    keep_freed_pages()
    print(f"{'In microseconds':68}{'ours':>10}{'peer':>10}{'ratio':>8}")
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    has_failed = False
    for case in all_cases():
        if options.pattern in f"{case.group} {case.name}":
            ratio = compare(case, options.rounds, options.seconds)
            has_failed |= ratio is None
            if ratio is not None:
                ratios[case.group][case.name] = ratio
    print(f"\n{SUMMARY_HEADING}", *(summary(*group) for group in ratios.items()), sep="\n")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
