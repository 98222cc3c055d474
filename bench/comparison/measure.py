"""The process in which one peer runs one workload."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..process import keep_freed_pages
from .model_peers import MODEL_PEERS
from .namespaces import Unsupported
from .peers import PEERS
from .plugin_peers import PLUGIN_PEERS
from .reference import check
from .workloads import Workload, workloads


def peers_of(workload: Workload) -> list[str]:
    if workload.group in PLUGIN_PEERS:
        return list(PLUGIN_PEERS[workload.group])
    return list(MODEL_PEERS if workload.group == "models" else PEERS)


def make_peer(peer: str, name: str, seed: int, folder: Path) -> Any:
    workload = workloads(seed)[name]
    if workload.group == "models":
        return MODEL_PEERS[peer](workload, workload.inputs(seed), folder)
    if workload.group in PLUGIN_PEERS:
        return PLUGIN_PEERS[workload.group][peer](workload, workload.inputs(seed))
    return PEERS[peer](name, workload, workload.inputs(seed))


def sample(work: Callable[[], object], seconds: float) -> list[float]:
    """The time of each call, from calling `work` for `seconds` and at least twice."""
    samples: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(samples) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        samples.append(time.perf_counter() - start)
    return samples


def peak_bytes() -> float:
    """The most that this process has had resident."""
    (line,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * float(line)


def serve(name: str, peer_name: str, seed: int, expected: Path) -> None:
    """Says when it is ready, then answers each line "MODE SECONDS" with times; the first is cold.

    The mode "check" checks another call, since a library may change its code as it runs. The mode
    "memory" is answered in bytes.
    """
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Libraries print too.
    workload = workloads(seed)[name]
    try:
        peer = make_peer(peer_name, name, seed, expected.parent)
        print([0], file=answers, flush=True)
        sys.stdin.readline()
        start = time.perf_counter()
        results = peer.call()
    except Unsupported:
        return
    cold = time.perf_counter() - start
    if workload.trains:
        results += peer.call()
    check(results, expected)
    del results
    print(json.dumps([cold]), file=answers, flush=True)
    for line in sys.stdin:
        mode, seconds = line.split()
        if mode == "pooled":
            keep_freed_pages()
        if mode == "check" and not workload.state and not workload.trains:
            check(peer.call(), expected)
        times = [peak_bytes()] if mode in ("check", "memory") else sample(peer.call, float(seconds))
        print(json.dumps(times), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
