"""Runs each program at one size and at ten times the work, each in a new process with 2 GB.

Time and peak memory may each grow at most 12 times. At the larger size, the peak may be at most
three times NumPy's, plus 64 MB. Kernels come from a warm disk cache, so compiles hide no growth.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

from .programs import PROGRAMS

MAX_GROWTH = 12
MEGABYTE = 1 << 20
HEADING = f"{'':27}{'size':>7}{'ms':>9}{'growth':>8}{'MB':>7}{'growth':>8}{'NumPy ms':>10}{'MB':>6}"


class Failure(Exception):
    pass


class Cost(NamedTuple):
    seconds: float
    peak: float
    result: float


def measure(name: str, library: str, size: int, rounds: int, limit: float) -> Cost:
    """The cost of the fastest of several processes."""
    command = [sys.executable, "-m", f"{__package__}.worker", name, library, str(size)]
    costs = []
    for _ in range(rounds):
        try:
            process = subprocess.run(command, capture_output=True, text=True, timeout=limit)
        except subprocess.TimeoutExpired:
            raise Failure(f"{library} took over {limit:g} s at size {size}") from None
        if process.returncode != 0:
            cause = process.stderr.strip().rpartition("\n")[2] or f"exit code {process.returncode}"
            raise Failure(f"{library} at size {size}: {cause}")
        costs.append(Cost(*map(float, process.stdout.split())))
    return min(costs)


def report(name: str, rounds: int, limit: float) -> bool:
    """Prints one line, and returns whether the program kept within all its bounds."""
    program = PROGRAMS[name]
    try:
        small, large = (measure(name, "stitchjit", size, rounds, limit) for size in program.sizes)
        theirs = measure(name, "numpy", program.sizes[1], 1, limit)
    except Failure as failure:
        print(f"{name:27}FAILED: {failure}", flush=True)
        return False
    slower, larger = large.seconds / small.seconds, large.peak / small.peak
    checks = {
        "time grows too fast": slower <= MAX_GROWTH,
        "memory grows too fast": larger <= MAX_GROWTH,
        "peak too high": large.peak <= (program.max_bytes or 3 * theirs.peak + 64 * MEGABYTE),
        "wrong result": math.isclose(large.result, theirs.result, rel_tol=1e-9),
    }
    faults = ", ".join(fault for fault, passed in checks.items() if not passed)
    print(
        f"{name:27}{program.sizes[1]:7}{large.seconds * 1e3:9.0f}{slower:8.1f}"
        f"{large.peak / MEGABYTE:7.0f}{larger:8.1f}"
        f"{theirs.seconds * 1e3:10.0f}{theirs.peak / MEGABYTE:6.0f}  {faults}".rstrip(),
        flush=True,
    )
    return not faults


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench growth", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a regular expression for the programs' names")
    add("--rounds", type=int, default=3, help="processes for each size; the first fills the cache")
    add("--limit", type=float, default=60, help="seconds after which a process is stopped")
    options = parser.parse_args(arguments)
    if min(options.rounds, options.limit) <= 0:
        parser.error("--rounds and --limit must be above 0")
    names = [name for name in PROGRAMS if re.search("|".join(options.names), name)]
    if not names:
        parser.error(f"no name matches; they are {', '.join(PROGRAMS)}")
    print(HEADING)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["STITCHJIT_CACHE_DIR"] = cache
        passed = [report(name, options.rounds, options.limit) for name in names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
