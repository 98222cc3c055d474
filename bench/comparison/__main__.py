import argparse
import json
import re
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from . import contest, floor, networks, report
from .measure import peers_of
from .peers import OURS, PEERS, THREADS
from .reference import reference
from .workloads import Workload, workloads


def run_workload(name: str, workload: Workload, options: argparse.Namespace) -> report.Row:
    inputs = workload.inputs(options.seed)
    peers = [peer for peer in peers_of(workload) if peer == OURS or re.search(options.peers, peer)]
    with tempfile.TemporaryDirectory() as folder:
        expected, least = reference(workload, inputs), float("nan")
        if workload.group == "models":
            networks.write_files(name, inputs, Path(folder))
        if not workload.network:
            written = sum(min(x.itemsize, 4) * x.size for x in expected)
            least = floor.seconds(sum(x.nbytes for x in inputs) + written, workload.flops)
        row = report.Row(name, workload.group, least, {})
        path = Path(folder, "expected.npz")
        np.savez(path, *expected)
        row.times = contest.run(name, peers, row.measures, options.seed, options.seconds, path)
    return row


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description="Time stitchjit beside its peers.")
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for workloads or groups"
    )
    parser.add_argument("--peers", default="", help=f"the same, for: {', '.join(list(PEERS)[1:])}")
    parser.add_argument(
        "--seed", type=int, default=0, help="any but 0 moves every size by a few percent"
    )
    parser.add_argument("--seconds", type=float, default=2.4, help="for each median")
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("build/bench"),
        help="a folder for the chart and all times",
    )
    options = parser.parse_args()
    known = workloads(options.seed)
    matches = re.compile(options.pattern).search
    chosen = {name: w for name, w in known.items() if matches(name) or matches(w.group)}
    if not chosen:
        parser.error(f"no workload matches; there are {', '.join(known)}")

    print(
        f"{THREADS} threads, copying {floor.copy_rate(256 << 20) / 1e9:.0f} GB/s, "
        f"multiplying {floor.matmul_rate() / 1e9:.0f} GFLOP/s\n"
    )
    print(report.HEADING)
    rows = []
    for name, workload in chosen.items():
        rows.append(run_workload(name, workload, options))
        print(*report.lines(rows[-1]), sep="\n", flush=True)
    print("", *report.summary(rows), sep="\n")
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "times.json").write_text(json.dumps([asdict(row) for row in rows], indent=1))
    report.draw(rows, options.output / "ratios.svg")
    print(f"\nThe chart and every peer's times are in {options.output}/")
    if contest.failures:
        sys.exit("\n".join(["\nThese are left out, so ratios may be too high:", *contest.failures]))


main()
