"""Finds the programs, and times them and the package's import in fresh processes."""

import contextlib
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..ratios import difference

FOLDER = Path(__file__).parent
ROOT = FOLDER.parents[1]
KINDS = ["formulas", "stencils", "windows", "masks", "triangular", "small", "elements", "analysis"]
REWRITERS = ["jax", "numba"]

# These programs magnify rounding, so another order of summation moves their results further.
TOLERANCES = {"io_plot_pandas": 1e-7}  # curve_fit stops within 1.5e-8 of the optimum.


class Failure(Exception):
    """A program raised an error, or gave a wrong result."""


@dataclass
class Times:
    """Seconds. A time that is missing did not end within the limit."""

    cold: float | None = None
    steady: float | None = None


@dataclass(frozen=True)
class Program:
    kind: str
    name: str

    def source(self, contender: str) -> Path:
        folder = f"with_{contender}" if contender in REWRITERS else self.kind
        return FOLDER / folder / f"{self.name}.py"

    @property
    def rewriters(self) -> list[str]:
        return [peer for peer in REWRITERS if self.source(peer).exists()]


def all_programs() -> list[Program]:
    return [
        Program(kind, path.stem)
        for kind in KINDS
        for path in sorted((FOLDER / kind).glob("[a-z]*.py"))
    ]


def compare(
    program: Program, contenders: list[str], runs: int, rounds: int, limit: float
) -> dict[str, Times]:
    """The best times of NumPy and of each contender, whose every result is checked against NumPy's.

    In each round, each gets a process for a cold run and `runs` more, and at most `limit` seconds.
    """
    cold: dict[str, list[float]] = {name: [] for name in ["numpy", *contenders]}
    steady: dict[str, list[float]] = {name: [] for name in cold}
    expected = None
    for name in list(cold) * rounds:
        for number, (seconds, results) in enumerate(_run(program, name, 1 + runs, limit)):
            (steady if number else cold)[name].append(seconds)
            expected = expected or results
            for place, pair in enumerate(zip(results, expected, strict=True)):
                if fault := difference(*pair, TOLERANCES.get(program.name)):
                    raise Failure(f"{name}'s result {place} {fault}")
        if not cold["numpy"] or (runs and not steady["numpy"]):
            raise Failure(f"NumPy needs over {limit:g} s")
    return {n: Times(min(cold[n], default=None), min(steady[n], default=None)) for n in cold}


def import_times() -> dict[str, float]:
    """The median seconds of each step of starting, in order, over some fresh processes."""
    steps = {
        "import numpy": "import numpy",
        "import stitchjit": "import stitchjit",
        "the first array": "x = stitchjit.asarray([1.0, 2.0])",
        "its first sum": "float(x.sum())",
    }
    lines = [f"t = clock(); {step}; print(clock() - t)" for step in steps.values()]
    script = "\n".join(["from time import perf_counter as clock", *lines])
    samples = [map(float, _python(["-c", script], limit=60).split()) for _ in range(9)]
    return dict(zip(steps, map(statistics.median, zip(*samples, strict=True)), strict=True))


def cache_bytecode() -> None:
    """An installed package has its bytecode, so a cold run must not pay for compiling it."""
    _python(["-c", "import numpy.random, stitchjit"], limit=60)


def _run(program: Program, name: str, runs: int, limit: float) -> Iterator[tuple[float, list[Any]]]:
    """The time and the results of each run that ended within the limit."""
    library = "numpy" if name in REWRITERS else name
    with tempfile.NamedTemporaryFile() as report:
        arguments = [str(program.source(name)), library, str(runs), report.name]
        with contextlib.suppress(subprocess.TimeoutExpired):
            _python(["-m", f"{__package__}.worker", *arguments], limit)
        with contextlib.suppress(EOFError, pickle.UnpicklingError):  # The last may be cut short.
            while True:
                yield pickle.load(report)


def _python(arguments: list[str], limit: float) -> str:
    """What a fresh interpreter prints, given an empty kernel cache."""
    with tempfile.TemporaryDirectory() as cache:
        process = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | {"STITCHJIT_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            text=True,
            timeout=limit,
        )
    if process.returncode:
        raise Failure(f"its process ended with status {process.returncode}")
    return process.stdout
