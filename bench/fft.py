"""Fourier transforms, beside NumPy and SciPy."""

import functools
import os
import sys
from collections.abc import Iterator

import numpy as np
import scipy.fft

import stitchjit as sj

from .contests import Calls, Case, main

THREADS = int(os.environ.get("STITCHJIT_NUM_THREADS", len(os.sched_getaffinity(0))))


def build(name: str, shape: tuple[int, ...], dtype: str, rng: np.random.Generator) -> Calls:
    real, imag = rng.standard_normal((2, *shape))
    x = np.asarray(real + 1j * imag if "complex" in dtype else real, dtype)
    return [
        functools.partial(getattr(sj.fft, name), sj.asarray(x)),
        functools.partial(getattr(np.fft, name), x),
        functools.partial(getattr(scipy.fft, name), x, workers=THREADS),
    ]


def cases() -> Iterator[Case]:
    def rows(
        group: str, name: str, *shapes: tuple[int, ...], dtype: str = "complex128"
    ) -> Iterator[Case]:
        for shape in shapes:
            title = f"{name} {'x'.join(map(str, shape))} {dtype}"
            yield Case(group, title, functools.partial(build, name, shape, dtype))

    for group, prefix, dtype in (
        ("complex", "", "complex128"),
        ("single", "", "complex64"),
        ("real", "r", "float64"),
    ):
        yield from rows(group, f"{prefix}fft", (2**20,), (4096, 400), dtype=dtype)
        yield from rows(group, f"{prefix}fft2", (512, 512), dtype=dtype)
    yield from rows("real", "fft", (2**20,), dtype="float64")
    yield from rows("real", "rfft", (4096, 400), dtype="float32")
    yield from rows("real", "rfft", (1000, 675), dtype="float64")
    yield from rows("real", "irfft", (2**19 + 1,))
    yield from rows("real", "irfft2", (512, 257))
    yield from rows("prime", "fft", (1009,), (1_000_003,), (1000, 1009), (10_000, 37))
    yield from rows("other", "fft", (44_100,), (64, 16_384), (250_000, 4))
    yield from rows("other", "ifft", (10**6,))
    yield from rows("other", "fft2", (128, 128), (1080, 1920))
    yield from rows("other", "fftn", (100, 100, 100))
    yield from rows("small", "fft", (16,), (100,), (1024,), (4096,), (10_000,))
    yield from rows("small", "rfft", (1000,), dtype="float64")
    yield from rows("small", "fft2", (32, 32))


if __name__ == "__main__":
    sys.exit(main("fft", cases()))
