"""As templates.py, for ops that PyTorch writes with other ops. Its formulas, too, can differ."""

from sweep import OTHER, SAME, A, B, M, N, P, S, T, inf
from templates import AXES, AXIS, F32, IMAGE, PAIRS, each

_REDUCTIONS = 0, 1, 2
_SCALINGS = [(None, [s]) for s in (1.0, 1.2, 2.0, 2.1, 0.6, 3.0)] + [([n], None) for n in (4, 9, 1)]


def _resized(rank, *flags):
    x = T(*[1, 2, 4, 3, 5][: 2 + rank])
    return [
        (x, size and size * rank, *flag, scales and scales * rank)
        for size, scales in _SCALINGS
        for flag in ([[f] for f in flags] or [[]])
    ]


DECOMPOSED = {
    **each(
        "deg2rad rad2deg frac hardsigmoid hardswish isneginf isposinf mish sgn sinc "
        "special_entr special_log_ndtr log_sigmoid",
        (A,),
    ),
    **each(
        "floor_divide heaviside logaddexp logaddexp2 xlogy.Tensor special_xlog1py rsub.Tensor "
        "clamp_min.Tensor clamp_max.Tensor _prelu_kernel",
        *PAIRS[:3],
    ),
    **each(
        "clamp_min clamp_max floor_divide.Scalar rsub.Scalar xlogy.Scalar_Other isin.Tensor_Scalar",
        (A, S),
    ),
    **each("celu hardshrink softshrink softplus", (A,), (A, S)),
    **each(
        "gelu_backward silu_backward mish_backward sigmoid_backward tanh_backward "
        "hardsigmoid_backward hardswish_backward logit_backward",
        (P(1), A),
        (T(3, 5), T(3, 5)),
    ),
    "logit": [(A,), (A, 0.1), (A, 0.7)],
    "nan_to_num": [(A,), (A, 1.5, 1e39, -2.0)],
    "threshold": [(A, S, 3), (A, 1, S)],
    "threshold_backward": [(A, B, 0), (T(1), A, 0.1)],
    "hardtanh_backward": [(A, B, 0.1, 6)],
    "leaky_relu_backward": [(T(1), A, 0.1, False)],
    "elu_backward": [(P(1), 0.5, 2, 1.5, flag, A) for flag in (False, True)],
    "softplus_backward": [(T(1), A, 2, 20)],
    "softshrink_backward": [(T(1), A, 0.1)],
    "_prelu_kernel_backward": [(T(3, 5), T(3, 5), T(3, 5))],
    "native_dropout_backward": [(T(3, 5), M(3, 5), 2.0)],
    **each("addcmul addcdiv", (T(3, 5), T(5), T(3, 1)), (T(3, 5), T(5), T(3, 1), {"value": S})),
    "lerp.Scalar": [(T(3, 5), T(5), weight) for weight in (0, 0.1, 0.7, 1, inf)],
    "lerp.Tensor": [(T(3, 5), T(5), T(3, 5))],
    "addr": [(T(3, 5), T(3), T(5), factors) for factors in ({}, {"beta": 0}, {"alpha": 0})],
    **each("all count_nonzero nansum aminmax trace tril triu diag_embed rot90 glu", (T(3, 4),)),
    **each("all.dims", *AXES),
    "all.dim": list(AXIS),
    **each("_softmax_backward_data _log_softmax_backward_data", (T(3, 5), P(3, 5), 1, SAME)),
    **each("std.correction std_mean.correction", (T(3, 4), [1]), (T(3, 4), [0], {"correction": 3})),
    "norm.ScalarOpt_dim": [(T(3, 4), order, [1]) for order in (0, 1, 2, inf)],
    "renorm": [(T(3, 4), 2, 0, 1.5)],
    "vdot": [(T(4), T(4))],
    "linalg_cross": [(T(4, 3), T(4, 3))],
    "isin.Tensor_Tensor": [(T(3, 4), T(5)), (T(3), T(40)), (T(3, 4), T(5, dtype=OTHER))],
    "index_add": [(T(3, 4), 1, N(4, 5), T(3, 5)), (T(3, 4), 0, N(3, 5), T(5, 4), {"alpha": 2})],
    "index_copy": [(T(3, 4), 1, N(4, 1), T(3, 1))],
    "index_fill.int_Scalar": [(T(3, 4), 1, N(4, 2, low=-4), S)],
    "take": [(T(3, 4), N(12, 5, low=-12))],
    "roll": [(T(3, 4), [5, -1], [0, 1]), (T(3, 4), [2])],
    "stack": [([T(3, 4), T(3, 4, dtype=OTHER)], 1)],
    "block_diag": [([T(2, 3), T(4, dtype=OTHER)],)],
    "eye.m": [(3, 4, {"dtype": SAME})],
    "new_full": [(T(3), [2], S)],
    "linspace": [
        (*bounds, {"dtype": SAME})
        for bounds in [(0, 10, 7), (-2.5, 3.7, 5), (1, 2, 1), (0, inf, 3), (0, 100, 34)]
    ],
    "logspace": [(0, 2, 5, {"dtype": SAME})],
    "hann_window": [(n, {"dtype": SAME}) for n in (0, 1, 5)],
    "mvlgamma": [(P(3, 4), 1), (T(3, 4), 2)],
    **each("pixel_shuffle pixel_unshuffle channel_shuffle", (T(3, 4, 2, 6), 2)),
    **each(
        "reflection_pad1d replication_pad1d",
        (T(2, 5), [2, 3]),
        (T(2, 5), [-1, 3]),
        (T(2, 5), [-3, 4]),
    ),
    **each("reflection_pad2d replication_pad2d", (IMAGE, [1, 2, 3, -1])),
    "reflection_pad1d_backward": [(T(2, 9), T(2, 5), [1, 3]), (T(2, 7), T(2, 5), [-1, 3])],
    "im2col": [(IMAGE, [2, 2], [1, 1], [1, 0], [2, 1])],
    "col2im": [(T(2, 8, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1])],
    "unfold_backward": [(T(3, 2), [6], 0, 2, 2)],
    "max_unpool2d": [(T(2, 1, 1), N(4, 2, 1, 1), [2, 2])],
    "glu_backward": [(T(3, 2), T(3, 4), 1)],
    **each(
        "mse_loss smooth_l1_loss huber_loss soft_margin_loss",
        *((T(3, 5), T(3, 5), kind) for kind in _REDUCTIONS),
    ),
    **each("mse_loss_backward soft_margin_loss_backward", (T(), T(3, 5), T(3, 5), 1)),
    **each(
        "smooth_l1_loss_backward huber_loss_backward",
        (T(), T(3, 5), T(3, 5), 1, 1.0),
        (T(), T(3, 5), T(3, 5), 2, 2.0),
    ),
    "binary_cross_entropy": [(P(3, 5), P(3, 5), T(5)), (T(3, 5), P(3, 5)), (P(3, 5), T(3, 5))],
    "binary_cross_entropy_backward": [(T(), P(3, 5), P(3, 5))],
    "binary_cross_entropy_with_logits": [
        (T(3, 5), P(3, 5), None, None, 0),
        (T(3, 5), P(3, 5), P(5), P(5)),
    ],
    "nll_loss_forward": [
        (T(3, 5), N(5, 3), weight, kind, 2) for kind in _REDUCTIONS for weight in (None, P(5))
    ],
    "nll_loss_backward": [(T(), P(3, 5), N(5, 3), weight, 1, 2, P()) for weight in (None, P(5))],
    "nll_loss2d_forward": [(IMAGE, N(3, 2, 7, 6), None, 1, -100)],
    "multi_margin_loss": [(T(3, 5), N(5, 3))],
    "multilabel_margin_loss": [(T(3, 5), N(5, 3, 5, low=-1), 1)],
    "native_batch_norm": [
        (T(2, 3, 4), P(3), P(3), None, None, True, 0.1, 0.1),
        (T(2, 3, 4), P(3), P(3), P(3), P(3), False, 0.1, 0.1),
    ],
    "_native_batch_norm_legit_functional": [(T(2, 3, 4), *[P(3, dtype=F32)] * 4, True, 0.1, 0.1)],
    "native_batch_norm_backward": [
        (T(2, 3, 4), P(2, 3, 4), P(3), P(3), P(3), P(3), P(3), train, 0.1, [True] * 3)
        for train in (False, True)
    ],
    "native_layer_norm_backward": [
        (T(3, 5), P(3, 5), [5], P(3, 1), P(3, 1), P(5), P(5), [True] * 3)
    ],
    "native_group_norm_backward": [
        (T(2, 4, 3), P(2, 4, 3), P(2, 2), P(2, 2), P(4), 2, 4, 3, 2, [True] * 3)
    ],
    "rms_norm": [(T(3, 5), [5], P(5))],
    "_weight_norm_interface": [(T(3, 5), P(3, 1))],
    "_euclidean_dist": [(T(3, 4), T(5, 4))],
    "one_hot": [(N(4, 3), 4)],
    "affine_grid_generator": [(T(2, 2, 3), [2, 1, 4, 1], flag) for flag in (False, True)],
    "grid_sampler_2d": [
        (x, grid, mode, padding, False)
        for x, grid in [(IMAGE, P(2, 4, 5, 2)), (P(2, 3, 7, 6), T(2, 4, 5, 2))]
        for mode in range(3)
        for padding in range(3)
    ],
    **{f"upsample_nearest{rank}d.vec": _resized(rank) for rank in (1, 2, 3)},
    **{f"_upsample_nearest_exact{rank}d.vec": _resized(rank) for rank in (1, 2)},
    "upsample_linear1d.vec": _resized(1, False, True),
    "upsample_bilinear2d.vec": _resized(2, False, True),
    "upsample_bicubic2d.vec": _resized(2, False),
    "upsample_trilinear3d.vec": _resized(3, False),
}
