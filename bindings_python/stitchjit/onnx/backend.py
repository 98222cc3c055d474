"""The ``onnx.backend`` interface, which takes and gives NumPy arrays. It needs the onnx package."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy
import onnx
from onnx.backend.base import Backend, BackendRep, namedtupledict

from .._base.devices import to_device
from .._runtime.evaluation import eval
from .._runtime.programs import Program
from ._loading import load

__all__ = [
    "StitchJitBackend",
    "StitchJitBackendRep",
    "is_compatible",
    "prepare",
    "run_model",
    "run_node",
    "supports_device",
]


class StitchJitBackendRep(BackendRep):
    """A model that is ready to run."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._outputs = namedtupledict("Outputs", program.output_names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The outputs, by position or name, for a dict or a list of inputs, or the only one."""
        if not isinstance(inputs, Mapping):
            names = [given.name for given in self.program.inputs]
            arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(arrays) != len(names):
                raise ValueError(f"run: the model takes {names}, but got {len(arrays)} inputs")
            inputs = dict(zip(names, arrays, strict=True))
        outputs = self.program.run(inputs)
        eval(*outputs)
        return self._outputs(*map(numpy.array, outputs))


class StitchJitBackend(Backend):
    """Devices are named as ONNX does, ``"CPU"`` or ``"CUDA:1"``, or as stitchjit does."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        """Whether this machine has the device."""
        try:
            to_device(device.lower())
        except (ValueError, RuntimeError):
            return False
        return True

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Whether the model loads."""
        try:
            cls.prepare(model, device)
        except (ValueError, RuntimeError):
            return False
        return True

    @classmethod
    def prepare(
        cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any
    ) -> StitchJitBackendRep:
        """Load the model, as :func:`stitchjit.onnx.load` does."""
        return StitchJitBackendRep(load(model, device=device.lower()))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[numpy.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Run one node, in the opset ``opset_version`` or else where its op last changed."""
        names = [name for name in node.input if name]
        if isinstance(inputs, list | tuple):
            inputs = dict(zip(names, inputs, strict=True))
        graph = onnx.helper.make_graph(
            [node],
            node.op_type,
            [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names)],
            [onnx.ValueInfoProto(name=name) for name in node.output if name],
        )
        opset = kwargs.get("opset_version")
        if opset is None:
            is_standard = onnx.defs.has(node.op_type)
            opset = onnx.defs.get_schema(node.op_type).since_version if is_standard else 1
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)])
        return cls.prepare(model, device).run(inputs)


is_compatible = StitchJitBackend.is_compatible
prepare = StitchJitBackend.prepare
run_model = StitchJitBackend.run_model
run_node = StitchJitBackend.run_node
supports_device = StitchJitBackend.supports_device
