"""The arguments with which each lowering is swept. sweep.py says what the letters stand for."""

import torch
from sweep import B_OTHER, DIVIDEND, ONE_OTHER, OTHER, SAME, A, B, C, D, M, N, P, S, T, inf


def each(names, *templates):
    return {name: list(templates) for name in names.split()}


def overloads(names, suffix):
    return " ".join(f"{name}.{suffix}" for name in names.split())


F32 = torch.float32
PAIRS = (A, B), (A, B_OTHER), (A, ONE_OTHER), (ONE_OTHER, B), (T(3, 5), T(5))
WITH_SCALAR = (*PAIRS, (A, S))  # Graphs have numbers where the schema has tensors.
COMPARISONS = "eq ne lt le gt ge"
BITWISE = "bitwise_and bitwise_or bitwise_xor __lshift__ __rshift__"
ROUNDINGS = [{"rounding_mode": mode} for mode in ("floor", "trunc")]
QUOTIENTS = (DIVIDEND, B), (DIVIDEND, ONE_OTHER), (DIVIDEND, S), (P(3, 5), T(5, dtype=OTHER))
AXES = (T(3, 4, 5), [0, 2], True), (T(3, 4), [-1], False), (T(3, 4), [], False)
AXIS = (T(3, 4), 0), (T(3, 4), -1), (T(2, 40), 1)
IMAGE, VOLUME = T(2, 3, 7, 6), T(2, 3, 4, 5, 6)
SLIDING = [1, 1], [1, 1], [1, 1], False, [0, 0], 1
# Scores that are not finite come in float32, and in whole vectors. Elsewhere PyTorch's kernel can
# take a row of NaNs for a hidden one, and give zeros.
QKV = T(2, 4, 16, 8, dtype=F32), T(2, 4, 32, 8, dtype=F32), T(2, 4, 32, 8, dtype=F32)

# Each element of a result is one rounding of its exact value, or of PyTorch's own steps.
EXACT = {
    **each(
        "abs ceil floor round trunc neg sign signbit isinf isnan logical_not bitwise_not relu "
        "clone lift_fresh_copy alias detach",
        (A,),
        (T(3, 5),),
    ),
    **each("maximum minimum logical_and logical_or logical_xor", *PAIRS),
    **each(
        overloads(
            f"mul copysign {COMPARISONS} {BITWISE} bitwise_left_shift bitwise_right_shift add sub",
            "Tensor",
        ),
        *WITH_SCALAR,
    ),
    **each(overloads(f"mul copysign add sub {COMPARISONS} {BITWISE}", "Scalar"), (A, S)),
    **each("bitwise_left_shift.Tensor_Scalar bitwise_right_shift.Tensor_Scalar", (A, S)),
    "remainder.Scalar_Tensor": [(S, B)],
    **each("remainder.Tensor fmod.Tensor", *QUOTIENTS),
    **each("remainder.Scalar fmod.Scalar", (DIVIDEND, S)),
    "div.Tensor_mode": [(*pair, mode) for pair in QUOTIENTS for mode in ROUNDINGS],
    "div.Scalar_mode": [(DIVIDEND, S, mode) for mode in ROUNDINGS],
    "clamp": [(A, S), (A, None, S), (A, 0, S), (A, S, 100), (T(3, 5), 0, 1)],
    "clamp.Tensor": [(A, B, C), (A, B_OTHER), (A, None, ONE_OTHER)],
    "hardtanh": [(A,), (A, S, 100), (A, 0, S)],
    "where.self": [
        (M(1), A, B),
        (M(1), A, B_OTHER),
        (M(1), A, ONE_OTHER),
        (M(3, 5), T(5), T(3, 1)),
    ],
    "masked_fill.Scalar": [(T(3, 5), M(5), S), (T(5), M(3, 5), 1)],
    "masked_fill.Tensor": [(T(3, 5), M(5), ONE_OTHER)],
    "_to_copy": [
        (A, {"dtype": getattr(torch, name)})
        for name in (
            "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 "
            "float64"
        ).split()
    ],
    "prims::convert_element_type": [(A, OTHER)],
    "copy": [(T(3, 5), T(5)), (T(3, 1), ONE_OTHER), (B, B), (T(3, 5), T(5, dtype=OTHER))],
    "full": [([3], S, {"dtype": SAME}), ([0], S, {"dtype": SAME}), ([], S, {"dtype": SAME})],
    **each("full_like fill.Scalar", (T(3, 5), S)),
    "fill.Tensor": [(T(3, 5), ONE_OTHER)],
    "scalar_tensor": [(S, {"dtype": SAME})],
    **each("view _unsafe_view", (T(3, 4, 5), [-1, 5]), (T(3, 1), [1, 1, -1])),
    "permute": [(T(3, 4, 5), [2, 0, -2])],
    "transpose.int": [(T(3, 4, 5), 0, -1)],
    "t": [(T(3, 4),), (T(3),)],
    "expand": [(T(3, 1), [2, -1, 4]), (T(3, 1), [-1, 0])],
    "unsqueeze": [(T(3, 4), -1), (T(3), 0)],
    "squeeze.dims": [(T(1, 3, 1), [0, -2]), (T(1, 3), []), (T(1, 3), [0])],
    "select.int": [(T(3, 5), 1, -2)],
    "slice.Tensor": [(T(3, 9), 1, -70, 100, 2), (T(3, 9), -1, 5, 2), (T(3, 9), 0, None, -(2**63))],
    "slice_scatter": [
        (T(3, 9), T(3, 4), 1, 1, None, 2),
        (T(3, 9), T(3, 0), 1, 5, 2),
        (T(3, 9), T(3, 2, dtype=OTHER), -1, -2),
    ],
    "select_scatter": [
        (T(3, 5), T(3), 1, -2),
        (T(3, 5), T(5, dtype=OTHER), 0, 0),
        (T(3), T(), 0, 3),
    ],
    "split_with_sizes": [(T(3, 9), [2, 0, 7], -1)],
    "diagonal": [(T(3, 4, 5), 1, 2, 0), (T(3, 4), -2), (T(3, 4), 9)],
    "diagonal_scatter": [
        (T(3, 3, 5), T(5, 3)),
        (T(3, 4), T(1, dtype=OTHER), -2),
        (T(3, 4), T(0), 9),
    ],
    "flip": [(T(3, 4, 5), [0, -1]), (T(3), []), (T(3), [0])],
    "cat": [
        ([T(2, 3), T(0), T(2, 4)], 1),
        ([T(2, 3), T(4, 3, dtype=OTHER)], -2),
        ([T(0), T(0, dtype=OTHER)], 0),
    ],
    "repeat": [(T(3, 2), [2, 1, 3]), (T(3), [0, 2])],
    "constant_pad_nd": [
        (T(3, 5), [2, -1, -1, 1], S),
        (T(3, 5), [-5, 2]),
        (T(3, 5), [-1, 0], S),
        (T(3, 5), [-6, 3]),
    ],
    **each(
        "index.Tensor _unsafe_index.Tensor",
        (T(3, 4, 5), [N(3, 2, 1, low=-3), None, N(5, 6, low=-5)]),
        (T(3, 4), [None, N(4, 6, low=-4, dtype=torch.int32)]),
    ),
    "index_select": [(T(3, 5), 1, N(5, 7)), (T(3, 5), -2, N(3, dtype=torch.int32))],
    "embedding": [(T(6, 4), N(6, 3, 5), 2)],
    "gather": [(T(4, 5), 1, N(5, 3, 7)), (T(4, 5), -2, N(4, 3, 5))],
    "scatter.src": [(T(4, 6), 1, D(3, 5), T(3, 7)), (T(4, 6), -1, N(6, 4, 1), T(4, 1))],
    "scatter.value": [(T(4, 6), 0, N(4, 2, 6), S)],
    "masked_scatter": [(T(3, 5), M(5), T(4, 4)), (T(3, 5), M(3, 5), T(2))],
    "nonzero": [(T(3, 5),)],
    **each("amax amin", *AXES),
    **each("max min any", (T(3, 4),), (T(40),)),
    **each("argmax argmin", (T(3, 4),), (T(3, 4), None, True), *AXIS),
    **each("max.dim min.dim any.dim sort", *AXIS, (T(3, 4), 1, True)),
    "any.dims": [*AXES, (T(3, 4), None, True)],
    "sort.stable": [(T(3, 40), {"stable": True, "descending": down}) for down in (False, True)],
    "topk": [(T(3, 7), 3), (T(3, 7), 2, 0, False), (T(3, 7), 0), (T(3), 1)],
    "max_pool2d_with_indices": [
        (IMAGE, [3, 2], [2, 2], [1, 1], [1, 2], True),
        (T(3, 4, 5), [2]),
        (T(1, 2, 2), [2], [1], [1], [3]),
        (T(1, 4, 5), [4]),
    ],
    "max_pool3d_with_indices": [(VOLUME, [2, 3, 2], [], [1, 1, 0])],
}

# These are near in each element, however small it is.
RELATIVE = {
    **each(
        "acos acosh asin asinh atan atanh cos cosh exp exp2 expm1 log log10 log1p log2 "
        "reciprocal rsqrt sigmoid silu sin sinh sqrt tan tanh",
        (A,),
        (T(3, 5),),
    ),
    **each("atan2 hypot pow.Tensor_Tensor", *PAIRS),
    **each("div.Tensor true_divide.Tensor", *WITH_SCALAR),
    **each("div.Scalar pow.Tensor_Scalar leaky_relu", (A, S)),
    "pow.Scalar": [(S, A)],
    "elu": [(A,), (A, S), (A, 0.5, -2, 1.5)],
}

# These add terms up, in any order.
ROUNDED = {
    **each("add.Tensor sub.Tensor", (T(3, 5), T(5), {"alpha": S})),
    **each("add.Scalar sub.Scalar", (T(3, 5), 3, S)),
    **each("digamma erf erfc erfinv lgamma", (A,)),
    "logsumexp": list(AXES),
    "gelu": [(A,), (A, {"approximate": "tanh"})],
    "arange.start_step": [
        (*bounds, {"dtype": SAME})
        for bounds in [
            (0, 5, 1),
            (2, -3.5, -0.5),
            (0, 1, 0.1),
            (0.5, 4, 1),
            (-2.5, 3, 1.5),
            (250, 260, 3),
            (3, 3, 1),
            (-3, 2, 1),
            (0, 2**53 + 2, 2**53 + 1),
            (2040, 2060, 1),
            (1, 1.3, 0.1),
        ]
    ],
    **each("sum prod mean", (T(3, 4),), (T(3, 4), {"dtype": OTHER})),
    **each("sum.dim_IntList mean.dim", *AXES, (T(3, 4), None, True, {"dtype": OTHER})),
    **each("prod.dim_int cumsum cumprod", *AXIS[:2], (T(3, 4), 1, {"dtype": OTHER})),
    **each(
        "var.correction var_mean.correction",
        (T(3, 4),),
        (T(3, 4, 5), [0, 2], {"correction": 0, "keepdim": True}),
        *((T(3, 4), [0], {"correction": n}) for n in (-1, 0.5, 3, 7)),
    ),
    "linalg_vector_norm": [
        *((T(3, 4), order, [1]) for order in (0, 1, 2, 3, -1, 0.5, inf, -inf)),
        (T(3, 4), 2, None, True, {"dtype": OTHER}),
        (A, 2, []),
        (B, 2, [1]),
        (B, -3, [1]),
    ],
    "_cdist_forward": [(T(2, 3, 4), T(2, 5, 4), order, None) for order in (0, 1, 2, 1.5, inf)],
    "_pdist_forward": [(T(5, 3), order) for order in (0, 1, 2, 1.5, inf)],
    "mm": [(T(3, 4), T(4, 5)), (T(3, 4), T(4, 5, dtype=OTHER))],
    "bmm": [(T(2, 3, 4), T(2, 4, 5))],
    "mv": [(T(3, 4), T(4))],
    "dot": [(T(4), T(4))],
    "addmm": [
        (T(5), T(3, 4), T(4, 5), factors)
        for factors in ({}, {"alpha": S}, {"beta": S}, {"alpha": 0, "beta": 0})
    ],
    "baddbmm": [
        (T(5), T(2, 3, 4), T(2, 4, 5), factors) for factors in ({}, {"alpha": S}, {"beta": S})
    ]
    + [(T(9), T(2, 9, 8), T(2, 8, 9), {"alpha": 0})],
    **each("_softmax _log_softmax", (T(3, 5), 0, False), (T(3, 5), -1, False), (T(3), 0, True)),
    "_safe_softmax": [(T(3, 5), 0), (T(9, 1), -1), (T(3, 5), 1, OTHER)],
    "native_layer_norm": [
        (T(3, 4, 5), [4, 5], T(4, 5), T(4, 5), 1e-5),
        (T(3, 5), [5], None, None, 0.0),
        (T(3, 5), [5], T(5, dtype=F32), T(5, dtype=F32), 0.1),
        (T(3, 0), [0], None, None, 0.1),
    ],
    "native_group_norm": [
        (T(2, 4, 3), P(4), P(4), 2, 4, 3, 2, 0.1),
        (T(0, 4, 3), None, None, 0, 4, 3, 2, 0.1),
        (T(2, 4, 3), P(4, dtype=F32), None, 2, 4, 3, 4, 0.1),
    ],
    "_native_batch_norm_legit_no_training": [
        (T(2, 3, 4), P(3), T(3), P(3), P(3), 0.1, 1e-5),
        (T(2, 3), None, None, P(3, dtype=F32), P(3, dtype=F32), 0.1, 0.0),
    ],
    **each(
        "index_put _unsafe_index_put",
        (T(3, 6), [None, D(5)], T(3, 1)),
        (T(3, 4, 5), [None, N(4, 6, low=-4), N(5, 6, low=-5)], T(3, 1), True),
        (T(3, 4), [M(3)], T()),
        (T(3, 4), [M(3, 4)], T(), True),
        (T(3, 4), [M(3)], T(4)),
        (T(3, 4), [N(3, 5, low=-3)], T(1, 1, 4), True),
    ),
    "embedding_dense_backward": [(T(3, 5, 4), D(3, 5), 6, 1, True), (T(5, 4), D(5), 6, -1, False)],
    "scatter_add": [(T(4, 6), 1, N(6, 3, 8), T(5, 9))],
    "scatter_reduce.two": [
        (T(4, 6), 1, N(6, 3, 8), T(3, 8), kind, {"include_self": own})
        for kind in ("sum", "mean", "amax", "amin")
        for own in (False, True)
    ],
    "replication_pad1d_backward": [(T(2, 8), T(2, 5), [1, 2]), (T(2, 6), T(2, 5), [-1, 2])],
    "replication_pad2d_backward": [(T(2, 6, 8), T(2, 3, 5), [1, 2, 3, 0])],
    "replication_pad3d_backward": [(T(2, 5, 3, 8), T(2, 4, 3, 5), [1, 2, 0, 0, 1, 0])],
    "convolution": [
        (T(2, 8, 7, 6), T(4, 8, 1, 1), T(4), [2, 1], [0, 0], [1, 2], False, [0, 0], 1),
        (T(2, 8, 7, 6), P(4, 8, 3, 3), None, *SLIDING),
        (T(2, 4, 5), P(4, 3, 2), T(6), [2], [1], [1], True, [1], 2),
    ],
    "convolution_backward": [(P(2, 4, 7, 6), IMAGE, P(4, 3, 3, 3), [4], *SLIDING, [True] * 3)],
    "avg_pool2d": [
        (IMAGE, [3, 2], [2, 2], [1, 1], True, False),
        (T(3, 4, 5), [2], [], [1], False, True, -3),
        (IMAGE, [3], [2], [1], True, True),
    ],
    "avg_pool3d": [(VOLUME, [2, 3, 2])],
    "avg_pool2d_backward": [(T(2, 3, 4, 4), IMAGE, [2, 2], [2, 2], [1, 1], False, False, None)],
    "avg_pool3d_backward": [(T(2, 3, 2, 2, 3), VOLUME, [2] * 3, [2] * 3, [0] * 3, False, True, 3)],
    "_adaptive_avg_pool2d": [(IMAGE, [4, 3]), (T(2, 3, 4), [5, 0])],
    "_adaptive_avg_pool3d": [(VOLUME, [2, 3, 1])],
    "_adaptive_avg_pool2d_backward": [(T(2, 3, 9, 4), IMAGE)],
    "_adaptive_avg_pool3d_backward": [(T(2, 3, 1, 7, 3), VOLUME)],
    "max_pool2d_with_indices_backward": [
        (T(3, 1, 2), T(3, 4, 5), [4], [1], [0], [1], False, D(3, 1, 2))
    ],
    "max_pool3d_with_indices_backward": [
        (T(3, 1, 1, 2), T(3, 4, 4, 5), [4], [1], [0], [1], False, D(3, 1, 1, 2))
    ],
    "_scaled_dot_product_flash_attention_for_cpu": [
        QKV,
        (*QKV, 0.0, True),
        (*QKV, {"attn_mask": T(16, 32, dtype=F32)}),
        (P(2, 4, 3, 8), P(2, 2, 5, 8), T(2, 2, 5, 8), {"attn_mask": P(3, 5), "scale": -2}),
    ],
    "_scaled_dot_product_flash_attention_for_cpu_backward": [
        (
            T(2, 4, 3, 8),
            P(2, 4, 3, 8),
            P(2, 4, 5, 8),
            P(2, 4, 5, 8),
            P(2, 4, 3, 8),
            P(2, 4, 3, dtype=F32),
            0.0,
            False,
        ),
    ],
}

# Their values are not PyTorch's, but their dtypes, shapes and errors are.
ARBITRARY = {
    **each("empty.memory_format rand randn", ([3, 0], {"dtype": SAME}), ([2], {"dtype": SAME})),
    **each("empty_like rand_like randn_like", (T(3, 4),)),
    "empty_strided": [([3, 4], [1, 3], {"dtype": SAME})],
    "empty_permuted": [([3, 4], [1, 0], {"dtype": SAME})],
    "randint": [(high, [3], {"dtype": SAME}) for high in (0, 2, 300, 2**40)],
    "randint.low": [(low, 2, [3], {"dtype": SAME}) for low in (-200, -1, 2)],
    "bernoulli": [(P(3, 4),), (T(3, 4),)],
    "randperm": [(count, {"dtype": SAME}) for count in (0, 5, 300)],
}

# Dropout draws nothing at these rates.
ROUNDED["native_dropout"] = [(A, 0.0, True), (A, 1.0, True), (A, 0.5, False)]
