"""Times Fourier transforms. A ratio is the time of the quicker of NumPy and SciPy over ours."""

import argparse
import os
import re
import sys
import timeit
from dataclasses import dataclass

import numpy as np
import scipy.fft

import stitchjit as sj

from ..calls.measure import median_time
from ..process import keep_freed_pages
from ..ratios import SUMMARY_HEADING, difference, summary

TURNS = 3
THREADS = int(os.environ.get("STITCHJIT_NUM_THREADS", len(os.sched_getaffinity(0))))


@dataclass(frozen=True)
class Case:
    function: str
    shape: tuple[int, ...]
    dtype: str = "complex128"

    def __str__(self) -> str:
        return f"{self.function} {'x'.join(map(str, self.shape))} {self.dtype}"

    def operand(self) -> np.ndarray:
        real, imag = np.random.default_rng(0).standard_normal((2, *self.shape))
        return np.asarray(real + 1j * imag if "complex" in self.dtype else real, self.dtype)


_LARGE = [("fft", (2**20,)), ("fft2", (512, 512)), ("fft", (4096, 400))]
GROUPS = {
    "complex": [Case(*large) for large in _LARGE],
    "single": [Case(*large, "complex64") for large in _LARGE],
    "real": [
        *(Case(f"r{function}", shape, "float64") for function, shape in _LARGE),
        Case("fft", (2**20,), "float64"),
        Case("rfft", (4096, 400), "float32"),
        Case("rfft", (1000, 675), "float64"),
        Case("irfft", (2**19 + 1,)),
        Case("irfft2", (512, 257)),
    ],
    "prime": [Case("fft", shape) for shape in [(1009,), (1_000_003,), (1000, 1009), (10_000, 37)]],
    "other": [
        Case("fft", (44_100,)),
        Case("ifft", (10**6,)),
        Case("fft", (64, 16_384)),
        Case("fft", (250_000, 4)),
        Case("fft2", (128, 128)),
        Case("fft2", (1080, 1920)),
        Case("fftn", (100, 100, 100)),
    ],
    "small": [
        *(Case("fft", (n,)) for n in (16, 100, 1024, 4096, 10_000)),
        Case("rfft", (1000,), "float64"),
        Case("fft2", (32, 32)),
    ],
}


def compare(case: Case, seconds: float) -> float | None:
    """Prints a line, and returns the ratio unless our result is wrong."""
    x = case.operand()
    ours = sj.asarray(x)
    by_numpy, by_scipy, by_us = (getattr(m, case.function) for m in (np.fft, scipy.fft, sj.fft))
    if fault := difference(by_us(ours), by_numpy(x)):
        print(f"{case!s:34}WRONG: {fault}", flush=True)
        return None
    calls = lambda: by_numpy(x), lambda: by_scipy(x, workers=THREADS), lambda: sj.sync(by_us(ours))
    turns = [[median_time(timeit.Timer(f), seconds / TURNS) for f in calls] for _ in range(TURNS)]
    times = list(map(min, zip(*turns, strict=True)))
    ratio: float = min(times[:2]) / times[2]
    print(f"{case!s:34}{''.join(f'{t * 1e6:12.1f}' for t in times)}{ratio:8.2f}", flush=True)
    return ratio


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench fft", description=__doc__)
    parser.add_argument("names", nargs="*", help="a regular expression for groups or cases")
    parser.add_argument("--seconds", type=float, default=0.15, help="for each case and library")
    options = parser.parse_args(arguments)
    keep_freed_pages()
    print(
        f"{f'{THREADS} threads':34}{'NumPy, µs':>12}{'SciPy, µs':>12}{'ours, µs':>12}{'ratio':>8}"
    )
    lines, is_wrong = [], False
    for group, cases in GROUPS.items():
        chosen = [case for case in cases if re.search("|".join(options.names), f"{group} {case}")]
        ratios = {str(case): ratio for case in chosen if (ratio := compare(case, options.seconds))}
        is_wrong |= len(ratios) < len(chosen)
        lines += [summary(group, ratios)] if ratios else []
    print("", SUMMARY_HEADING, *lines, sep="\n")
    return is_wrong


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
