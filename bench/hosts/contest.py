"""Times Java and Node beside C, and beside plain loops. Each run is a fresh process."""

import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

ROUNDS = 3
FUSED = (
    "tanh bias_gelu residual_norm masked_softmax gated_rms_norm label_log_softmax norm_backward "
    "adamw standardise to_planar"
).split()

Times = dict[str, dict[str, list[float]]]  # By host and name: the median of each round.


def run(*command: str) -> list[str]:
    environment = {**os.environ, "STITCHJIT_CACHE_DIR": "off", "STITCHJIT_DEVICE": "cpu"}
    return subprocess.check_output(command, text=True, env=environment).splitlines()


def note(times: dict[str, list[float]], lines: list[str]) -> None:
    """The first half of the samples of each name is its warm-up."""
    samples = defaultdict(list)
    for name, seconds in map(str.split, lines):
        samples[name].append(float(seconds))
    for name, values in samples.items():
        times[name].append(statistics.median(values[len(values) // 2 :]))


def measure(folder: str) -> Times:
    classes = f"build/dev/java/classes:{folder}"
    run("javac", "-cp", classes, "-d", folder, "bench/hosts/Measure.java")
    hosts = {
        "Java": ["java", "-cp", classes, "-Dstitchjit.library.dir=build/dev/lib", "Measure"],
        "Node": ["node", "bench/hosts/measure.cjs"],
    }
    file = str(Path(folder, "tensors.safetensors"))
    times: Times = defaultdict(lambda: defaultdict(list))
    for _ in range(ROUNDS):
        for task in ["record", "image", *FUSED]:
            seconds = "1" if task in FUSED else "2"
            if task in FUSED:
                lines = run("build/dev/bin/stitchjit_gpu_bench", task, file, seconds, "1", "1")
                note(times["C"], [f"{task} {line}" for line in lines])
            for host, command in hosts.items():
                note(times[host], run(*command, task, seconds, file))
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        times = measure(folder)
    medians = {
        host: {name: statistics.median(rounds) for name, rounds in by_name.items()}
        for host, by_name in times.items()
    }
    c, hosts = medians["C"], [medians["Java"], medians["Node"]]

    def show(label: str, values: list[float]) -> None:
        print(f"{label:44}", *(f"{value:9.2f}" for value in values))

    print(f"{'':44} {'Java':>9} {'Node':>9}")
    for name in (name for name in hosts[0] if name not in FUSED):
        unit, scale = ("ns", 1e9) if name.startswith("record") else ("ms", 1e3)
        show(f"{name}, {unit}", [host[name] * scale for host in hosts])
    show("the loop over resident data", [h["image_loop"] / h["image_resident"] for h in hosts])
    for name in FUSED:
        show(f"{name}, over C's {c[name] * 1e3:.2f} ms", [host[name] / c[name] for host in hosts])
    means = [statistics.geometric_mean(host[name] / c[name] for name in FUSED) for host in hosts]
    show("their geometric mean", means)


if __name__ == "__main__":
    main()
