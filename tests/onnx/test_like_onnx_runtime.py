"""What a sweep of single nodes cannot show: whole graphs, streams, errors and rare corners."""

import numpy as np
import onnx
import pytest
from models_in_text import agree, floats, model
from support import counting, run_python

import stitchjit as sj

MOST = 2**63 - 1
RMS_NORM = """g (float16[n, 4] x) => (float16[n, 4] y) {
    squares = Pow(x, two)
    mean = ReduceMean<axes = [-1]>(squares)
    safe = Add(mean, epsilon)
    root = Sqrt(safe)
    y = Div(x, root)
}"""


@pytest.mark.parametrize("two", [np.float16(2), np.float32(2), np.int64(2)])
def test_a_float16_norm_is_computed_in_float32(two, tmp_path):
    proto = model(RMS_NORM, 17, two=np.array(two), epsilon=np.array(1e-3, "f2"))
    x = np.float16([[300, 0, 0, 0]])
    assert agree(proto, x=x)[0].tolist() == [[2, 0, 0, 0]]
    sj.onnx.load(proto).export(tmp_path / "norm.sjx", sizes={"n": range(1, 3)}, targets="host")
    assert sj.load_program(tmp_path / "norm.sjx").run({"x": x})[0].tolist() == [[2, 0, 0, 0]]


@pytest.mark.parametrize(
    "body",
    [
        "a = Cast<to = 10>(f) y = Cast<to = 1>(a)",
        "a = Cast<to = 10>(f) y = Sqrt(a)",
        "a = Cast<to = 10>(i) b = Sqrt(a) y = Cast<to = 1>(b)",
        "a = CastLike(f, h) y = Sqrt(a)",
        "a = Cast<to = 10>(f) b = Transpose(a) y = Cast<to = 1>(b)",
        "a = Mul(h, h) y = Cast<to = 1>(a)",
        "a = Mul(h, h) y = Cast<to = 7>(a)",
        "a = Mul(h, h) b = Cast<to = 10>(a) y = Sqrt(b)",
        "a = Mul(h, h) b = Transpose(a) y = Sqrt(b)",
        "a = Mul(h, h) b = Concat<axis = 0>(a, h) y = Sqrt(b)",
        "a = Mul(h, h) b = Max(a, h) y = Sqrt(b)",
        "a = Mul(h, h) c = Less(h, a) b = Where(c, a, h) y = Sqrt(b)",
        "a = Mul(h, h) b = LayerNormalization(a, h) y = Neg(b)",
        "a = Mul(h, h) y = IsInf(a)",
        "a = Mul(h, h) y = Clip(a)",
        "a = Mul(w, w) y = Div(a, h)",
        "a = MatMul(h, h) b = Sub(a, h) y = Softmax(b)",
    ],
)
def test_where_float16_is_rounded(body):
    proto = model(
        f"g (float16[2] h, float[2] f, int64[2] i) => (float y) {{ {body} }}",
        20,
        w=np.float16([300, 3]),
    )
    proto.graph.output[0].ClearField("type")
    agree(proto, h=np.float16([300, 1.001]), f=np.float32([1e5, 1.0001]), i=np.int64([70000, 2049]))


@pytest.mark.fused
def test_a_float16_cache_is_not_copied_to_float32(tmp_path):
    text = """g (float16[n, 64] past, float16[1, 64] x)
        => (float16[m, 64] present, float16[m, 1] y) {
        new = Mul(x, x)
        present = Concat<axis = 0>(past, new)
        y = ReduceSum(present, last)
    }"""
    onnx.save(model(text, last=np.int64([1])), tmp_path / "cache.onnx")
    source = """
        import sys, numpy as np, stitchjit as sj
        past = np.ones((20000, 64), "f2")
        present, y = sj.onnx.load(sys.argv[1]).run({"past": past, "x": past[:1]})
        sj.sync(present, y)
        print(sj.stats()["bytes_peak"] / past.nbytes < 3, y.tolist() == [[64]] * 20001)
    """
    assert run_python(source, tmp_path / "cache.onnx") == "True True"


def test_gradients_flow_through_float16():
    text = "g (float16[1] x) => (float16[1] y) { a = Mul(x, x) y = Sqrt(a) }"
    x = sj.asarray(np.float16([300]), requires_grad=True)
    (slope,) = sj.grad(sj.onnx.load(model(text)).run({"x": x})[0].sum(), [x])
    assert (slope.dtype, slope.tolist()) == (sj.float16, [1])


@pytest.mark.parametrize("end", [MOST, 2**31 - 1, -MOST])
def test_a_backward_slice_to_the_end(end):
    text = "g (float[n] x) => (float[m] y) { y = Slice(x, back, end, , back) }"
    proto = model(text, back=np.int64([-1]), end=np.int64([end]))
    assert agree(proto, x=np.float32([1, 2, 3]))[0].tolist() == [3, 2, 1]


def test_concat_skips_an_empty_input():
    proto = model(
        "g (float[i, j] a, float[k, l] b) => (float[m, n] y) { y = Concat<axis = 0>(a, b) }"
    )
    assert agree(proto, a=floats(0, 5), b=floats(1, 2))[0].shape == (1, 2)
    with pytest.raises(ValueError, match="cannot join"):
        sj.onnx.load(proto).run({"a": floats(3, 0), "b": floats(1, 2)})


DRAWS = [
    "y = RandomNormal<shape = [64] {}>()",
    "y = RandomUniform<shape = [64] {}>()",
    "y = RandomNormalLike<dtype = 1 {}>(x)",
    "y = RandomUniformLike<dtype = 1 {}>(x)",
    "y = Bernoulli<dtype = 1 {}>(x)",
    "y = Dropout<{}>(x, , training)",
]


def drawing(body, seed):
    attribute = (
        "" if seed is None else f"seed = {seed}" if "Dropout" in body else f", seed = {seed}.0"
    )
    text = f"g () => (float[64] y) {{ {body.format(attribute).replace('<>', '')} }}"
    return model(text, x=np.full(64, 0.5, "f"), training=np.array(True))


@pytest.mark.parametrize("body", DRAWS)
def test_a_seed_chooses_the_stream(body, tmp_path):
    def runs(program):
        return [tuple(program.run({})[0].tolist()) for _ in range(2)]

    one, again, two, free, other = (
        runs(sj.onnx.load(drawing(body, s))) for s in (1, 1, 2, None, None)
    )
    assert one == again and len({*one, *two, *free, *other}) == 8
    sj.onnx.load(drawing(body, 1)).export(tmp_path / "draw.sjx", targets="host")
    assert runs(sj.load_program(tmp_path / "draw.sjx")) == one


def test_without_a_seed_each_process_draws_other_numbers(tmp_path):
    onnx.save(drawing(DRAWS[0], None), tmp_path / "draw.onnx")
    source = "import sys, stitchjit as sj; print(sj.onnx.load(sys.argv[1]).run({})[0].tolist())"
    assert run_python(source, tmp_path / "draw.onnx") != run_python(source, tmp_path / "draw.onnx")


def test_nodes_with_one_seed_draw_the_same():
    text = """g () => (float[9] y) {
        a = RandomNormal<shape = [9], seed = 3.0>()
        b = RandomNormal<shape = [9], seed = 3.0>()
        y = Sub(a, b)
    }"""
    assert agree(model(text))[0].tolist() == [0] * 9


@pytest.mark.parametrize("most", ["most", '""'])
def test_a_loop_heeds_its_bodys_condition(most):
    text = f"""g (float x) => (float y) {{
        y = Loop<body = b (int64 i, bool c, float a) => (bool more, float twice) {{
            twice = Add(a, a)
            more = Less(twice, ten)
        }}>({most}, , x)
    }}"""
    proto = model(text, most=np.array(20), ten=np.array(10, "f"))
    assert agree(proto, x=np.array(1, "f"))[0] == 16


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (
            'MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1, auto_pad = "VALID">',
            [2, 4, 6, 7],
        ),
        (
            'AveragePool<kernel_shape = [2], strides = [2], ceil_mode = 1, auto_pad = "VALID">',
            [1.5, 3.5, 5.5, 7],
        ),
        ('MaxPool<kernel_shape = [3], dilations = [2], auto_pad = "SAME_UPPER">', [4, 5, 6, 7, 6]),
        ('LpPool<kernel_shape = [1], strides = [4], auto_pad = "SAME_LOWER", p = 1>', [1, 5]),
        ("MaxPool<kernel_shape = [8], strides = [2]>", [7]),
        ("MaxPool<kernel_shape = [8]>", []),
        ("AveragePool<kernel_shape = [8], strides = [8], count_include_pad = 1>", [3.5]),
    ],
)
def test_the_windows_of_a_pool(node, expected):
    proto = model(f"g (float[1, 1, n] x) => (float[1, 1, m] y) {{ y = {node}(x) }}")
    assert agree(proto, x=np.arange(1, 8, dtype="f")[None, None])[0].tolist() == [[expected]]


def test_an_attention_mask_broadcasts_over_the_keys_in_opset_23():
    text = """g (double[1, 1, 3, 2] x, bool[3, 1] mask) => (double[1, 1, 3, 2] y) {
        y = Attention(x, x, x, mask)
    }"""
    agree(model(text, 23), x=floats(1, 1, 3, 2).astype("d"), mask=np.ones((3, 1), bool))


def test_reshape_finds_the_rest_of_an_empty_tensor():
    text = """g (float[n, 4, 2] x, int64[2] s) => (float[n, m] y) {
        y = Reshape<allowzero = 1>(x, s)
    }"""
    assert agree(model(text), x=floats(0, 4, 2), s=np.int64([0, -1]))[0].shape == (0, 8)


def test_nodes_run_in_any_order():
    text = """g (float[2] x, bool c) => (float[2] y) {
        y = Add(chosen, a)
        chosen = If<then_branch = t () => (float[2] z) { inner = Mul(b, b) z = Neg(inner) },
                    else_branch = e () => (float[2] z) { z = Identity(a) }>(c)
        b = Add(a, a)
        a = Abs(x)
    }"""
    assert agree(model(text), x=np.float32([1, -2]), c=np.array(True))[0].tolist() == [-3, -14]


def test_a_long_chain_in_reverse_and_a_cycle():
    chain = " ".join(f"v{i + 1} = Identity(v{i})" for i in reversed(range(30000)))
    program = sj.onnx.load(model(f"g (float[1] v0) => (float[1] v30000) {{ {chain} }}"))
    assert program.run({"v0": [3]})[0].tolist() == [3]
    with pytest.raises(ValueError, match="is used before it is defined"):
        sj.onnx.load(model("g (float[1] x) => (float[1] y) { y = Add(x, a) a = Neg(y) }"))


@pytest.mark.fused
def test_an_input_replaces_its_initializer(tmp_path):
    text = """g (float[2, 20] x, float[20, 20] w, int64[n] shape, float[1] idle) => (float[] y) {
        square = MatMul(w, w)
        product = MatMul(x, square)
        y = Reshape(product, shape)
    }"""
    proto = model(text, w=floats(20, 20) / 4, shape=np.int64([-1]), idle=floats(1))
    proto.graph.output[0].ClearField("type")
    x = floats(2, 20)
    for given in (
        {},
        {"w": np.eye(20, dtype="f")},
        {"shape": np.int64([4, 10])},
        {"idle": floats(1)},
    ):
        agree(proto, x=x, **given)
    program = sj.onnx.load(proto)
    assert [port.name for port in program.inputs] == ["x"]
    assert program.run({"x": x, "w": np.eye(20, dtype="f")})[0].tolist() == x.ravel().tolist()
    with counting() as rise:
        sj.sync(*program.run({"x": x}))
    assert rise["matmuls_run"] == 1  # The default is still folded.
    with pytest.raises(ValueError, match='"w" has the wrong shape'):
        program.run({"x": x, "w": floats(3, 3)})
    program.export(tmp_path / "fixed.sjx", targets="none")
    proto.ir_version = 3
    for fixed in (sj.load_program(tmp_path / "fixed.sjx"), sj.onnx.load(proto)):
        with pytest.raises(ValueError, match='there is no input "w"'):
            fixed.run({"x": x, "w": floats(20, 20)})


@pytest.mark.parametrize("batch", [1, 3, 8])
@pytest.mark.parametrize(("op", "gates"), [("LSTM", 4), ("GRU", 3)])
def test_a_recurrent_layer_that_is_long_enough_for_threads(op, gates, batch):
    text = f"""g (float[n, {batch}, 9] x, int32[{batch}] lengths) => (float[] y, float[] h) {{
        y, h = {op}<hidden_size = 40, direction = "bidirectional">(x, w, r, b, lengths)
    }}"""
    rows = gates * 40
    proto = model(text, w=floats(2, rows, 9), r=floats(2, rows, 40) / 16, b=floats(2, 2 * rows))
    for output in proto.graph.output:
        output.ClearField("type")
    for steps in (128, 301):
        agree(proto, x=floats(steps, batch, 9), lengths=np.int32(steps - 7 * np.arange(batch)))


def test_the_last_of_two_initializers_counts():
    proto = model("g () => (float[1] y) { y = Neg(w) }", w=np.float32([1]))
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2]), "w"))
    assert agree(proto)[0].tolist() == [-2]


@pytest.mark.parametrize("op", ["Div", "Mod", "Mod<fmod = 1>"])
def test_an_integer_division_by_zero_fails(op):
    text = f"g (int32[n] a, int32[m] b) => (int32[n] y) {{ y = {op}(a, b) }}"
    program = sj.onnx.load(model(text))
    for b in ([1, 0], [0]):
        with pytest.raises(IndexError, match="integer division by zero"):
            program.run({"a": [1, 2], "b": b})[0].tolist()
    with pytest.raises(ValueError, match="integer division by zero"):
        sj.onnx.load(model(text, b=np.int32([0]))).run({"a": [1, 2]})


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize(
    ("body", "x", "expected"),
    [
        ("y = ReduceSum(x)", [2**60 + 1, 2], 2**60 + 3),
        ("y = ReduceSum(x)", [MOST, 1], MOST),
        ("y = ReduceSum(x)", [MOST, 5, -7], MOST - 2),
        ("y = ReduceProd(x)", [2**40, -(2**40)], -MOST - 1),
        ("e = Constant<value_int = 39>() y = Pow(x, e)", [3], 3**39),
        ("e = Constant<value_int = 40>() y = Pow(x, e)", [3], -MOST - 1),
    ],
)
def test_int64_keeps_every_digit_and_overflows_as_onnx_runtime_does(body, x, expected, is_constant):
    text = f"g (int64[n] x) => (int64[1] y) {{ {body} }}"
    program = sj.onnx.load(model(text, **{"x": np.int64(x)} if is_constant else {}))
    assert program.run({} if is_constant else {"x": x})[0].tolist() == [expected]


def test_a_maximum_keeps_a_nan_wherever_it_is():
    text = """g (float[1, n, n] x) => (float[1, n, 1] pooled, float[1, n, 1] reduced) {
        pooled = MaxPool<kernel_shape = [9]>(x)
        reduced = ReduceMax<axes = [2]>(x)
    }"""
    for y in sj.onnx.load(model(text, 17)).run({"x": np.diag(np.full(9, np.nan, "f"))[None]}):
        assert np.isnan(np.array(y)).all()
