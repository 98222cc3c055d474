"""Calls that take or give complex numbers, among them the Fourier transforms."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ..._plugins.formulas import same_as
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from . import creation, indexing, reductions, views  # noqa: F401
from .casts import converted
from .table import LOWERINGS, lowers_complex, op_named

# These only move, convert or add up elements, and their lowerings hold for complex ones.
for _name in (
    "_to_copy _unsafe_view alias bmm cat clone constant_pad_nd copy detach diagonal empty_like "
    "empty.memory_format expand flip full full_like index.Tensor index_select lift_fresh_copy "
    "mean mean.dim mm "
    "permute prims::convert_element_type repeat scalar_tensor select.int select_scatter "
    "slice.Tensor slice_scatter split_with_sizes squeeze.dims sum sum.dim_IntList t transpose.int "
    "unsqueeze view"
).split():
    lowers_complex(_name)(LOWERINGS[op_named(_name)])


@lowers_complex("view_as_real")
def as_pairs(g: Writer, z: Term) -> Term:
    """The parts of each number side by side, on a last axis, as PyTorch stores them."""
    return g.stack([g.real(z), g.imag(z)], -1)


@lowers_complex("view_as_complex")
def from_pairs(g: Writer, pairs: Term) -> Term:
    return g.complex(pairs[..., 0], pairs[..., 1])


def _arithmetic(op: str, g: Writer, *operands: Any) -> Term:
    return g.call(op, *(converted(g, x, g.result_dtype) for x in operands))


def _sum(op: str, g: Writer, a: Any, b: Any, alpha: Any) -> Term:
    return _arithmetic(op, g, a, b if alpha == 1 else _arithmetic("multiply", g, b, alpha))


for _name, _op in {"add": "add", "sub": "subtract"}.items():
    lowers_complex(f"{_name}.Tensor", f"{_name}.Scalar")(functools.partial(_sum, _op))
for _name, _op in {"mul": "multiply", "div": "divide"}.items():
    lowers_complex(f"{_name}.Tensor", f"{_name}.Scalar")(functools.partial(_arithmetic, _op))
for _name in "abs", "complex", "exp", "reciprocal":
    lowers_complex(_name)(same_as(_name))

lowers_complex("_conj", "_conj_physical", "conj_physical")(functools.partial(_arithmetic, "conj"))
lowers_complex("neg")(same_as("negative"))
lowers_complex("sgn")(same_as("sign"))
lowers_complex("angle")(lambda g, z: g.atan2(g.imag(z), g.real(z)))
lowers_complex("polar")(lambda g, r, angle: g.complex(r * g.cos(angle), r * g.sin(angle)))


@lowers_complex("where.self")
def _where(g: Writer, condition: Operand, a: Operand, b: Operand) -> Term:
    return g.where(condition, a.to(g.result_dtype), b.to(g.result_dtype))


# PyTorch divides by 1, the root of n, or n, for a scaling of 0, 1 or 2. Our norms are numbered so
# for a forward transform, and the other way round for an inverse.


@lowers_complex("_fft_c2c")
def _fft(g: Writer, z: Operand, axes: Sequence[int], scaling: int, is_forward: bool) -> Term:
    if not axes:
        return z
    return g.fftn(z, None, axes, scaling) if is_forward else g.ifftn(z, None, axes, 2 - scaling)


@lowers_complex("_fft_r2c")
def _real_fft(g: Writer, x: Operand, axes: Sequence[int], scaling: int, is_half: bool) -> Term:
    if not axes:
        raise Unsupported("it transforms no axis")
    return g.call("rfftn" if is_half else "fftn", x, None, axes, scaling)


@lowers_complex("_fft_c2r")
def _real_inverse(g: Writer, z: Operand, axes: Sequence[int], scaling: int, last: Integer) -> Term:
    return g.irfftn(z, [*[-1] * (len(axes) - 1), last], axes, 2 - scaling)
