"""Times single calls beside NumPy. A ratio is NumPy's time over ours."""

import argparse
import re
import sys

from ..ratios import SUMMARY_HEADING, summary
from .cases import CALLS, Call
from .measure import Contest
from .names import NAMES

SIZES = [100, 1_000_000]
SETS = {"calls": CALLS, "names": NAMES}


def compare(calls: list[Call], size: int, seconds: float, title: str = "") -> dict[str, float]:
    """Prints a line for each call, and returns the ratios of those that gave NumPy's result."""
    contest = Contest(size)
    ratios = {}
    print(f"{title or f'{size:,} elements':50}{'NumPy, µs':>12}{'ours, µs':>12}{'ratio':>9}")
    for call in calls:
        label = f"{call.name:20}{call.statement:30}"
        if fault := contest.check(call):
            print(f"{label}WRONG: {fault}", flush=True)
            continue
        theirs, ours = contest.time(call, seconds)
        ratios[call.name] = theirs / ours
        print(f"{label}{theirs * 1e6:12.3f}{ours * 1e6:12.3f}{theirs / ours:9.3f}", flush=True)
    print()
    return ratios


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench calls", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a regular expression for names")
    parser.add_argument("--size", type=int, action="append", help=f"elements; by default {SIZES}")
    parser.add_argument("--seconds", type=float, default=0.05, help="for each call and library")
    parser.add_argument("--set", choices=SETS, default="calls", help="names: rarer functions")
    options = parser.parse_args(arguments)
    listed = SETS[options.set]
    calls = [call for call in listed if re.search("|".join(options.names), call.name)]
    if not calls:
        parser.error(f"no name matches; the calls are {', '.join(call.name for call in listed)}")
    if min(sizes := options.size or SIZES) < 16:
        parser.error("a size must be at least 16")
    results = {size: compare(calls, size, options.seconds) for size in sizes}
    print(SUMMARY_HEADING)
    for size, ratios in results.items():
        if ratios:
            print(summary(f"{options.set}, {size:,} elements", ratios))
    return any(len(ratios) < len(calls) for ratios in results.values())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
