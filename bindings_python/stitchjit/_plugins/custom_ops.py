"""What a custom op is to any framework: which arguments are which, and its backward calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .._runtime.evaluation import sync
from .._typing import Array
from ..custom import CustomOp
from .borrowing import wait_for_reads

# By the inputs whose gradients each gives. It takes a dict, in which a parameter's name gives its
# value if that is saved, "grad(name)" an output's gradient, and "shape(name)" an input's shape.
Backward = Mapping[tuple[str, ...], Callable[[dict[str, Any]], Any]]


def positions(op: CustomOp, kind: str) -> list[int]:
    return [i for i, parameter in enumerate(op.parameters) if parameter.kind == kind]


def require_types(op: CustomOp) -> None:
    for p in op.parameters:
        if p.kind in ("input", "output") and (p.dtype is None or p.rank is None):
            raise TypeError(f"{op.name}: a framework needs {p.name} to have a dtype and a rank")


def run(op: CustomOp, arguments: Sequence[Any], device: str | None) -> list[Array]:
    """Waits, so that its failure is raised here and the framework's memory is no longer read."""
    results = op(*arguments, device=device)
    results = list(results) if isinstance(results, tuple) else [results]
    try:
        sync(results)
    except BaseException:
        wait_for_reads()
        raise
    return results


def gradients(backward: Backward, known: dict[str, Any], wanted: Iterable[str]) -> dict[str, Any]:
    """By input. It makes only the calls that give one that is wanted."""
    found: dict[str, Any] = {}
    for names, call in backward.items():
        if not set(wanted).isdisjoint(names):
            given = call(known)
            found.update(zip(names, given if len(names) > 1 else [given], strict=True))
    return found
