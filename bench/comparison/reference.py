"""The results that every peer must give, and the check that it does."""

from pathlib import Path
from typing import Any

import numpy as np

from . import namespaces, networks, plugin_peers
from .peers import Torch, as_tuple
from .workloads import Host, Workload

TOLERANCE = 1e-4  # Of each result's largest magnitude. An image may be one level off.


def reference(workload: Workload, inputs: list[Host]) -> list[Host]:
    """The first call's results, in float64. For training, the losses of the first two."""
    wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs]
    if workload.trains:
        trainer = (
            plugin_peers.Torch(None, workload, wide)
            if workload.network
            else Torch("", workload, wide)
        )
        return [np.asarray(trainer.call()[0]) for _ in range(2)]
    if workload.network:
        return [networks.in_float64(workload.network, wide)]
    if workload.lengths:
        wide[0] = wide[0][:, : workload.lengths[-1]]
    results = workload.formula(namespaces.for_numpy(), *wide)
    return [np.asarray(x) for x in as_tuple(results)]


def check(results: tuple[Any, ...], path: Path) -> None:
    with np.load(path) as arrays:
        expected = list(arrays.values())
    for number, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        actual = np.asarray(result).astype(np.float64)
        bound = 1 if wanted.dtype == np.uint8 else TOLERANCE * abs(wanted).max()
        if actual.shape != wanted.shape or not abs(actual - wanted).max() <= bound:
            raise AssertionError(f"result {number} differs from float64")
