"""Whole models: sizes, functions, branches, external data, and files that are wrong."""

import os
import tempfile

import numpy as np
import onnx
import pytest
from models_in_text import agree, floats, model
from support import counting, run_python

import stitchjit as sj
from stitchjit.onnx import backend


def layer():
    text = """g (float[batch, length, 8] x) => (float[batch, n] y) {
        product = MatMul(x, w)
        sizes = Shape<end = 1>(x)
        rest = Constant<value_ints = [-1]>()
        shape = Concat<axis = 0>(sizes, rest)
        positive = Relu(product)
        y = Reshape(positive, shape)
    }"""
    return model(text, w=floats(8, 20))


@pytest.mark.fused
def test_shape_arithmetic_costs_no_kernel_and_a_new_size_no_compile():
    program = sj.onnx.load(layer())
    assert program.inputs == (
        sj.ProgramInput(name="x", dtype=sj.float32, shape=("batch", "length", 8)),
    )
    sj.sync(*program.run({"x": floats(3, 5, 8)}))
    with counting() as rise:
        (y,) = program.run({"x": floats(4, 7, 8)})
    assert (rise["kernels_compiled"], rise["kernels_launched"]) == (0, 1)
    expected = np.maximum(floats(4, 7, 8) @ floats(8, 20), 0).reshape(4, -1)
    np.testing.assert_allclose(y, expected, atol=1e-5)


SERVE = """
    import sys
    import numpy as np
    import stitchjit as sj

    def spilled():
        with open("/proc/self/maps") as maps:
            return sum(sys.argv[2] in line and "(deleted)" in line for line in maps)

    sj.configure(cache_dir=sys.argv[2])
    program = sj.onnx.load(sys.argv[1])
    x = np.eye(300, dtype="float32")
    products = [np.asarray(program.run({"x": x})[0]) for _ in range(5)]
    (doubled,) = (np.asarray(y) for y in program.run({"x": x})[1:])
    print(spilled(), all((2 * y == doubled).all() for y in products))
    del program
    sj.sync()
    print(spilled())
"""


@pytest.mark.fused
def test_packed_weights_leave_memory_and_come_back(tmp_path):
    text = """g (float[n, 300] x) => (float[n, 400] y, float[300, 400] twice) {
        y = MatMul(x, w)
        first = ReduceMax(x)
        scaled = Mul(w, first)
        twice = Add(scaled, w)
    }"""
    onnx.save(model(text, w=floats(300, 400)), tmp_path / "layer.onnx")
    with tempfile.TemporaryDirectory(dir="build") as cache:  # /tmp may be in memory.
        said = run_python(SERVE, tmp_path / "layer.onnx", os.path.realpath(cache))
    assert said.split() == ["1", "True", "0"]
    assert run_python(SERVE, tmp_path / "layer.onnx", "off").split() == ["0", "True", "0"]


def test_gradients_flow_through_a_model():
    x = sj.asarray(floats(1, 2, 8), requires_grad=True)
    (slope,) = sj.grad(sj.onnx.load(layer()).run({"x": x})[0].sum(), [x])
    w = floats(8, 20)
    np.testing.assert_allclose(slope, (floats(1, 2, 8) @ w > 0) @ w.T, atol=1e-5)


@pytest.mark.fused
def test_constants_are_folded_once():
    text = "g (float[n, 30] x) => (float[n, 30] y) { square = MatMul(w, w) y = MatMul(x, square) }"
    program = sj.onnx.load(model(text, w=floats(30, 30)))
    with counting() as rise:
        (y,) = program.run({"x": floats(20, 30)})
    assert rise["matmuls_run"] == 1
    np.testing.assert_allclose(y, floats(20, 30) @ floats(30, 30) @ floats(30, 30), atol=1e-3)


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, "y = Clip<min = -0.5, max = 0.25>(x)"),
        (7, "y = Slice<starts = [1, -3], ends = [9, -1], axes = [1, 3]>(x)"),
        (7, 'y = Pad<pads = [0, 0, 1, 2, 0, 0, 2, 1], mode = "reflect">(x)'),
        (7, 'y = Upsample<scales = [1.0, 1.0, 2.0, 3.0], mode = "nearest">(x)'),
        (7, "y = Softmax(x)"),
        (7, "y = Dropout<ratio = 0.5>(x)"),
        (9, "a, b = Split<axis = 3, split = [1, 4]>(x) y = Mul(a, b)"),
        (9, "y, where = TopK<k = 2>(x)"),
        (11, "y = LogSoftmax<axis = 2>(x)"),
        (11, "a = Unsqueeze<axes = [0, -1]>(x) y = Squeeze<axes = [0]>(a)"),
        (11, "y = ReduceSum<axes = [1, -1], keepdims = 0>(x)"),
        (13, "y = ReduceLogSumExp<axes = [2]>(x)"),
        (13, "y = MaxPool<kernel_shape = [3, 2], strides = [2, 2], ceil_mode = 1>(x)"),
    ],
)
def test_earlier_forms_of_ops(opset, body):
    proto = model(f"g (float[n, 3, 4, 5] x) => (float[] y) {{ {body} }}", opset)
    agree(proto, x=floats(2, 3, 4, 5))


def test_functions_take_attributes_and_call_each_other():
    text = """g (float[n] x) => (float[n] y) { a = own.Twice<slope = 0.5>(x) y = own.Once(a) }
        <domain: "own", opset_import: ["" : 18]>
        Once <slope> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }
        <domain: "own", opset_import: ["" : 18, "own" : 1]>
        Twice <slope> (x) => (y) {
            a = own.Once<slope: float = @slope>(x)
            y = own.Once<slope: float = @slope>(a)
        }"""
    (y,) = sj.onnx.load(model(text)).run({"x": [-400, 3]})
    assert y.tolist() == pytest.approx([-1, 3])


@pytest.mark.parametrize(
    "condition", ["count = Size(x)", "s = ReduceSum<keepdims = 0>(x) count = Cast<to = 7>(s)"]
)
def test_branches_on_sizes_and_on_data(condition):
    proto = model(f"""g (float[n] x) => (float[m] y) {{
        {condition}
        two = Constant<value_int = 2>()
        many = Greater(count, two)
        y = If<then_branch = t () => (float[m] a) {{ a = Concat<axis = 0>(x, x) }},
               else_branch = e () => (float[m] b) {{ b = Neg(x) }}>(many)
    }}""")
    program = sj.onnx.load(proto)
    assert program.run({"x": [1, 1]})[0].tolist() == [-1, -1]
    assert program.run({"x": [1, 1, 1]})[0].tolist() == [1] * 6


def test_all_that_is_missing_is_listed():
    text = """g (float[2] x) => (float[2] y) {
        a = own.Mystery(x)
        b = NoSuchOp(a)
        c = Cast<to = 17>(b)
        y = Relu<shiny = 1>(c)
    }"""
    with pytest.raises(ValueError) as refusal:
        sj.onnx.load(model(text))
    for words in ("NoSuchOp, own.Mystery", "FLOAT8E4M3FN", 'Relu: the attribute "shiny"'):
        assert words in str(refusal.value)
    assert not backend.is_compatible(model(text)) and backend.is_compatible(layer())


@pytest.mark.parametrize(
    ("opset", "text", "words"),
    [
        (999, "g (float[2] x) => (float[2] y) { y = Relu(x) }", "opset 999 is unsupported"),
        (6, "g (float[2] x) => (float[2] y) { y = Add(x, x) }", r"Add \(before opset 7\)"),
        (18, "g (float[2] x) => (float[2] y) { y = Relu(y) }", '"y" is used before it is defined'),
        (18, "g (float[2] x) => (float[2] x) { x = Relu(x) }", '"x" is defined twice'),
        (
            18,
            "g (float[2] x) => (float[2] y) { y = own.F(x) } "
            '<domain: "own"> F (x) => (y) { y = own.F(x) }',
            "a function calls itself",
        ),
    ],
)
def test_models_that_make_no_sense(opset, text, words):
    with pytest.raises(ValueError, match=words):
        sj.onnx.load(model(text, opset))


def test_functions_that_double_at_each_level_are_refused_in_little_memory(tmp_path):
    text = "g (float[2] x) => (float[2] y) { y = own.F60(x) }"
    for level in range(61):
        calls = f"a = own.F{level - 1}(x) y = own.F{level - 1}(a)" if level else "y = Neg(x)"
        text += f'<domain: "own", opset_import: ["" : 18]> F{level} (x) => (y) {{ {calls} }}'
    onnx.save(model(text), tmp_path / "model.onnx")
    source = """
        import resource, sys, stitchjit as sj
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        try:
            sj.onnx.load(sys.argv[1])
        except ValueError as error:
            print(error)
    """
    assert "expand to too much code" in run_python(source, tmp_path / "model.onnx")


def test_wrong_inputs_are_named():
    program = sj.onnx.load(layer())
    for inputs, error, words in [
        ({"X": floats(1, 2, 8)}, ValueError, 'no input "X"; the program has "x"'),
        ({"x": np.zeros((1, 2, 8))}, TypeError, r"wrong dtype.*f64.*f32\[batch,length,8\]"),
        ({"x": floats(2, 8)}, ValueError, "wrong rank"),
        ({"x": floats(1, 2, 9)}, ValueError, "wrong shape"),
    ]:
        with pytest.raises(error, match=words):
            program.run(inputs)


def test_truncated_and_corrupt_files(tmp_path):
    whole, path = layer().SerializeToString(), tmp_path / "model.onnx"
    for length in range(0, len(whole) - 20, 7):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="model.onnx"):
            sj.onnx.load(path)
    # The format has no checksum, so a changed byte may leave another model.
    rng, refused = np.random.default_rng(0), 0
    for _ in range(500):
        damaged = bytearray(whole)
        damaged[rng.integers(250)] = rng.integers(256)
        try:
            sj.onnx.load(damaged).run({"x": floats(1, 2, 8)})
        except (ValueError, TypeError):
            refused += 1
    assert refused > 250
    with pytest.raises(OSError, match="absent.onnx"):
        sj.onnx.load(tmp_path / "absent.onnx")


def test_external_data_must_be_inside_the_folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    path = folder / "model.onnx"
    onnx.save(layer(), path, save_as_external_data=True, location="weights", size_threshold=0)
    x = {"x": floats(1, 2, 8)}
    assert sj.onnx.load(path).run(x)[0].tolist() == sj.onnx.load(layer()).run(x)[0].tolist()
    with pytest.raises(ValueError, match="must be loaded from its path"):
        sj.onnx.load(path.read_bytes())

    weights = (folder / "weights").read_bytes()
    (tmp_path / "outside").write_bytes(weights)
    (folder / "link").symlink_to(tmp_path / "outside")
    (folder / "short").write_bytes(weights[:-4])
    for location, words in [
        ("../outside", "outside the model's folder"),
        (str(tmp_path / "outside"), "outside the model's folder"),
        ("link", "a link out of the model's folder"),
        ("short", 'has 636 bytes in "short"'),
    ]:
        proto = onnx.load(path, load_external_data=False)
        proto.graph.initializer[0].external_data[0].value = location
        (folder / "moved.onnx").write_bytes(proto.SerializeToString())
        with pytest.raises(ValueError, match=words):
            sj.onnx.load(folder / "moved.onnx")


def test_a_download_cache_links_the_model_and_its_data(tmp_path):
    (tmp_path / "blobs").mkdir()
    options = dict(save_as_external_data=True, location="weights", size_threshold=0)
    onnx.save(layer(), tmp_path / "blobs/1", format="protobuf", **options)
    (tmp_path / "blobs/weights").rename(tmp_path / "blobs/2")
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/1")
    (tmp_path / "snapshot/weights").symlink_to("../blobs/2")
    x = {"x": floats(1, 2, 8)}
    (y,) = sj.onnx.load(tmp_path / "snapshot/model.onnx").run(x)
    assert y.tolist() == sj.onnx.load(layer()).run(x)[0].tolist()


@pytest.mark.parametrize(
    ("mode", "rounding"), [("asymmetric", "floor"), ("half_pixel", "round_prefer_floor")]
)
def test_nearest_pixels_where_a_quotient_is_whole(mode, rounding):
    options = f'coordinate_transformation_mode = "{mode}", nearest_mode = "{rounding}"'
    text = f"g (float[n] x, float[1] s) => (float[m] y) {{ y = Resize<{options}>(x, , s) }}"
    for scale in (0.3, 0.6, 1.1, 1.2, 2.2):
        agree(model(text), x=np.arange(30, dtype="f"), s=np.float32([scale]))
    by_sizes = model(text.replace("float[1]", "int64[1]").replace(", ,", ", , ,"))
    for old, new in [(14, 18), (28, 36), (21, 27), (20, 14), (14, 2), (36, 21)]:
        agree(by_sizes, x=np.arange(old, dtype="f"), s=np.int64([new]))


def test_empty_inputs():
    text = """g (float[n] x) => (float[n] y, uint8[n] q, float scale) {
        y = Hardmax(x)
        q, scale, zero = DynamicQuantizeLinear(x)
    }"""
    assert [y.tolist() for y in sj.onnx.load(model(text)).run({"x": floats(0)})] == [[], [], 1]


def test_an_export_serves_the_one_size_that_needs_no_resize(tmp_path):
    text = """g (float[h, w] x) => (float[25, 19] y) {
        resized = Resize<mode = "linear">(x, , , sizes)
        y = Relu(resized)
    }"""
    program = sj.onnx.load(model(text, sizes=np.int64([25, 19])))
    sizes = dict.fromkeys("hw", range(4, 300))
    program.export(tmp_path / "resize.sjx", sizes=sizes, targets="host")
    with counting() as rise:
        (y,) = sj.load_program(tmp_path / "resize.sjx").run({"x": floats(25, 19)})
    assert rise["plans_built"] == 0 and y.tolist() == floats(25, 19).clip(0).tolist()


def test_the_backend_runs_one_node():
    node = onnx.helper.make_node("Sub", ["a", "b"], ["difference"])
    results = backend.run_node(node, [np.float32([3, 5]), np.float32([1])])
    assert results.difference.tolist() == [2, 4]
    assert backend.supports_device("CPU") and not backend.supports_device("TPU")


def test_the_highest_of_two_imports_of_the_standard_counts():
    """Before opset 13, Softmax flattens the axes from its own to the last."""
    ports = [[onnx.helper.make_tensor_value_info(name, 1, [1, 2, 2])] for name in "xy"]
    node = onnx.helper.make_node("Softmax", ["x"], ["y"], axis=1)
    opsets = [onnx.helper.make_opsetid(*pair) for pair in [("", 11), ("ai.onnx", 13)]]
    model = onnx.helper.make_model(
        onnx.helper.make_graph([node], "g", *ports), opset_imports=opsets
    )
    (y,) = sj.onnx.load(model.SerializeToString()).run({"x": np.zeros((1, 2, 2), np.float32)})
    assert y.tolist() == [[[0.5, 0.5], [0.5, 0.5]]]
