"""Runs a program on PyTorch's tensors, in place, and hands PyTorch the memory of its results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack

from .. import _core
from .._base.conversion import from_dlpack
from .._plugins import borrowing
from .._typing import Array
from ._private import changes_of


def runner(
    program: _core.Program, frozen: Sequence[bool], orders: Sequence[Sequence[int]], draws: bool
) -> Callable[..., list[torch.Tensor]]:
    """``orders`` gives each result's axis order in memory. If ``draws``, input 0 is a seed."""
    device = program.device()
    permutations = [_inverse(order) for order in orders]

    def run(arrays: list[Any], stream: int | None) -> list[torch.Tensor]:
        if draws:
            arrays.insert(0, torch.empty((), dtype=torch.int64, device="cpu").random_().item())
        try:
            results = program.run(None, arrays)
        except ValueError as error:
            raise RuntimeError(*error.args) from None  # As PyTorch's own checks do.
        borrowing.start(results)
        return [
            torch.from_dlpack(
                borrowing.export_result(_core.permute_dims(x, axes) if axes else x, stream)
            )
            for x, axes in zip(results, permutations, strict=True)
        ]

    def run_on_cpu(*operands: Any) -> list[torch.Tensor]:
        capsules, arrays = [], []
        for x, is_frozen in zip(operands, frozen, strict=True):
            if is_frozen:
                x = _frozen_array(x)
            elif isinstance(x, torch.Tensor):
                capsules.append(to_dlpack(_aligned(x)))
                x = _core.from_capsule(capsules[-1], device, borrowing.FOR_THIS_CALL)
            arrays.append(x)
        try:
            return run(arrays, None)
        except BaseException:
            borrowing.wait_for_reads()
            raise

    def run_on_gpu(*operands: Any) -> list[torch.Tensor]:
        # Our stream waits for PyTorch's to borrow inputs, and PyTorch's for ours to take results.
        with torch.cuda.device(int(device.partition(":")[2])):
            if torch.cuda.is_current_stream_capturing():
                raise RuntimeError("the stitchjit back end cannot be captured in a CUDA graph")
            arrays = [
                from_dlpack(x.detach(), device=device, copy=False) if torch.is_tensor(x) else x
                for x in operands
            ]
            return run(arrays, torch.cuda.current_stream().cuda_stream)

    return run_on_cpu if device == "cpu" else run_on_gpu


def through_pairs(
    run: Callable[..., list[torch.Tensor]], takes: Sequence[bool], gives: Sequence[bool]
) -> Callable[..., list[torch.Tensor]]:
    """Wrap a run that has the marked operands and results, which are complex, as real pairs."""

    def run_complex(*operands: Any) -> list[torch.Tensor]:
        marked = zip(operands, takes, strict=True)
        results = run(*(torch.view_as_real(x.resolve_conj()) if c else x for x, c in marked))
        # Autograd would refuse a write to a result that is a view.
        marked = zip(results, gives, strict=True)
        return [torch.view_as_complex(x).detach() if c else x for x, c in marked]

    return run_complex


def _aligned(x: torch.Tensor) -> torch.Tensor:
    """A weight that is mapped from a file may start at any byte."""
    return x.clone() if x.data_ptr() % x.element_size() else x


def _inverse(order: Sequence[int]) -> list[int] | None:
    return None if list(order) == sorted(order) else sorted(order, key=order.__getitem__)


def _frozen_array(weight: torch.Tensor) -> Array:
    state = weight.data_ptr(), changes_of(weight), weight.shape, weight.stride()
    return borrowing.weight(weight, state, lambda: to_dlpack(_aligned(weight.detach())))
