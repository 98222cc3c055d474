"""What it costs to record an op from Python, and to release its result."""

import statistics
import timeit

import numpy as np

import stitchjit as sj

# Each statement, and how many calls it makes.
CASES = {
    "x + y": 1,
    "x * 2.0": 1,
    "xp.tanh(x)": 1,
    "xp.add(x, y)": 1,
    "xp.tanh(x * y + x) * 0.5 - xp.exp(y) / (x + 1.0)": 8,
    "x[1:]": 1,
    "xp.reshape(x, (16, 16))": 1,
    "xp.sum(x)": 1,
    "x.sum()": 1,
}
LOOPS = 2000
ROUNDS = 60


def main() -> None:
    values = np.linspace(0, 1, 256, dtype=np.float32)
    print(f"{'ns a call':52}{'best':>8}{'median':>8}{'NumPy':>8}")
    times: dict[tuple[str, str], list[float]] = {}
    for _ in range(ROUNDS):  # All take turns, so that a busy moment falls on each alike.
        for statement, calls in CASES.items():
            for xp in (sj, np):
                names = {"xp": xp, "x": xp.asarray(values), "y": xp.asarray(1 - values)}
                seconds = timeit.timeit(statement, globals=names, number=LOOPS)
                times.setdefault((statement, xp.__name__), []).append(seconds / LOOPS / calls * 1e9)
    for statement in CASES:
        ours, numpy = times[statement, "stitchjit"], times[statement, "numpy"]
        print(f"{statement:52}{min(ours):8.0f}{statistics.median(ours):8.0f}{min(numpy):8.0f}")


if __name__ == "__main__":
    main()
