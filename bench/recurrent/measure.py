"""What the process of one library does."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .layers import Floats, Layer

WARM_LENGTHS = 19, 64, 201
LENGTHS = [int(n) for n in np.random.default_rng(0).permutation(range(20, 200, 9))]


def load(peer: str, model: bytes) -> Callable[[Floats], Sequence[Any]]:
    if peer == "onnxruntime":
        import onnxruntime

        session = onnxruntime.InferenceSession(model)
        return lambda x: list(session.run(None, {"X": x}))
    import stitchjit as sj

    program = sj.onnx.load(model)
    return lambda x: [np.asarray(y) for y in program.run({"X": x})]


def measure(peer: str, layer: Layer, warm_up: float) -> tuple[list[float], Sequence[Any]]:
    """The time at each length, and the outputs at the last."""
    call = load(peer, layer.model())
    inputs = [layer.input(n) for n in WARM_LENGTHS]
    for x in inputs:
        call(x)
    deadline = time.perf_counter() + warm_up
    while time.perf_counter() < deadline:
        for x in inputs:
            call(x)
    times = []
    for x in [layer.input(n) for n in LENGTHS]:
        start = time.perf_counter()
        outputs = call(x)
        times.append(time.perf_counter() - start)
    return times, [np.array(y) for y in outputs]


def measure_all(peer: str, layers: list[Layer], warm_up: float) -> list[Any]:
    return [measure(peer, layer, warm_up) for layer in layers]
