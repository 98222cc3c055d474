"""Times calls beside their peers in one process, taking turns, and checks that they agree.

A time is the least of the rounds' medians. Our calls wait for their results. A ratio is the
quickest peer's time over ours.
"""

import argparse
import re
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import stitchjit as sj

from .calls.measure import median_time
from .process import keep_freed_pages
from .ratios import SUMMARY_HEADING, difference, summary

Calls = Sequence[Callable[[], Any]]  # Ours, and then each peer's.


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    build: Callable[[np.random.Generator], Calls]
    # How our result differs from the first peer's, if it does.
    check: Callable[[Any, Any], str | None] = difference


def _compare(case: Case, rounds: int, seconds: float) -> float | None:
    """Prints a row, and returns the ratio unless our result is wrong."""
    ours, *peers = case.build(np.random.default_rng(0))
    title = f"{case.group:28}{case.name:40}"
    if fault := case.check(ours(), peers[0]()):
        print(f"{title}WRONG: our result {fault}", flush=True)
        return None
    timers = [timeit.Timer(call) for call in (lambda: sj.sync(ours()), *peers)]
    median_time(timers[0], 2 * seconds)
    found = [[median_time(timer, seconds) for timer in timers] for _ in range(rounds)]
    mine, *theirs = map(min, zip(*found, strict=True))
    print(
        f"{title}{mine * 1e6:12.1f}{min(theirs) * 1e6:12.1f}{min(theirs) / mine:8.2f}", flush=True
    )
    return float(min(theirs) / mine)


def main(name: str, cases: Iterable[Case], arguments: Sequence[str] | None = None) -> int:
    """The command ``./dev bench NAME``. It fails if any result is wrong."""
    parser = argparse.ArgumentParser(f"./dev bench {name}", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the rows")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.1, help="for each library in a round")
    options = parser.parse_args(arguments)
    keep_freed_pages()
    print(f"{'In microseconds':68}{'ours':>12}{'best peer':>12}{'ratio':>8}")
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    is_wrong = False
    for case in cases:
        if re.search(options.pattern, f"{case.group} {case.name}"):
            ratio = _compare(case, options.rounds, options.seconds)
            is_wrong |= ratio is None
            if ratio is not None:
                ratios[case.group][case.name] = ratio
    print(f"\n{SUMMARY_HEADING}", *(summary(*group) for group in ratios.items()), sep="\n")
    return int(is_wrong)
