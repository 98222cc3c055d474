"""Models in ONNX's text syntax, and their comparison with ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

import stitchjit as sj


def model(text, opset=18, **weights):
    header = f'<ir_version: 8, opset_import: ["" : {opset}, "own" : 1]>\n'
    result = onnx.parser.parse_model(header + text)
    result.graph.initializer.extend(numpy_helper.from_array(x, k) for k, x in weights.items())
    return result


def floats(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape).astype(np.float32)


def agree(proto, **inputs):
    """Returns our outputs."""
    expected = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, inputs)
    outputs = [np.array(y) for y in sj.onnx.load(proto).run(inputs)]
    for got, want in zip(outputs, expected, strict=True):
        rtol = 1e-3 if want.dtype == np.float16 else 1e-5
        np.testing.assert_allclose(got, want, rtol=rtol, atol=1e-5, strict=True)
    return outputs
