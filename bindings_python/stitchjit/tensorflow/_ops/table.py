"""The table of lowerings."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import tensorflow as tf

from ..._base import dtypes
from ..._plugins.writer import Operand, Term, Unsupported, Writer

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

# Each takes the writer, all the attributes, and the operands.
LOWERINGS: dict[str, Callable[..., Any]] = {}

_DTYPES = {tf.as_dtype(x.name): x for x in dtypes.BY_CODE.values() if x.kind != "c"}


def dtype_for(dtype: tf.DType) -> dtypes.DType:
    if dtype not in _DTYPES:
        raise Unsupported(f"it uses {dtype.name}")
    return _DTYPES[dtype]


def ranked(g: Writer, result: Term, rank: int) -> Operand:
    """Attach a rank to a result, since TensorFlow may not have inferred one."""
    return Operand(g.cast(result, g.result_dtype), g.result_dtype, [object() for _ in range(rank)])


def lowers(*ops: str) -> Callable[[Lowering], Lowering]:
    def register(lowering: Lowering) -> Lowering:
        parameters = inspect.signature(lowering).parameters.values()
        named = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY}
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)

        def call(g: Writer, attributes: Mapping[str, Any], *operands: Operand) -> Any:
            wanted = {name: x for name, x in attributes.items() if takes_all or name in named}
            return lowering(g, *operands, **wanted)

        LOWERINGS.update(dict.fromkeys(ops, call))
        return lowering

    return register
