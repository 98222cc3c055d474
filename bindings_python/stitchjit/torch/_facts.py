"""What a graph says of its nodes: their kinds, and the dtypes, sizes and devices of examples."""

from __future__ import annotations

import operator
from collections.abc import Hashable
from typing import Any

import torch

from .._base import dtypes
from .._base.dtypes import DType
from .._plugins.writer import Unsupported
from ._private import is_op, size_key, typical

DTYPES: dict[Any, DType] = {getattr(torch, dtype.name): dtype for dtype in dtypes.BY_CODE.values()}


def is_view(node: torch.fx.Node) -> bool:
    if node.target is operator.getitem:
        return is_view(node.args[0])
    target = node.target
    return is_op(target) and (target.is_view or target is torch.ops.aten._unsafe_view.default)


def items_of(x: Any) -> list[Any]:
    return list(x) if isinstance(x, list | tuple) else [x]


def tensors_in(*examples: Any) -> list[torch.Tensor]:
    return [x for example in examples for x in items_of(example) if isinstance(x, torch.Tensor)]


def is_complex(example: Any) -> bool:
    return example.is_complex() if torch.is_tensor(example) else isinstance(example, complex)


def example_of(node: torch.fx.Node) -> Any:
    if "val" not in node.meta:
        raise Unsupported("the graph has no example of its operands or results")
    return node.meta["val"]


def dtype_of(example: torch.Tensor) -> DType:
    if example.dtype not in DTYPES:
        raise Unsupported(f"it uses {example.dtype}")
    if example.layout != torch.strided or example.is_nested or example.is_neg():
        raise Unsupported("it uses a tensor that strides do not describe")
    return DTYPES[example.dtype]


def dims_of(example: torch.Tensor) -> list[Hashable]:
    return [size_key(size) for size in example.shape]


def our_name(device: torch.device) -> str:
    if device.type != "cuda":
        return str(device.type)
    number = torch.cuda.current_device() if device.index is None else device.index
    return f"{'hip' if torch.version.hip else 'cuda'}:{number}"


def device_of(example: torch.Tensor) -> str:
    if example.device.type not in ("cpu", "cuda"):
        raise Unsupported(f"it uses the device {example.device}")
    return our_name(example.device)


def stored_order(example: torch.Tensor) -> list[int]:
    """The example's axes, from the outermost in memory to the innermost."""
    sizes, strides = ([typical(n) for n in x] for x in (example.shape, example.stride()))
    order = sorted(range(example.ndim), key=lambda axis: (-strides[axis], sizes[axis] == 1))
    dense = 1
    for axis in reversed(order) if 0 not in sizes else ():
        if typical(example.storage_offset()) or (sizes[axis] != 1 and strides[axis] != dense):
            raise Unsupported("its result is not dense")
        dense *= sizes[axis]
    return order
