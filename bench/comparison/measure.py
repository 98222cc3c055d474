"""Measures one peer on one workload. Each measurement has a fresh process, with empty caches."""

import ctypes
import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from . import namespaces
from .namespaces import Unsupported
from .peers import PEERS, Peer
from .workloads import Host, Workload, workloads

TOLERANCE = 1e-4  # Of each result's largest magnitude. An image may be one level off.
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def reference(workload: Workload, inputs: list[Host]) -> list[Host]:
    """The first call's results, in float64."""
    wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs]
    if workload.lengths:
        wide[0] = wide[0][:, : workload.lengths[-1]]
    results = workload.formula(namespaces.for_numpy(), *wide)
    return [np.asarray(x) for x in (results if isinstance(results, tuple) else [results])]


def check(results: tuple[Any, ...], expected: list[Host]) -> None:
    for number, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        actual = np.asarray(result).astype(np.float64)
        bound = 1 if wanted.dtype == np.uint8 else TOLERANCE * abs(wanted).max()
        if actual.shape != wanted.shape or not abs(actual - wanted).max() <= bound:
            raise AssertionError(f"result {number} differs from float64")


def median_seconds(peer: Peer, seconds: float) -> float:
    samples: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(samples) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        peer.call()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def measure(name: str, peer_name: str, seed: int, seconds: float, folder: Path) -> dict[str, float]:
    workload = workloads(seed)[name]
    try:
        peer = PEERS[peer_name](name, workload, workload.inputs(seed))
        start = time.perf_counter()
        results = peer.call()
    except Unsupported:
        return {}
    times = {"cold": time.perf_counter() - start}
    with np.load(folder / "expected.npz") as expected:
        check(results, list(expected.values()))
    del results
    if workload.lengths:
        return times
    times["steady"] = median_seconds(peer, seconds)
    # glibc now keeps freed pages, so a peer that allocates each result stops faulting them in.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    times["pooled"] = median_seconds(peer, seconds)
    return times


if __name__ == "__main__":
    name, peer_name, seed, seconds, folder = sys.argv[1:]
    print(json.dumps(measure(name, peer_name, int(seed), float(seconds), Path(folder))))
