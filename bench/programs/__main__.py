"""Times each program beside NumPy, with its import of NumPy changed to stitchjit.

A ratio is the peer's time over ours. One after "<" is a bound, since our run was stopped.
If no measure is chosen, all are taken; or, for programs chosen by name, steady and cold.
"""

import argparse
import re
import sys
from collections import defaultdict

from ..ratios import SUMMARY_HEADING, summary
from .measure import (
    KINDS,
    Failure,
    Program,
    Times,
    all_programs,
    cache_bytecode,
    compare,
    import_times,
)

OURS = "stitchjit"
MEASURES = {
    "steady": "time the runs after the first",
    "cold": "time the imports and the first run, with an empty kernel cache",
    "rewrites": "time the rewrites for JAX and Numba too",
    "import": "time the package's import, and its first array",
}


class Table:
    """Prints a line for each program, and gathers the ratios for the summary."""

    def __init__(self, modes: list[str], limit: float) -> None:
        self.modes, self.limit = modes, limit
        self.groups: dict[str, dict[str, float]] = defaultdict(dict)
        self.stopped: list[str] = []
        print(f"{'':32}" + "".join(f"{f'{mode}, ms':>28}" for mode in modes))
        print(f"{'':32}" + f"{'NumPy':>10}{'ours':>9}{'ratio':>9}" * len(modes), flush=True)

    def add(self, program: Program, times: dict[str, Times]) -> None:
        line = f"{program.kind:11}{program.name:21}"
        ours = times[OURS]
        # A steady run that was stopped took at least the time that the cold run left.
        bounds = {"cold": self.limit, "steady": self.limit - (ours.cold or 0)}
        seconds = {mode: getattr(ours, mode) or bounds[mode] for mode in self.modes}
        if not all(getattr(ours, mode) for mode in self.modes):
            self.stopped.append(program.name)
        for mode in self.modes:
            theirs = getattr(times["numpy"], mode)
            ratio = theirs / seconds[mode]
            sign = "" if getattr(ours, mode) else "<"
            line += f"{theirs * 1e3:10.1f}{seconds[mode] * 1e3:9.1f}{f'{sign}{ratio:.3f}':>9}"
            for group in (program.kind, "all"):
                self.groups[f"{mode}, {group}"][program.name] = ratio
        for peer in program.rewriters:
            if peer in times and (theirs := times[peer].steady):
                ratio = theirs / seconds["steady"]
                line += f"   {peer} {theirs * 1e3:.1f} ms, ratio {ratio:.3f}"
                group = program.kind if peer == "jax" else "those rewritten"
                self.groups[f"{group}, beside {peer}"][program.name] = ratio
        print(line, flush=True)

    def summarise(self) -> None:
        print(f"\n{SUMMARY_HEADING}")
        for title in sorted(self.groups):
            print(summary(title, self.groups[title]))
        if self.stopped:
            print(f"Stopped after {self.limit:g} s, and counted at their bounds:", *self.stopped)


def parse(arguments: list[str]) -> tuple[list[Program], argparse.Namespace]:
    parser = argparse.ArgumentParser("./dev bench programs", description=__doc__)
    add = parser.add_argument
    add(
        "names", nargs="*", metavar="NAME", help=f"a regular expression for names or kinds: {KINDS}"
    )
    for measure, meaning in MEASURES.items():
        add(f"--{measure}", dest="measures", action="append_const", const=measure, help=meaning)
    add("--runs", type=int, default=4, help="steady runs in each process")
    add("--rounds", type=int, default=1, help="processes for each program and library")
    add("--limit", type=float, default=20, help="seconds after which a process is stopped")
    options = parser.parse_args(arguments)
    if min(options.runs, options.rounds, options.limit) <= 0:
        parser.error("--runs, --rounds and --limit must be above 0")
    pattern = re.compile("|".join(options.names))
    programs = [p for p in all_programs() if pattern.search(p.name) or pattern.fullmatch(p.kind)]
    if not programs:
        parser.error(f"no name matches; they are {', '.join(p.name for p in all_programs())}")
    options.measures = set(options.measures or (["steady", "cold"] if options.names else MEASURES))
    if "rewrites" in options.measures:
        options.measures.add("steady")
    return programs, options


def time_programs(programs: list[Program], modes: list[str], options: argparse.Namespace) -> bool:
    """Whether all gave NumPy's results."""
    table = Table(modes, options.limit)
    runs = options.runs if "steady" in modes else 0
    all_right = True
    for program in programs:
        contenders = [OURS, *(program.rewriters if "rewrites" in options.measures else [])]
        try:
            table.add(program, compare(program, contenders, runs, options.rounds, options.limit))
        except Failure as failure:
            print(f"{program.kind:11}{program.name:21}FAILED: {failure}", flush=True)
            all_right = False
    table.summarise()
    return all_right


def main(arguments: list[str]) -> int:
    programs, options = parse(arguments)
    cache_bytecode()
    if "import" in options.measures:
        for step, seconds in import_times().items():
            print(f"{step:32}{seconds * 1e3:10.1f} ms")
    modes = [mode for mode in ("steady", "cold") if mode in options.measures]
    return 0 if not modes or time_programs(programs, modes, options) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
