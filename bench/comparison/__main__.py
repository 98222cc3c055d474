import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from . import report
from .floor import Floor
from .measure import reference
from .peers import OURS, PEERS, THREADS
from .workloads import Workload, workloads


def run_peer(name: str, peer: str, options: argparse.Namespace, folder: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        environment = {
            **os.environ,
            "STITCHJIT_CACHE_DIR": cache,
            "TORCHINDUCTOR_CACHE_DIR": cache,
            "JAX_PLATFORMS": "cpu",
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(THREADS)),
        }
        command = [
            sys.executable,
            "-m",
            f"{__package__}.measure",
            name,
            peer,
            str(options.seed),
            str(options.seconds),
            folder,
        ]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        if peer == OURS:
            sys.exit(f"{result.stderr}\n{peer} failed on {name}")
        cause = (result.stderr.strip().splitlines() or [f"status {result.returncode}"])[-1]
        print(f"{name:20}{peer} failed, and is left out: {cause}")
        return {}
    times: dict[str, float] = json.loads(result.stdout.splitlines()[-1])
    return times


def run_workload(
    name: str, workload: Workload, floor: Floor, options: argparse.Namespace
) -> report.Row:
    inputs = workload.inputs(options.seed)
    expected = reference(workload, inputs)
    moved = sum(x.nbytes for x in inputs) + sum(min(x.itemsize, 4) * x.size for x in expected)
    peers = [peer for peer in PEERS if peer == OURS or re.search(options.peers, peer)]
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "expected.npz"), *expected)
        times = {peer: run_peer(name, peer, options, folder) for peer in peers}
    return report.Row(name, workload.group, floor.seconds(moved, workload.flops), times)


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description="Time stitchjit beside its peers.")
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for workloads or groups"
    )
    parser.add_argument("--peers", default="", help=f"the same, for: {', '.join(list(PEERS)[1:])}")
    parser.add_argument(
        "--seed", type=int, default=0, help="any but 0 moves every size by a few percent"
    )
    parser.add_argument("--seconds", type=float, default=1.5, help="for each median")
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("build/bench"),
        help="a folder for the chart and all times",
    )
    options = parser.parse_args()
    known = workloads(options.seed)
    chosen = {
        name: w
        for name, w in known.items()
        if any(re.search(options.pattern, word) for word in (name, w.group))
    }
    if not chosen:
        parser.error(f"no workload matches; there are {', '.join(known)}")

    floor = Floor.measure()
    print(
        f"{THREADS} threads, copying {floor.bytes_per_second / 1e9:.0f} GB/s, "
        f"multiplying {floor.flops_per_second / 1e9:.0f} GFLOP/s\n"
    )
    print(report.HEADING)
    rows = []
    for name, workload in chosen.items():
        rows.append(run_workload(name, workload, floor, options))
        print(*report.lines(rows[-1]), sep="\n", flush=True)
    print("", *report.summary(rows), sep="\n")
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "times.json").write_text(json.dumps([asdict(row) for row in rows], indent=1))
    report.draw(rows, options.output / "ratios.svg")
    print(f"\nThe chart and every peer's times are in {options.output}/")


main()
