"""The layers that are timed, as ONNX models whose length is dynamic."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper

Floats = npt.NDArray[np.float32]


@dataclass(frozen=True)
class Layer:
    op: str
    features: int
    hidden: int
    batch: int
    directions: int = 1

    @property
    def name(self) -> str:
        both = " bidirectional" if self.directions == 2 else ""
        return f"{self.op} {self.features}->{self.hidden} batch {self.batch}{both}"

    def model(self) -> bytes:
        """With the attributes that PyTorch exports."""
        random = np.random.default_rng(0)
        rows = (4 if self.op == "LSTM" else 3) * self.hidden
        shapes = {"W": (rows, self.features), "R": (rows, self.hidden), "B": (2 * rows,)}
        weights = [
            numpy_helper.from_array(
                random.uniform(-1, 1, (self.directions, *shape)).astype("f") / self.hidden**0.5,
                name,
            )
            for name, shape in shapes.items()
        ]
        node = helper.make_node(
            self.op,
            ["X", *shapes],
            ["Y", "Y_h"],
            hidden_size=self.hidden,
            direction="bidirectional" if self.directions == 2 else "forward",
            linear_before_reset=1 if self.op == "GRU" else None,
        )
        f32 = onnx.TensorProto.FLOAT
        x = helper.make_tensor_value_info("X", f32, ["length", self.batch, self.features])
        outputs = [helper.make_tensor_value_info(name, f32, None) for name in node.output]
        graph = helper.make_graph([node], self.op, [x], outputs, weights)
        opsets = [helper.make_opsetid("", 18)]
        return bytes(
            helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()
        )

    def input(self, length: int) -> Floats:
        shape = length, self.batch, self.features
        return np.random.default_rng(length).standard_normal(shape, np.float32)


LAYERS = [
    Layer(op, *sizes)
    for op in ("LSTM", "GRU")
    for sizes in [
        (16, 32, 1),
        (64, 128, 1),
        (128, 256, 1),
        (256, 512, 1),
        (32, 64, 4),
        (64, 128, 16),
        (128, 256, 32),
        (64, 128, 1, 2),
        (64, 128, 8, 2),
    ]
]
