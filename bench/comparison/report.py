"""The results as a table and a chart. A ratio is the best peer's time over ours."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from .peers import EXPORTED, OURS, UNSPECIALISED, UNTUNED
from .plugin_peers import PLUGIN_PEERS


@dataclass
class Row:
    name: str
    group: str
    floor: float
    times: dict[str, dict[str, float]]  # Seconds, by peer and then by mode.

    def best_peer(self, mode: str) -> tuple[float, str]:
        others = [
            (modes[mode], peer)
            for peer, modes in self.times.items()
            if not peer.startswith(OURS) and mode in modes
        ]
        return min(others, default=(float("nan"), "none"))

    def ratio(self, mode: str) -> float:
        return self.best_peer(mode)[0] / self.times[OURS][mode]

    @property
    def modes(self) -> list[str]:
        """Those that count for its group."""
        if self.group in PLUGIN_PEERS:
            return ["cold", "steady"]
        return {"fused": ["steady", "pooled"], "stream": ["cold"]}.get(self.group, ["pooled"])

    @property
    def measures(self) -> list[str]:
        """Those that are taken, in order. Unless the cold time is among them, it is taken once."""
        if self.group in PLUGIN_PEERS:
            return ["steady"]
        return ["cold", "steady", "memory", "pooled"] if self.group == "models" else self.modes


HEADING = (
    f"{'workload':20}{'mode':8}{'ours, ms':>10}{'floor':>9}{'best peer':>11}{'':16}{'ratio':>6}"
)


def lines(row: Row) -> list[str]:
    result = []
    for mode in row.modes:
        seconds, peer = row.best_peer(mode)
        result.append(
            f"{row.name:20}{mode:8}{row.times[OURS][mode] * 1e3:10.3f}{row.floor * 1e3:9.3f}"
            f"{seconds * 1e3:11.3f} {peer:15}{row.ratio(mode):6.2f}"
        )
    return result


def summary(rows: list[Row]) -> list[str]:
    groups: dict[str, list[float]] = {}
    for row in rows:
        for mode in row.modes:
            groups.setdefault(f"{row.group}, {mode}", []).append(row.ratio(mode))
    result = [f"{'group':20}{'geometric mean':>16}{'least':>8}"]
    result += [
        f"{name:20}{statistics.geometric_mean(ratios):16.2f}{min(ratios):8.2f}"
        for name, ratios in groups.items()
    ]
    models = [row for row in rows if row.group == "models"]
    others = [row for row in rows if row.group not in ("models", *PLUGIN_PEERS)]
    loaders = [OURS, EXPORTED, "ort", "ort static"]
    return [
        *result,
        *_table("first call, ms", others, [OURS, "inductor", "jax", "ort"], "cold", 1e3),
        *_table("load and call, ms", models, loaders, "cold", 1e3),
        *_table("later calls, ms", models, loaders, "pooled", 1e3),
        *_table("peak memory, MB", models, loaders, "memory", 1e-6),
        *_gains(others),
    ]


def _table(title: str, rows: list[Row], peers: list[str], mode: str, scale: float) -> list[str]:
    peers = [peer for peer in peers if all(peer in row.times for row in rows)]
    result = ["", f"{title:20}" + "".join(f"{peer:>20}" for peer in peers)]
    for row in rows:
        figures = (row.times[peer].get(mode, float("nan")) * scale for peer in peers)
        result.append(f"{row.name:20}" + "".join(f"{figure:20.1f}" for figure in figures))
    return result if rows else []


def _gains(rows: list[Row]) -> list[str]:
    """Our time without each way to improve hot kernels, over our time with it."""
    result = ["", f"{'gain from':20}{'specialising':>14}{'tuning':>8}"]
    for row in rows:
        if not {UNSPECIALISED, UNTUNED} <= row.times.keys():
            return []
        off, untuned, tuned = (  # A peer that failed has no times.
            row.times[p].get(row.modes[-1], float("nan")) for p in (UNSPECIALISED, UNTUNED, OURS)
        )
        result.append(f"{row.name:20}{off / untuned:14.2f}{untuned / tuned:8.2f}")
    return result if rows else []


def draw(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    ratios = [row.ratio(row.modes[-1]) for row in rows]
    labels = [f"{row.name} ({row.best_peer(row.modes[-1])[1]})" for row in rows]
    bars = axes.barh(labels, ratios, color=["C0" if r >= 1 else "C3" for r in ratios])
    axes.bar_label(bars, fmt="%.2f")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel("The best peer's time over stitchjit's, once warm")
    figure.savefig(path)
