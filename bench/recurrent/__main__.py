"""Times each layer from NumPy's input to NumPy's outputs, at lengths that no earlier call had.

Each library runs in a process of its own, with its default threads, and the two take turns. A
length's time is its least in any round. A round is a new process, so its lengths are new too.
"""

import argparse
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from .layers import LAYERS
from .measure import measure_all

PEERS = "stitchjit", "onnxruntime"


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench recurrent", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="part of the layers' names")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm-up", type=float, default=0.5, help="seconds for each layer")
    options = parser.parse_args()
    layers = [layer for layer in LAYERS if options.pattern in layer.name]
    rounds: dict[str, list[Any]] = {peer: [] for peer in PEERS}
    for peer in PEERS * options.rounds:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rounds[peer].append(process.submit(measure_all, peer, layers, options.warm_up).result())

    print(f"{'Mean time of a call, in µs':44}{PEERS[0]:>12}{PEERS[1]:>13}{'ratio':>8}")
    ratios = []
    for number, layer in enumerate(layers):
        for got, wanted in zip(*(rounds[peer][0][number][1] for peer in PEERS), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, err_msg=layer.name)
        ours, theirs = (
            1e6 * np.min([found[number][0] for found in rounds[peer]], 0).mean() for peer in PEERS
        )
        ratios.append(theirs / ours)
        print(f"{layer.name:44}{ours:12.0f}{theirs:13.0f}{ratios[-1]:8.2f}")
    print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
