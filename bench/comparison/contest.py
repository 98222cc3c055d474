"""Has the peers of one workload take turns, so that all meet the same load on the machine."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from .peers import HOT_KERNELS, OURS, THREADS

ROUNDS = 6
COLD_ROUNDS = 5
HOPELESS = 3  # A peer that takes this many times as long as the best other gets no more turns.

Samples = dict[str, list[float]]  # By peer.

failures: list[str] = []


class Contestant:
    """A fresh process with empty caches. It is stopped between its turns, so no thread spins."""

    def __init__(self, name: str, peer: str, seed: int, expected: Path, stack: ExitStack) -> None:
        self.name, self.peer = name, peer
        cache = stack.enter_context(tempfile.TemporaryDirectory())
        self.errors = Path(stack.enter_context(tempfile.TemporaryDirectory()), "errors")
        environment = {
            **os.environ,
            **dict.fromkeys(("STITCHJIT_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"), cache),
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(THREADS)),
            "JAX_PLATFORMS": "cpu",
        }
        if peer in HOT_KERNELS:
            environment["STITCHJIT_HOT_KERNELS"] = HOT_KERNELS[peer]
        self.process = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.measure", name, peer, str(seed), expected],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(self.errors.open("w")),
                text=True,
            )
        )
        stack.callback(self.process.kill)

    def turn(self, mode: str, seconds: float) -> list[float]:
        if self.process.returncode is not None:
            return []
        assert self.process.stdin
        self.process.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):  # It has died, which its answer shows.
            os.write(self.process.stdin.fileno(), f"{mode} {seconds}\n".encode())
        return self.answer()

    def answer(self) -> list[float]:
        """Empty if the peer has no form of the workload, or fails."""
        assert self.process.stdout
        if line := self.process.stdout.readline():
            self.process.send_signal(signal.SIGSTOP)
            return list(json.loads(line))
        if status := self.process.wait():
            errors = self.errors.read_text().strip() or f"status {status}"
            if self.peer == OURS:
                sys.exit(f"{errors}\n{OURS} failed on {self.name}")
            failures.append(f"{self.peer} failed on {self.name}: {errors.splitlines()[-1]}")
        return []


def _contenders(samples: Samples) -> list[str]:
    least = {peer: min(times) for peer, times in samples.items() if times}
    best = min((time for peer, time in least.items() if not peer.startswith(OURS)), default=0)
    return [peer for peer in least if peer.startswith(OURS) or least[peer] < HOPELESS * best]


def run(
    name: str, peers: list[str], modes: list[str], seed: int, seconds: float, expected: Path
) -> dict[str, dict[str, float]]:
    """The median times, by peer and then by mode."""
    samples: dict[str, Samples] = defaultdict(lambda: {peer: [] for peer in peers})
    for turn in range(COLD_ROUNDS if "cold" in modes else 1):
        warm = [] if turn else [mode for mode in modes if mode != "cold"]
        with ExitStack() as stack:
            entered = _contenders(samples["cold"]) if turn else peers
            contestants = {p: Contestant(name, p, seed, expected, stack) for p in entered}
            for contestant in contestants.values():
                contestant.answer()  # They start up together, which is not timed.
            for peer, contestant in contestants.items():
                samples["cold"][peer] += contestant.turn("cold", 0)
            for mode in warm:
                for number in range(ROUNDS):
                    for peer in _contenders(samples[mode]) if number else peers:
                        samples[mode][peer] += contestants[peer].turn(mode, seconds / ROUNDS)
            for peer in entered if warm else []:
                if not contestants[peer].turn("check", 0):
                    for times in samples.values():
                        times[peer].clear()
    return {
        peer: {mode: statistics.median(of[peer]) for mode, of in samples.items() if of[peer]}
        for peer in peers
    }
