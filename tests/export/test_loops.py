"""A model with a loop is planned once, and exported, for any length."""

import numpy as np
import onnx
import pytest
from deployment import assert_same_bits, in_small_runtime, token_inputs
from support import counting

import stitchjit as sj

STEP = "b (float[1, 8] h, float[1, 8] row) => (float[1, 8] next, float[1, 8] out)"
TURN = "b (int64 i, bool c, float[1, 8] h) => (bool more, float[1, 8] next, float[1, 8] out)"
UPDATE = "sum = Add(h, row) next = Tanh(sum) out = Identity(next)"
LAYERS = {
    "LSTM": "y = LSTM<hidden_size = 8>(x, W4, R4)",
    "GRU": 'y = GRU<hidden_size = 8, direction = "reverse">(x, W3, R3)',
    "bidirectional": """w = Concat<axis = 0>(W1, R1) r = Concat<axis = 0>(R1, W1)
        y = RNN<hidden_size = 8, direction = "bidirectional">(x, w, r)""",
    "RNN": "y = RNN<hidden_size = 8>(x, W1, R1)",
    "Scan": f"last, y = Scan<num_scan_inputs = 1, body = {STEP} {{ {UPDATE} }}>(start, x)",
    "Loop": f"""sizes = Shape<end = 1>(x) turns = Squeeze(sizes)
        last, y = Loop<body = {TURN} {{ more = Identity(c) row = Gather(x, i) {UPDATE} }}>
            (turns, , start)""",
}


def load(layer):
    ids = "int64[1, length]"
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 18]>
        g ({ids} input_ids, {ids} attention_mask, {ids} token_type_ids)
        => (float[1, n, 8] states) {{
            columns = Transpose(input_ids)
            x = Gather(table, columns)
            {LAYERS[layer]}
            states = Reshape(y, shape)
        }}""")
    shapes = {"table": (50, 8), "start": (1, 8)}
    shapes |= {f"{name}{gates}": (1, 8 * gates, 8) for name in "WR" for gates in (1, 3, 4)}
    rng = np.random.default_rng(0)
    weights = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    for name, value in (weights | {"shape": np.array([1, -1, 8])}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    return sj.onnx.load(model.SerializeToString())


def test_an_lstm_builds_no_plan_at_new_lengths():
    program = load("LSTM")
    for length in [600, 650] * 1500:
        sj.sync(program.run(token_inputs(1, length)))
    with counting() as rise:
        for length in range(520, 620):
            sj.sync(program.run(token_inputs(1, length)))
    assert (rise["plans_built"], rise["kernels_compiled"]) == (0, 0)


@pytest.mark.parametrize("layer", LAYERS)
def test_one_export_serves_every_length(layer, tmp_path):
    program, path = load(layer), tmp_path / "layer.sjx"
    program.export(path, sizes={"length": range(1, 3001)}, targets="host")
    assert path.stat().st_size < 1_000_000
    for length in (1, 2, 77, 3000):
        inputs = token_inputs(1, length)
        got = in_small_runtime(path, inputs["input_ids"][0])
        assert_same_bits(got, program.run(inputs)[0][0])
