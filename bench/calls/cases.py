"""The calls, and the arrays that they work on. In a statement, `np` is the library being timed."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from types import ModuleType
from typing import Any

import numpy


class Result(Enum):
    """What a statement gives, which decides how it is finished and checked."""

    ARRAY = auto()
    ARRAYS = auto()  # A tuple.
    WRITE = auto()  # Nothing, but it changes the array `w`.
    HOST = auto()  # A Python or NumPy object, which is finished already.
    DRAW = auto()  # An array that has NumPy's distribution, but not its values.
    ONE_DRAW = auto()  # The same for a number, which is finished already.


@dataclass(frozen=True)
class Call:
    name: str
    statement: str
    result: Result


def calls_giving(result: Result, **statements: str) -> list[Call]:
    return [Call(name, statement, result) for name, statement in statements.items()]


ELEMENTWISE = calls_giving(
    Result.ARRAY,
    add="x + y",
    scale="x * 2.5",
    divide="x / y",
    add_float32="x32 + y32",
    add_row="m + row",
    add_transposed="m + m.T",
    compare="x < y",
    integer_divide="k // 7",
    integer_remainder="k % 7",
    bitwise="k ^ index",
    power="x**y",
    sqrt="np.sqrt(x)",
    exp="np.exp(x)",
    log="np.log(x)",
    sin="np.sin(x)",
    tanh_float32="np.tanh(x32)",
    arctan2="np.arctan2(x, y)",
    maximum="np.maximum(x, y)",
    clip="np.clip(x, 0.2, 0.8)",
    where="np.where(mask, x, y)",
    astype="x.astype(np.float32)",
    complex_multiply="z * z2",
    complex_abs="np.abs(z)",
    complex_exp="np.exp(z)",
)

REDUCTIONS = [
    *(
        Call(name + suffix, f"m.{name}({axis})", Result.ARRAY)
        for name in ("sum", "mean", "max", "argmax", "std")
        for suffix, axis in (("", ""), ("_axis0", "axis=0"), ("_axis1", "axis=1"))
    ),
    *calls_giving(Result.ARRAY, any="mask.any()", all="everywhere.all()"),
]

ORDERING = calls_giving(
    Result.ARRAY,
    sort="np.sort(x)",
    argsort="np.argsort(x)",
    unique="np.unique(k)",
    median="np.median(x)",
    percentile="np.percentile(x, 90)",
    cumsum="np.cumsum(x)",
    searchsorted="np.searchsorted(edges, x)",
    isin="np.isin(k, wanted)",
    bincount="np.bincount(k)",
)

INDEXING = [
    Call("nonzero", "np.nonzero(mask)", Result.ARRAYS),
    *calls_giving(
        Result.ARRAY,
        read_mask="x[mask]",
        read_block_mask="m[block]",
        read_indices="x[index]",
        read_rows="m[rows]",
    ),
    *calls_giving(
        Result.WRITE,
        fill_mask="w[mask] = 0.0",
        write_mask="w[mask] = chosen",
        write_indices="w[index] = y",
        write_slice="w[1:-1] = inner",
        add_in_place="w += y",
    ),
]

ARRANGING = calls_giving(
    Result.ARRAY,
    concatenate="np.concatenate([x, y])",
    stack="np.stack([x, y], axis=1)",
    roll="np.roll(m, 1, axis=1)",
    pad="np.pad(m, 1)",
    diff="np.diff(x)",
    linspace="np.linspace(0.0, 1.0, n)",
)

# NumPy has no BLAS for integers and float16, so those have few columns, to keep the run short.
PRODUCTS = calls_giving(
    Result.ARRAY,
    dot="x @ y",
    matrix_vector="m @ row",
    outer="np.outer(row, row)",
    matmul_float64="m @ m",
    matmul_float32="m32 @ m32",
    matmul_float16="m16 @ thin16",
    matmul_int64="mk @ thin_k",
    matmul_complex="mz @ thin_z",
    matmul_batched="batch @ batch",
)

DRAWS = calls_giving(
    Result.DRAW,
    random="rng.random(n)",
    normal="rng.normal(size=n)",
    integers="rng.integers(0, 100, n)",
    permutation="rng.permutation(n)",
)

CONVERSIONS = [
    *calls_giving(
        Result.HOST,
        item="scalar.item()",
        tolist="x.tolist()",
        read_element="float(x[3])",
        to_numpy="numpy.asarray(exported)",
    ),
    Call("write_element", "w[3] = w[2] + 1", Result.WRITE),
    *calls_giving(
        Result.ARRAY,
        scalar_sqrt="np.sqrt(2.0)",
        from_list="np.array(floats)",
        # Our plain `asarray` copies and NumPy's does not, so each way is timed on its own.
        from_numpy="np.asarray(host, copy=False)",
        copy_from_numpy="np.array(host)",
    ),
]

CALLS = [
    *ELEMENTWISE, *REDUCTIONS, *ORDERING, *INDEXING, *ARRANGING, *PRODUCTS, *DRAWS, *CONVERSIONS,
]  # fmt: skip


def make_arrays(n: int) -> dict[str, Any]:
    """NumPy's operands. A vector has `n` elements, and a square matrix has about as many."""
    rng = numpy.random.default_rng(0)
    side = math.isqrt(n)
    x, y = rng.uniform(0.01, 1, (2, n))
    k = rng.integers(0, max(n // 10, 10), n)
    mask = rng.random(n) < 0.5
    m, mk = rng.random((side, side)), rng.integers(-9, 10, (side, side))
    mz = m + 1j * mk
    block = numpy.zeros((side, side), bool)
    block[side // 4 : -side // 4, side // 4 : -side // 4] = True
    return {
        "x": x,
        "y": y,
        "w": x,
        "exported": x,
        "x32": x.astype(numpy.float32),
        "y32": y.astype(numpy.float32),
        "z": x + 1j * y,
        "z2": y - 1j * x,
        "k": k,
        "wanted": k[:side],
        "edges": numpy.linspace(0, 1, side),
        "index": rng.permutation(n),
        "mask": mask,
        "everywhere": numpy.ones(n, bool),
        "chosen": y[mask],
        "inner": y[1:-1],
        "m": m,
        "m32": m.astype(numpy.float32),
        "m16": m.astype(numpy.float16),
        "mk": mk,
        "mz": mz,
        "thin16": m[:, :10].astype(numpy.float16),
        "thin_k": mk[:, :10].copy(),
        "thin_z": mz[:, :100].copy(),
        "row": m[0],
        "rows": rng.permutation(side),
        "block": block,
        "batch": rng.random((max(n // 9, 1), 3, 3)),
        "few": x[:4],
        "holes": numpy.where(k % 10, x, numpy.nan),
        "ramp": numpy.linspace(0, 1, n) ** 1.5,
        "digits": k % 10,
        "bits": k % 2,
        "pairs": numpy.stack([k % 97, k % 89], 1),
    }


def make_names(library: ModuleType, arrays: dict[str, Any]) -> dict[str, Any]:
    """All that the statements refer to. Each array is the library's own copy."""
    names = {name: library.array(array) for name, array in arrays.items()}
    host = arrays["x"]
    return names | {
        "np": library,
        "numpy": numpy,
        "n": host.size,
        "side": len(arrays["m"]),
        "windows": library.lib.stride_tricks.sliding_window_view,
        "host": host,
        "floats": host.tolist(),
        "scalar": names["x"].max(),
        "rng": library.random.default_rng(0),
    }
