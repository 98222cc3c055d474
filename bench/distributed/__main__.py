"""Each contender is a job on the loopback interface. They take short turns."""

import contextlib
import json
import math
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .rank import REPORT, SHAPES, initial_weights

CONTENDERS = {"ours": "stitchjit", "eager": "PyTorch DDP", "compiled": "DDP, torch.compile"}
TIMELINE = Path("build/bench/distributed.json")
TIMELINE_STEPS = 10
SETTINGS = {
    "BENCH_CORES": " ".join(map(str, sorted(os.sched_getaffinity(0)))),
    "STITCHJIT_NUM_THREADS": "1",
    "STITCHJIT_DEVICE": "cpu",
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    # glibc keeps freed pages, which spares PyTorch its page faults.
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "MALLOC_MMAP_MAX_": "0",
}


def launcher(contender: str, ranks: int) -> list[str]:
    if contender == "ours":
        return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), sys.executable]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = ["--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    return [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *address]


@contextlib.contextmanager
def job(
    contender: str, shape: str, ranks: int, **variables: str
) -> Iterator[Callable[[], tuple[float, float]]]:
    """Gives a function that takes a step: the slowest rank's seconds, and the mean loss."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(f"{folder}/link")
        server.listen()
        server.settimeout(300)
        program = ["-m", "bench.distributed.rank", contender, shape, folder]
        command = launcher(contender, ranks) + program
        stack.enter_context(subprocess.Popen(command, env={**os.environ, **SETTINGS, **variables}))
        links = [stack.enter_context(server.accept()[0]) for _ in range(ranks)]

        def step() -> tuple[float, float]:
            for link in links:
                link.sendall(b".")
            reports = [REPORT.unpack(link.recv(REPORT.size, socket.MSG_WAITALL)) for link in links]
            return max(x for x, _ in reports), statistics.mean(x for _, x in reports)

        yield step


def compare(shape: str) -> None:
    turns, steps = SHAPES[shape].turns, SHAPES[shape].steps
    with contextlib.ExitStack() as stack:
        keys = [(contender, ranks) for contender in CONTENDERS for ranks in (1, 2)]
        jobs = {key: stack.enter_context(job(key[0], shape, key[1])) for key in keys}
        reports: dict[tuple[str, int], list[tuple[float, float]]] = {key: [] for key in keys}
        for key in keys * turns:
            reports[key] += [jobs[key]() for _ in range(steps)]
    losses = [reports[key][5][1] for key in keys]  # Of one early step, before they drift apart.
    if not math.isclose(min(losses), max(losses), rel_tol=1e-3):
        sys.exit(f"the contenders' losses differ: {losses}")
    warm_up = turns // 4 * steps
    ms = {key: statistics.median(x for x, _ in reports[key][warm_up:]) * 1e3 for key in keys}
    megabytes = sum(x.nbytes for x in initial_weights(SHAPES[shape])) / 1e6
    print(f"{shape}: {SHAPES[shape]}, {megabytes:.1f} MB of gradients")
    print(f"  {'':20} {'1 rank, ms':>11} {'2 ranks':>9} {'speed-up':>9} {'2 over ours':>12}")
    for contender, label in CONTENDERS.items():
        one, two = ms[contender, 1], ms[contender, 2]
        print(f"  {label:20} {one:11.1f} {two:9.1f} {one / two:9.2f} {two / ms['ours', 2]:12.2f}")


def show_overlap(shape: str) -> None:
    TIMELINE.parent.mkdir(parents=True, exist_ok=True)
    with job("ours", shape, 2, STITCHJIT_PROFILE=str(TIMELINE)) as step:
        for _ in range(TIMELINE_STEPS):
            step()
    events = json.loads(TIMELINE.read_text())

    def spans(name: str) -> list[tuple[float, float]]:
        return [(e["ts"], e["ts"] + e["dur"]) for e in events if e["name"] == name]

    buckets, replays = spans("average_gradients"), spans("replay")
    total = sum(end - start for start, end in buckets)
    shared = sum(max(min(b[1], r[1]) - max(b[0], r[0]), 0) for b in buckets for r in replays)
    count = len(buckets) // TIMELINE_STEPS
    print(f"  {count} buckets a step; for {shared / total:.0%} of their time kernels run too")


def main() -> None:
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("this needs two cores")
    if not set(sys.argv[1:]) <= SHAPES.keys():
        sys.exit(f"the shapes are: {', '.join(SHAPES)}")
    for shape in sys.argv[1:] or SHAPES:
        compare(shape)
        show_overlap(shape)
    print(f"the last timeline is {TIMELINE}")


if __name__ == "__main__":
    main()
