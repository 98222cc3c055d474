"""What every framework needs of a custom op: the kinds of its arguments, and its backward calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .._runtime.evaluation import sync
from .._typing import Array
from ..custom import CustomOp
from .borrowing import wait_for_reads

# Maps the names of some inputs to the function that returns their gradients. The function takes a
# dict: "name" is a saved parameter, "grad(name)" an output's gradient, "shape(name)" an input's
# shape.
Backward = Mapping[tuple[str, ...], Callable[[dict[str, Any]], Any]]


def positions(op: CustomOp, kind: str) -> list[int]:
    return [i for i, parameter in enumerate(op.parameters) if parameter.kind == kind]


def require_types(op: CustomOp) -> None:
    for p in op.parameters:
        if p.kind in ("input", "output") and (p.dtype is None or p.rank is None):
            raise TypeError(f"{op.name}: a framework needs {p.name} to have a dtype and a rank")


def run(op: CustomOp, arguments: Sequence[Any], device: str | None) -> list[Array]:
    """Call the op and wait, so that errors are raised here and borrowed memory is released."""
    results = op(*arguments, device=device)
    results = list(results) if isinstance(results, tuple) else [results]
    try:
        sync(results)
    except BaseException:
        wait_for_reads()
        raise
    return results


def gradients(backward: Backward, known: dict[str, Any], wanted: Iterable[str]) -> dict[str, Any]:
    """Gradients by input name. Only the backward calls that give a wanted gradient are made."""
    found: dict[str, Any] = {}
    for names, call in backward.items():
        if not set(wanted).isdisjoint(names):
            given = call(known)
            found.update(zip(names, given if len(names) > 1 else [given], strict=True))
    return found
