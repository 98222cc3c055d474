"""Custom ops as PyTorch operators."""

from __future__ import annotations

import collections
import ctypes
import enum
import hashlib
import itertools
import os
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import torch

from .. import _core
from .._base.conversion import from_dlpack
from .._plugins import borrowing, custom_ops
from .._plugins.custom_ops import Backward, positions
from ..custom import CustomOp, _require_detached
from ._facts import items_of, our_name

_SCHEMA_TYPES = {
    "input": "Tensor",
    "output": "SymInt[]",
    "integer": "SymInt",
    "real": "float",
    "bool": "bool",
    "object": "Tensor",
}

_numbers = itertools.count()
_definitions: dict[str, Iterator[int]] = collections.defaultdict(itertools.count)


class _Ticket(np.ndarray[Any, Any]):
    """Operators take no objects, so this tensor holds an object's number and keeps it alive."""

    holder: object


_tickets: weakref.WeakValueDictionary[int, _Ticket] = weakref.WeakValueDictionary()


def _ticket_for(holder: object) -> torch.Tensor:
    number = next(_numbers)
    ticket = _tickets[number] = np.array([number]).view(_Ticket)
    ticket.holder = holder
    return torch.from_numpy(ticket)


def _issue_tickets(classes: ModuleType) -> None:
    """Dynamo makes a native property's value a graph input, so a new object needs no compile."""
    for cls in vars(classes).values():
        if hasattr(cls, "_stitchjit_object") and "_stitchjit_ticket" not in vars(cls):
            cls._stitchjit_ticket = _core.native_property(cls, "_stitchjit_ticket", _ticket_for)


def custom_op(op: CustomOp, backward: Backward | None = None) -> Callable[..., Any]:
    """The op as an operator that works under autograd and ``torch.compile``.

    It is called as the op is, but always with its outputs' shapes. ``backward`` maps tuples of
    inputs' names to functions that give their gradients from a dict: of each saved parameter by its
    name, ``"grad(output)"`` and ``"shape(input)"``.
    """
    custom_ops.require_types(op)
    if op._classes is not None:
        _issue_tickets(op._classes)
    operator = _Operator(op, backward or {}).define()
    kinds = [parameter.kind for parameter in op.parameters]

    def call(*arguments: Any, device: Any = None) -> Any:
        op._check_count(arguments)
        values = list(arguments)
        for i, given in enumerate(arguments):
            if kinds[i] == "object" and isinstance(given, ctypes.c_void_p):
                values[i] = _ticket_for(given)
            elif kinds[i] == "real":
                _require_detached(op.parameters[i], given)
            elif kinds[i] == "object":
                values[i] = getattr(given, "_stitchjit_ticket", given)
            elif kinds[i] == "bool" and isinstance(given, int):
                values[i] = bool(given)
            elif isinstance(given, enum.Enum):
                values[i] = given.value
            if kinds[i] in ("input", "object") and not isinstance(values[i], torch.Tensor):
                raise op._refusal(op.parameters[i], given)
        if device is None:
            inputs = [x for kind, x in zip(kinds, values, strict=True) if kind == "input"]
            device = inputs[0].device if inputs else "cpu"
        return operator(*values, torch.device(device))

    return call


def size_of(x: torch.Tensor, axis: int) -> Any:
    """For a custom op's shapes. Under ``torch.compile`` it may be a symbol."""
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"a shape rule needs a tensor, but got {type(x).__name__}")
    if axis >= x.ndim:
        raise ValueError(f"a shape rule needs axis {axis}, but got a tensor of rank {x.ndim}")
    return x.shape[axis]


class _Operator:
    """Each method takes the op's arguments, and then the device."""

    def __init__(self, op: CustomOp, backward: Backward) -> None:
        self._op, self._backward = op, backward
        self._inputs, self._outputs = positions(op, "input"), positions(op, "output")

    def define(self) -> Any:
        parameters = [f"{_SCHEMA_TYPES[p.kind]} a{i}" for i, p in enumerate(self._op.parameters)]
        results = ", ".join("Tensor" for _ in self._outputs)
        operator = torch.library.custom_op(
            f"{self._namespace()}::{self._op.name}",
            self._run,
            mutates_args=(),
            schema=f"({', '.join(parameters)}, Device device) -> ({results})",
        )
        operator.register_fake(self._describe)
        operator.register_autograd(self._differentiate, setup_context=self._save)
        # Under autocast, the preceding ops would otherwise pass it half-precision floats.
        dtypes = {str(self._op.parameters[i].dtype) for i in self._inputs}
        if {name for name in dtypes if "float" in name} == {"float32"}:
            for device in ("cpu", "cuda"):
                operator.register_autocast(device, torch.float32)
        return operator

    def _namespace(self) -> str:
        """PyTorch's disk caches are keyed by name, so the name hashes all that defines the op."""
        file = os.stat(self._op.path)
        rules = [(names, _fingerprint(rule)) for names, rule in self._backward.items()]
        facts = (self._op.path, self._op.name, file.st_size, file.st_mtime_ns, rules)
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return f"stitchjit_{digest}_{next(_definitions[digest])}"

    def _run(self, *arguments: Any) -> Any:
        *values, device = arguments
        for i in positions(self._op, "object"):
            values[i] = _tickets[values[i].item()].holder
        with torch.cuda.device(device if device.type == "cuda" else -1):
            for i in self._inputs:
                x = values[i].detach().resolve_neg().contiguous()
                values[i] = from_dlpack(x, device=our_name(x.device), copy=False)
            results = custom_ops.run(self._op, values, our_name(device))
        return _packed([torch.from_dlpack(borrowing.export_result(y)) for y in results])

    def _describe(self, *arguments: Any) -> Any:
        def example(i: int) -> torch.Tensor:
            dtype = getattr(torch, str(self._op.parameters[i].dtype))
            return torch.empty(arguments[i], dtype=dtype, device=arguments[-1])

        return _packed([example(i) for i in self._outputs])

    def _save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        values = list(inputs)
        for i, y in zip(self._outputs, items_of(output), strict=True):
            values[i] = y
        tensors, ctx.known = {}, {}
        for parameter, value in zip(self._op.parameters, values, strict=False):
            if parameter.kind == "input":
                ctx.known[f"shape({parameter.name})"] = tuple(value.shape)
            if not isinstance(value, torch.Tensor):
                ctx.known[parameter.name] = value
            elif self._backward and (parameter.saved or parameter.kind == "object"):
                tensors[parameter.name] = value
        ctx.saved_names = list(tensors)
        ctx.save_for_backward(*tensors.values())

    def _differentiate(self, ctx: Any, *output_gradients: torch.Tensor) -> tuple[Any, ...]:
        names = [parameter.name for parameter in self._op.parameters]
        known = {**ctx.known, **dict(zip(ctx.saved_names, ctx.saved_tensors, strict=True))}
        for i, gradient in zip(self._outputs, output_gradients, strict=True):
            known[f"grad({names[i]})"] = gradient
        wanted = [names[i] for i in self._inputs if ctx.needs_input_grad[i]]
        found = custom_ops.gradients(self._backward, known, wanted)
        if lacking := [name for name in wanted if name not in found]:
            raise RuntimeError(f"{self._op.name} has no backward for {lacking[0]}")
        return (*(found[name] if name in wanted else None for name in names), None)


def _fingerprint(rule: Callable[..., Any]) -> Any:
    if not isinstance(rule, FunctionType):
        return rule
    code, cells = rule.__code__, rule.__closure__ or ()
    # A closure may hold anything, so its fingerprint is random and matches no other run's.
    return code.co_code, code.co_consts, code.co_names, rule.__defaults__, cells and uuid.uuid4()


def _packed(results: list[torch.Tensor]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)
