"""Checks and times one call."""

import statistics
import time
import timeit
from typing import Any

import numpy as np

import stitchjit as sj

from ..process import wait_until_idle
from ..ratios import difference
from .cases import Call, Result, make_arrays, make_names

TURNS = 2
SETUP = "global w; import gc; gc.enable()"  # timeit turns the collector off.
BATCH_SECONDS = 2e-4  # Long enough that reading the clock does not count.

# How each kind of statement waits until our work is done.
FINISHED = {
    Result.ARRAY: "sync({})",
    Result.ARRAYS: "sync(*{})",
    Result.WRITE: "{}; sync(w)",
    Result.HOST: "{}",
    Result.DRAW: "sync({})",
    Result.ONE_DRAW: "{}",
}


class Contest:
    """NumPy and stitchjit, each with computed operands of one size."""

    def __init__(self, size: int) -> None:
        arrays = make_arrays(size)
        self.theirs = make_names(np, arrays)
        self.ours = make_names(sj, arrays) | {"sync": sj.sync}
        sj.sync()

    def check(self, call: Call) -> str | None:
        """What is wrong with our result, if anything."""
        for found, expected in zip(_run(call, self.ours), _run(call, self.theirs), strict=True):
            if call.result not in (Result.HOST, Result.ONE_DRAW) and not isinstance(
                found, sj.Array
            ):
                return f"gave a {type(found).__name__}"
            compare = _draws_differ if call.result in (Result.DRAW, Result.ONE_DRAW) else difference
            if fault := compare(np.asarray(found), np.asarray(expected)):
                return fault
        return None

    def time(self, call: Call, seconds: float) -> tuple[float, float]:
        """Seconds a call, for NumPy and for us. They take turns, and each keeps its best median."""
        finished = FINISHED[call.result].format(call.statement)
        timers = [
            timeit.Timer(call.statement, SETUP, globals=self.theirs),
            timeit.Timer(finished, SETUP, globals=self.ours),
        ]
        turns = [[median_time(timer, seconds / TURNS) for timer in timers] for _ in range(TURNS)]
        theirs, ours = map(min, zip(*turns, strict=True))
        return theirs, ours


def _run(call: Call, names: dict[str, Any]) -> tuple[Any, ...]:
    if call.result == Result.WRITE:
        target = names["x"].copy()  # Timing leaves `w` different in the two libraries.
        exec(call.statement, names | {"w": target})
        return (target,)
    if call.result == Result.ONE_DRAW:
        return ([eval(call.statement, names) for _ in range(100)],)
    value = eval(call.statement, names)
    return value if call.result == Result.ARRAYS else (value,)


def _draws_differ(found: Any, expected: Any) -> str | None:
    """The mean and the deviation must agree within five standard errors."""
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return difference(found, expected)
    bound = 5 * expected.std() * (2 / expected.size) ** 0.5
    gap = max(abs(found.mean() - expected.mean()), abs(found.std() - expected.std()))
    return None if gap <= bound else "has another distribution"


def median_time(timer: timeit.Timer, seconds: float) -> float:
    wait_until_idle()
    deadline = time.perf_counter() + seconds
    samples = [timer.timeit(1)]
    while time.perf_counter() < deadline:
        count = max(1, int(BATCH_SECONDS / samples[-1]))
        samples.append(timer.timeit(count) / count)
    return statistics.median_low(samples)
