"""Times each program beside NumPy, with its import of NumPy changed to stitchjit."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 15


def load(path: Path, library: str) -> Any:
    names: dict[str, Any] = {}
    exec(path.read_text().replace("import numpy as np", f"import {library} as np"), names)
    return names["run"]


def timed(run: Any) -> tuple[float, list[Any]]:
    start = time.perf_counter()
    results = [np.asarray(x) for x in run()]
    return (time.perf_counter() - start) * 1e3, results


def compare(path: Path) -> None:
    """The two take turns. The first turn is the cold one, and the median of the rest is steady."""
    runs = [load(path, library) for library in ("numpy", "stitchjit")]
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        (theirs, expected), (ours, found) = map(timed, runs)
        for pair in zip(found, expected, strict=True):
            np.testing.assert_allclose(*pair, rtol=1e-12)
        times[0].append(theirs)
        times[1].append(ours)
    steady = [statistics.median(series[1:]) for series in times]
    cold = [series[0] for series in times]
    cells = "".join(f"{a:10.1f}{b:10.1f}{a / b:10.2f}" for a, b in (steady, cold))
    print(f"{path.stem:20}{cells}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare(Path(sys.argv[1]))
    else:
        print(f"{'':20}{'Steady, ms':>30}{'Cold, ms':>30}")
        print(f"{'':20}" + f"{'NumPy':>10}{'Ours':>10}{'Ratio':>10}" * 2, flush=True)
        for program in sorted(Path(__file__).parent.glob("[a-z]*.py")):
            command = [sys.executable, "-m", __package__, str(program)]
            subprocess.run(command, env=os.environ | {"STITCHJIT_CACHE_DIR": "off"}, check=True)
