"""What it costs to record an op from Python, and to release its result."""

import statistics
import timeit

import stitchjit as sj

# Each statement, and how many calls it makes.
CASES = {
    "x + y": 1,
    "x * 2.0": 1,
    "xp.tanh(x)": 1,
    "xp.add(x, y)": 1,
    "xp.tanh(x * y + x) * 0.5 - xp.exp(y) / (x + 1.0)": 8,
    "x[1:]": 1,
    "xp.reshape(x, (256, 256))": 1,
    "xp.sum(x)": 1,
    "x.sum()": 1,
}
LOOPS = 2000
ROUNDS = 60


def main() -> None:
    x = sj.linspace(0, 1, 65536, dtype=sj.float32)  # Too large to run at once.
    names = {"xp": sj, "x": x, "y": 1 - x}
    sj.sync()
    print(f"{'ns a call':52}{'best':>8}{'median':>8}")
    times: dict[str, list[float]] = {statement: [] for statement in CASES}
    for _ in range(ROUNDS):  # All take turns, so that a busy moment falls on each alike.
        for statement, calls in CASES.items():
            seconds = timeit.timeit(statement, globals=names, number=LOOPS)
            times[statement].append(seconds / LOOPS / calls * 1e9)
    for statement, found in times.items():
        print(f"{statement:52}{min(found):8.0f}{statistics.median(found):8.0f}")


if __name__ == "__main__":
    main()
