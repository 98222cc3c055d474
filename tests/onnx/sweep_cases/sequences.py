"""Sequence models, signals, control flow and sequences."""

import numpy as np
import onnx
from sweep import Data

from .common import (
    MOST,
    case,
    node,
    resized,
    where_ours_is_minus_infinity,
)


@case("GRU LSTM RNN")
def recurrent(d):
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[d.op]
    steps, batch, depth, size = d.pick(0, 1, 2, 3, 3, 3), d.int(1, 3), d.int(1, 3), d.int(1, 3)
    if d.op == "GRU" and steps == 0:
        return None  # It crashes ONNX Runtime.
    direction = d.pick(None, "forward", "reverse", "bidirectional")
    ways = 2 if direction == "bidirectional" else 1

    def weights(*shape):
        return d.rng.uniform(-0.7, 0.7, (ways, *shape))

    names = """Sigmoid Tanh Relu Softplus Softsign Elu LeakyRelu ThresholdedRelu Affine HardSigmoid
        ScaledTanh"""
    names = d.pick(names, names.lower(), names.upper()).split()
    return node(
        Data([steps, batch, depth], ""),
        weights(gates * size, depth),
        weights(gates * size, size),
        B=d.maybe(weights(2 * gates * size)),
        sequence_lens=d.maybe(d.ints(batch, 0, steps)),
        initial_h=d.maybe(weights(batch, size)),
        initial_c=d.maybe(weights(batch, size)),
        P=d.maybe(weights(3 * size)),
        hidden_size=size,
        direction=direction,
        activations=d.maybe([d.pick(*names) for _ in range(ways * functions)]),
        activation_alpha=d.maybe([d.pick(0.3, 0.6) for _ in range(d.int(1, 6))]),
        activation_beta=d.maybe([d.pick(0.2, 0.7) for _ in range(d.int(1, 6))]),
        clip=d.pick(None, 0.5, 2.0),
        # With no steps, ONNX Runtime leaves an LSTM's last cell state uninitialised.
        outputs=d.int(1, len(d.schema.outputs) if steps else 2),
    )


def heads(shape, is_flat, edges=""):
    batch, count, length, depth = shape
    return Data([batch, length, count * depth] if is_flat else shape, edges)


@case("Attention")
def attention(d):
    batch, shared, queries, keys, depth, width = d.ints(6, 1, 3)
    count, is_flat, past = shared * d.int(1, 2), d.chance(), d.maybe(d.int(0, 2))
    total = keys + (past or 0)
    shape = [*d.part([batch, count]), queries, d.pick(total, total, d.int(1, total))]
    hidden = np.where(d.rng.random(shape) < 0.4, d.pick(-np.inf, -2, 1), 0)
    d.dtypes.update(T2=d.dtype(), U=d.pick(d.dtype(), np.dtype(bool)))
    cached = [] if past is None else [Data([batch, shared, past, n], "") for n in (depth, width)]
    # The standard's cases show a hidden score as -inf, and ONNX Runtime as the lowest finite value.
    d.unsettled = where_ours_is_minus_infinity
    return node(
        heads([batch, count, queries, depth], is_flat),
        heads([batch, shared, keys, depth], is_flat),
        heads([batch, shared, keys, width], is_flat),
        d.maybe(hidden),
        *cached,
        nonpad_kv_seqlen=None if cached else d.maybe(d.ints(batch, 0, keys)),
        q_num_heads=count if is_flat else None,
        kv_num_heads=shared if is_flat else None,
        qk_matmul_output_mode=d.pick(None, 0, 1, 2, 3),
        scale=d.pick(None, 0.25, 2.0),
        softcap=d.pick(None, 0.0, 2.0, -1.0 if d.opset < 25 and d.dtype() == np.float32 else 0.5),
        softmax_precision=d.pick(None, 11 if d.dtype() == np.float64 else 1, 11),
        left_window_size=d.pick(None, None, -1, 0, 1),
        right_window_size=d.pick(None, None, -1, 0, 1),
    )


@case("RotaryEmbedding")
def rotary_embedding(d):
    batch, count, length, half = d.size(), *d.ints(3, 1, 3)
    turned, is_flat, positions = (
        d.maybe(d.int(0, half)),
        d.chance(),
        d.maybe(d.rng.integers(0, 5, (batch, length))),
    )
    table = Data([batch, length, turned or half] if positions is None else [5, turned or half], "")
    x = heads([batch, count, length, 2 * half], is_flat, "in")
    return node(
        x,
        table,
        table,
        positions,
        num_heads=count if is_flat else d.maybe(count),
        rotary_embedding_dim=turned and 2 * turned,
    )


@case("LinearAttention")
def linear_attention(d):
    batch, steps, shared, depth, width = d.ints(5, 1, 3)
    count, rule = shared * d.int(1, 2), d.pick(None, "linear", "gated", "delta", "gated_delta")

    def some(size):
        return d.rng.uniform(-0.7, 0.7, (batch, steps, size))

    return node(
        some(count * depth),
        some(shared * depth),
        some(shared * width),
        d.maybe(Data([batch, shared, depth, width], "")),
        None if rule in ("linear", "delta") else some(shared * d.pick(1, depth)),
        None if rule in ("linear", "gated") else some(d.pick(1, shared)),
        q_num_heads=count,
        kv_num_heads=shared,
        v_num_heads=None,
        update_rule=rule,
        chunk_size=d.maybe(2),
    )


@case("CausalConvWithState")
def causal_conv(d):
    batch, channels, size = d.ints(3, 1, 3)
    dilation = d.maybe(2) if "dilation" in d.schema.attributes else None
    past = d.maybe(Data([batch, channels, (size - 1) * (dilation or 1)], ""))
    x, weight = Data([batch, channels, d.size()], "n"), Data([channels, 1, size], "")
    activation = d.pick(None, "none", "silu", "swish")
    return node(
        x, weight, d.maybe(Data([channels], "")), past, activation=activation, dilation=dilation
    )


# Signals.


@case("BlackmanWindow HammingWindow HannWindow")
def window(d):
    return node(d.int(0, 9), output_datatype=d.maybe(d.output_type()))


@case("DFT")
def dft(d):
    shape = [*d.ints(d.int(2, 3), 2, 6), d.int(1, 2)]
    flags = {flag: d.pick(None, 0, 1) for flag in ("inverse", "onesided")}
    axis = d.maybe(d.axis(len(shape)))
    length = d.int(1, 8)
    if all(flags.values()):
        # Given more or fewer bins than the real signal has, ONNX Runtime mirrors the wrong ones.
        length = 2 * shape[(1 if d.opset < 20 else -2) if axis is None else axis] - d.int(1, 2)
    return node(Data(shape, ""), d.maybe(length), axis=axis, **flags)


@case("STFT")
def stft(d):
    length = d.int(1, 6)
    signal = Data([d.int(1, 2), d.int(4, 12), *d.pick([], [1], [1], [2])], "")
    return node(signal, d.int(1, 3), d.maybe(Data([length], "")), d.maybe(length))


# Control and sequences.


def graph(text):
    return onnx.parser.parse_graph(text)


@case("If")
def branch(d):
    d.dtypes["V"] = np.dtype("f")

    def arm(values):
        return graph(f"arm () => (float[n] z) {{ z = Constant<value_floats = {values}>() }}")

    return node(Data(d.pick([], [1])), then_branch=arm([5.0]), else_branch=arm([6.0, 7.0]))


@case("Loop")
def loop(d):
    d.dtypes["V"] = np.dtype(d.pick("f", "f2"))
    kind = "float" if d.dtypes["V"] == "f" else "float16"
    body = graph(f"""body (int64 i, bool c, {kind}[2] a)
        => (bool more, {kind}[2] b, {kind}[2] seen) {{
        last = Constant<value = float {{{d.int(0, 3)}}}>()
        turn = Cast<to = 1>(i)
        more = Less(turn, last)
        b = Mul(a, a)
        seen = Neg(a)
    }}""")
    return node(
        d.pick(None, -1, 0, 2, MOST),
        d.pick(None, True, True, False),
        Data([2]),
        body=body,
        outputs=2,
    )


@case("Scan")
def scan(d):
    d.dtypes["V"] = np.dtype("f")
    body = graph(
        "body (float[2] a, float[2] x) => (float[2] b, float[2] y) { b = Add(a, x) y = Neg(b) }"
    )
    if d.opset == 8:
        batch, steps = d.ints(2, 1, 3)
        inputs = d.maybe(d.ints(batch, 1, steps)), Data([batch, 2]), Data([batch, steps, 2])
        return node(*inputs, body=body, num_scan_inputs=1, directions=d.maybe([1]), outputs=2)
    axis = d.maybe(d.axis(2))
    return node(
        Data([2]),
        Data(resized([2, 2], axis or 0, d.size())),
        body=body,
        num_scan_inputs=1,
        scan_input_axes=None if axis is None else [axis],
        scan_output_axes=d.maybe([d.axis(2)]),
        scan_input_directions=d.maybe([d.int(0, 1)]),
        scan_output_directions=d.maybe([d.int(0, 1)]),
        outputs=2,
    )


@case(
    """SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength
    SequenceMap"""
)
def sequence(d):
    d.dtypes.update(
        dict.fromkeys("STV", np.dtype("f" if d.op == "SequenceMap" else d.pick("f", "i8")))
    )
    items = tuple(Data([d.size()]) for _ in range(d.int(1, 3)))
    if d.op == "SequenceMap":
        body = graph("body (float[n] a, float[1] b) => (float[n] c) { c = Add(a, b) }")
        return node(items, Data([1]), body=body)
    inputs = {"SequenceConstruct": items, "SequenceEmpty": ()}.get(d.op, (items,))
    return node(*inputs, tensor=Data([2]), position=d.maybe(d.int(-3, 3)), dtype=d.maybe(1))
