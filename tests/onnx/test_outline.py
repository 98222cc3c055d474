"""A file is parsed without its large weights, which are read afterwards."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import stitchjit as sj

FLOAT = onnx.TensorProto.FLOAT


def weights_in_every_place(size):
    """Each is a multiple of one ramp, and the output is their sum: 31 times it."""
    ramp = np.arange(1, size + 1, dtype=np.float32)

    def raw(name, factor):
        return numpy_helper.from_array(ramp * factor, name)

    def port(name):
        return helper.make_tensor_value_info(name, FLOAT, [size])

    inner = [helper.make_node("Identity", ["nested"], ["out"])]
    branch = helper.make_graph(inner, "branch", [], [port("out")], [raw("nested", 8)])
    nodes = [
        helper.make_node("Constant", [], ["constant"], value=raw("", 4)),
        helper.make_node("If", ["yes"], ["chosen"], then_branch=branch, else_branch=branch),
        helper.make_node("Sum", ["first", "packed", "constant", "chosen", "last"], ["y"]),
    ]
    weights = [
        raw("first", 1),
        helper.make_tensor("packed", FLOAT, [size], ramp * 2),
        numpy_helper.from_array(np.array(True), "yes"),
        raw("last", 16),
    ]
    graph = helper.make_graph(nodes, "g", [], [port("y")], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), ramp * 31


@pytest.mark.parametrize("size", [100, 4095, 4096, 50_000])
def test_weights_are_read_wherever_they_lie_and_outlast_their_file(tmp_path, size):
    model, expected = weights_in_every_place(size)
    onnx.save(model, tmp_path / "m.onnx")
    program = sj.onnx.load(tmp_path / "m.onnx")
    (tmp_path / "m.onnx").write_bytes(b"")
    np.testing.assert_array_equal(program.run({})[0], expected)


def test_a_damaged_file_is_judged_as_its_bytes_are(tmp_path):
    whole = weights_in_every_place(6000)[0].SerializeToString()
    path = tmp_path / "m.onnx"

    def outcome(source):
        try:
            return np.asarray(sj.onnx.load(source).run({})[0]).tobytes()
        except (ValueError, TypeError, IndexError) as error:
            return str(error).replace(f'"{path}"', "the model").partition(": ")[2]

    fields = [whole.index(name) for name in (b"constant", b"nested", b"first", b"last")]
    for at in [*range(12), *(field + offset for field in fields for offset in range(-12, 24))]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x85]) + whole[at + 1 :]):
            path.write_bytes(content)
            assert outcome(path) == outcome(content)
