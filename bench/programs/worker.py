"""The process in which one library runs one program. It imports little before its clock starts."""

import sys
import time
from collections.abc import Callable

Run = Callable[[], tuple[object, ...]]


def load(path: str, library: str) -> Run:
    """The program's function ``run``, with its import of NumPy changed to the library."""
    with open(path) as file:
        source = file.read().replace("import numpy as np", f"import {library} as np")
    names: dict[str, Run] = {}
    exec(compile(source, path, "exec"), names)
    return names["run"]


def main(path: str, library: str, runs: int, report: str) -> None:
    """Appends each run's time and results to the report as it ends, in case time runs out.

    The first time includes the imports. After it, a peer is spared its page faults, which would
    otherwise depend on what it happened to free before.
    """
    start = time.perf_counter()
    import numpy

    run = load(path, library)
    for _ in range(runs):
        results = [numpy.asarray(x) for x in run()]
        seconds = time.perf_counter() - start
        import pickle

        from ..process import keep_freed_pages

        with open(report, "ab") as file:
            pickle.dump((seconds, results), file)
        del results
        if library != "stitchjit":
            keep_freed_pages()
        start = time.perf_counter()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
