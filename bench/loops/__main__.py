"""Times a training step under each decorator, in one process, taking turns.

A time is the least of the rounds' medians. The first call includes tracing and compiling.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

import stitchjit.tensorflow

from ..process import keep_freed_pages, wait_until_idle
from .steps import STEPS, Step, Wrap

PEERS: dict[str, Wrap] = {
    "stitchjit": stitchjit.tensorflow.function,
    "tf.function": tf.function,
    "XLA": functools.partial(tf.function, jit_compile=True),
}


def timed(call: Callable[[], Any]) -> tuple[float, float]:
    """Its time in ms, and its loss."""
    start = time.perf_counter()
    loss = float(call())
    return 1e3 * (time.perf_counter() - start), loss


def median_time(call: Callable[[], Any], seconds: float) -> float:
    wait_until_idle()
    times = [timed(call)[0]]
    while sum(times) < 1e3 * seconds:
        times.append(timed(call)[0])
    return statistics.median(times)


def compare(step: Step, rounds: int, seconds: float) -> float:
    """Prints a row, and returns the better peer's time over ours."""
    calls, firsts, losses = {}, {}, {}
    for peer, wrap in PEERS.items():
        call = step.build(wrap)
        try:
            firsts[peer] = timed(call)[0]
        except tf.errors.OpError:  # XLA needs a bound on the turns, and the tape inside.
            if peer != "XLA":
                raise
            continue
        calls[peer], losses[peer] = call, timed(call)[1]
    np.testing.assert_allclose([*losses.values()], losses["tf.function"], 1e-3, err_msg=step.name)
    found = [{peer: median_time(x, seconds) for peer, x in calls.items()} for _ in range(rounds)]
    times = {peer: min(x[peer] for x in found) for peer in calls}
    ratio = min(x for peer, x in times.items() if peer != "stitchjit") / times["stitchjit"]
    cells = [f"{times[x]:.2f} ({firsts[x]:.0f})" if x in calls else "refused" for x in PEERS]
    print(f"{step.name:40}{''.join(f'{x:>16}' for x in cells)}{ratio:8.2f}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench loops", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="part of the steps' names")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.7, help="for each peer in a round")
    options = parser.parse_args()
    keep_freed_pages()
    print(f"{'A step (and the first), in ms':40}{''.join(f'{x:>16}' for x in PEERS)}{'ratio':>8}")
    ratios = [
        compare(x, options.rounds, options.seconds) for x in STEPS if options.pattern in x.name
    ]
    print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")
    if left := stitchjit.tensorflow.fallbacks():
        print(f"Left to TensorFlow: {left}")


if __name__ == "__main__":
    main()
