"""Each overload of the core ATen set, against eager PyTorch."""

import re
from pathlib import Path

import pytest
import torch
from compiled import check, compiled, significant_strides
from hypothesis import settings

import stitchjit.torch

aten = torch.ops.aten
_random = torch.Generator().manual_seed(0)


def r(*shape):
    return torch.randn(shape, generator=_random)


def p(*shape):
    return torch.rand(shape, generator=_random) + 0.5


def i(bound, *shape, low=0):
    return torch.randint(low, bound, shape, generator=_random)


def distinct(*shape):
    return r(*shape).argsort(-1)


class NoGradient(tuple):
    """Arguments, for an op that PyTorch does not differentiate or that is a gradient itself."""


def plain(*arguments):
    return NoGradient(arguments)


_image = r(2, 3, 7, 6)
_pooled, _winners = aten.max_pool2d_with_indices(_image, [3, 2], [2, 1], [1, 0])
_, _group_mean, _group_scale = aten.native_group_norm(r(2, 4, 3), None, None, 2, 4, 3, 2, 1e-5)

# The arguments of each. A last dict has those that go by name.
CASES = {
    **{op: (r(3, 5),) for op in (
        "abs alias asinh atan ceil clone cos cosh erf exp expm1 floor gelu hardtanh isinf isnan "
        "leaky_relu logical_not mean neg prod relu round sigmoid sign sin sinh tan tanh trunc"
    ).split()},
    **{op: (p(3, 5),) for op in "log log10 log1p log2 reciprocal rsqrt sqrt".split()},
    **{op: (p(3, 5) - 1,) for op in ("acos", "asin", "atanh")},
    "acosh": (p(3, 5) + 1,),
    **{op: (r(3, 5), r(5)) for op in (
        "atan2 div.Tensor fmod.Tensor maximum minimum mul.Tensor remainder.Tensor"
    ).split()},
    **{f"{op}.Scalar": (r(3, 5), -0.7) for op in "div fmod mul remainder".split()},
    **{f"{op}.Scalar": (r(3, 5), 2, 0.5) for op in ("add", "sub")},
    **{f"{op}.Tensor": (r(3, 1), i(9, 5), {"alpha": 3}) for op in ("add", "sub")},
    **{f"{op}.Scalar": (i(3, 3, 5), 1.0) for op in "eq ne lt le gt ge".split()},
    **{f"{op}.Tensor": (i(3, 3, 5), i(3, 5).float()) for op in "eq ne lt le gt ge".split()},
    **{f"bitwise_{op}.Scalar": (i(99, 7, low=-99), 21) for op in ("and", "or", "xor")},
    **{f"bitwise_{op}.Tensor": (i(99, 7).byte(), i(9, 7).int()) for op in ("and", "or", "xor")},
    **{f"logical_{op}": (i(2, 3, 5) * 0.5, i(3, 5)) for op in ("and", "or", "xor")},
    **{op: (r(3, 4, 5), [0, 2], True) for op in "amax amin mean.dim sum.dim_IntList".split()},
    **{op: (r(3, 4, 5), 1) for op in (
        "argmax argmin cumsum max.dim min.dim prod.dim_int sort unsqueeze"
    ).split()},
    "_adaptive_avg_pool2d": (_image, [4, 3]),
    "_adaptive_avg_pool2d_backward": plain(r(2, 3, 9, 4), _image),
    "_adaptive_avg_pool3d": (r(2, 5, 4, 3), [2, 3, 1]),
    "_cdist_forward": plain(r(2, 3, 4), r(2, 5, 4), 1.5, None),
    "_local_scalar_dense": (i(9),),
    "_log_softmax": (r(3, 5), 0, False),
    "_native_batch_norm_legit": plain(_image, p(3), r(3), r(3), p(3), True, 0.1, 1e-5),
    "_native_batch_norm_legit.no_stats": (_image, p(3), r(3), True, 0.1, 1e-5),
    "_pdist_forward": plain(r(5, 3), 2.0),
    "_softmax": (r(3, 5), -1, False),
    "_to_copy": (r(3, 5), {"dtype": torch.float64}),
    "adaptive_avg_pool1d": (r(2, 3, 7), [3]),
    "addmm": (r(5), r(3, 4), r(4, 5), {"beta": 0.5, "alpha": 2}),
    "any": (i(2, 3, 5),),
    "any.dim": (i(2, 3, 2).byte(), 1),
    "any.dims": (i(2, 3, 2, 2) > 0, [0, 2], True),
    "arange.start_step": (2, -3.5, -0.5),
    "avg_pool1d": (r(2, 3, 7), [3], [2], [1]),
    "avg_pool2d": (_image, [3, 2], [2, 2], [1, 1], True, False),
    "avg_pool2d_backward": plain(r(2, 3, 3, 3), _image, [2, 2], [2, 2], [0, 0], False, True, 3),
    "avg_pool3d": (r(2, 4, 5, 4), [2, 3, 2]),
    "bitwise_not": (i(2, 7) > 0,),
    "bmm": (r(2, 3, 4), r(2, 4, 5)),
    "cat": ([r(2, 3), torch.empty(0), i(5, 2, 1)], 1),
    "clamp": (r(3, 5), -0.5, 0.3),
    "clamp.Tensor": (r(3, 5), None, r(5)),
    "col2im": (r(2, 8, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1]),
    "constant_pad_nd": (r(3, 5), [2, -1, -1, 1], 1.5),
    "convolution": (r(2, 4, 5), r(4, 3, 2), r(6), [2], [1], [1], True, [1], 2),
    "convolution_backward": plain(
        r(2, 4, 4, 3), _image, r(4, 3, 3, 3), [4], [2, 2], [1, 1], [1, 1], False, [0, 0], 1,
        [True] * 3,
    ),
    "copy": plain(r(3, 5), r(5)),
    "diagonal": (r(3, 4, 5), 1, 2, 0),
    "div.Scalar_mode": (i(20, 9, low=-20), -3, {"rounding_mode": "trunc"}),
    "div.Tensor_mode": (r(3, 5) * 5, r(5), {"rounding_mode": "floor"}),
    "elu": (r(3, 5), 0.5, 2, 1.5),
    "embedding": (r(6, 4), i(6, 3, 5), 2),
    "embedding_dense_backward": plain(r(3, 5, 4), i(6, 3, 5), 6, 1, True),
    "expand": (r(3, 1), [2, -1, 4]),
    "fill.Scalar": (r(3, 5), 2),
    "flip": (r(3, 4, 5), [0, -1]),
    "full": ([3, 5], 7, {"dtype": torch.int16}),
    "full_like": (r(3, 5).t(), 1.5),
    "gather": (r(4, 5), 1, i(5, 3, 7)),
    "grid_sampler_2d": plain(_image, r(2, 4, 3, 2), 0, 0, False),
    "index.Tensor": (r(3, 4, 5), [i(3, 2, 1), None, i(5, 6, low=-5)]),
    "index_put": (r(3, 4, 5), [None, i(4, 6), i(5, 6)], r(3, 1), True),
    "index_select": (r(3, 5), 1, i(5, 7)),
    "masked_scatter": plain(r(3, 5), i(2, 5) > 0, r(4, 4)),
    "max_pool2d_with_indices": (_image.round(), [3, 2], [2, 2], [1, 1], [1, 2], True),
    "max_pool2d_with_indices_backward": plain(
        _pooled, _image, [3, 2], [2, 1], [1, 0], [1, 1], False, _winners
    ),
    "max_pool3d_with_indices": (r(2, 4, 5, 4), [2, 3, 2]),
    "mm": (r(3, 4), r(4, 5)),
    "native_group_norm": (r(2, 4, 3), p(4), r(4), 2, 4, 3, 2, 1e-5),
    "native_group_norm_backward": plain(
        r(2, 4, 3), r(2, 4, 3), _group_mean, _group_scale, p(4), 2, 4, 3, 2, [True] * 3
    ),
    "native_layer_norm": (r(3, 4, 5), [4, 5], p(4, 5), r(4, 5), 1e-5),
    "native_layer_norm_backward": plain(
        r(3, 5), r(3, 5), [5], r(3, 1), p(3, 1), p(5), r(5), [True] * 3
    ),
    "nonzero": (i(2, 3, 5),),
    "permute": (r(3, 4, 5), [2, 0, 1]),
    "pow.Scalar": (2.5, r(3, 5)),
    "pow.Tensor_Scalar": (p(3, 5), -0.5),
    "pow.Tensor_Tensor": (p(3, 5), r(5)),
    "reflection_pad1d": (r(2, 5), [2, 3]),
    "reflection_pad2d": (_image, [1, 2, 3, 0]),
    "reflection_pad3d": (r(1, 3, 4, 3), [1, 1, 0, 2, 1, 0]),
    "repeat": (r(3, 2), [2, 1, 3]),
    "replication_pad2d": (_image, [1, 2, 3, 0]),
    "replication_pad3d": (r(1, 3, 4, 3), [1, 1, 0, 2, 1, 0]),
    "scalar_tensor": (2.5,),
    "scatter.src": (r(4, 6), 1, distinct(3, 5), r(3, 5)),
    "scatter.value": (r(4, 6), 0, i(4, 2, 6), 3),
    "scatter_add": plain(r(4, 6), 1, i(6, 3, 8), r(5, 9)),
    "scatter_reduce.two": (r(4, 6), 1, i(6, 4, 8), r(4, 8), "amin", {"include_self": False}),
    "select.int": (r(3, 5), 1, -2),
    "select_scatter": (r(3, 5), r(3), 1, -2),
    "slice.Tensor": (r(3, 9), 1, -7, 100, 2),
    "slice_scatter": (r(3, 9), r(3, 3), 1, 1, None, 3),
    "split_with_sizes": (r(3, 9), [2, 0, 7], 1),
    "squeeze.dim": (r(3, 1, 5), 1),
    "squeeze.dims": (r(1, 3, 1), [0, 1]),
    "sym_size.int": (r(3, 5), 1),
    "sym_stride.int": (r(3, 5), 0),
    "topk": (r(3, 7), 3, 1, False),
    "upsample_bilinear2d.vec": (_image, [9, 4], False, None),
    "upsample_nearest2d.vec": (_image, None, [1.5, 2.0]),
    "var.correction": (r(3, 4, 5), [0, 2], {"correction": 2}),
    "var.dim": (r(3, 5), [1], False, True),
    "view": (r(3, 4, 5), [-1, 10]),
    "where.self": (i(2, 3, 5) > 0, r(5), r(3, 1).double()),
}  # fmt: skip

# Dynamo reaches these only through other calls.
INDIRECT = {
    "_embedding_bag": lambda x: torch.nn.functional.embedding_bag(torch.ones(2, 3).long(), x),
    "_native_batch_norm_legit_no_training": lambda x: torch.batch_norm(
        x, x[0], x[1], x[2].detach(), x[0].detach().abs(), False, 0.1, 1e-5, False
    ),
    "_fft_c2r": lambda x: torch.fft.irfft(torch.complex(x, x * x)),
    "_fft_r2c": lambda x: torch.fft.rfft(x).abs(),
    "atan2.out": lambda x: torch.atan2(x.detach(), x[0].detach(), out=torch.empty(3, 5)),
    "sym_is_contiguous": lambda x: x * (x.is_contiguous() + 2 * x.t().is_contiguous()),
    "sym_numel": lambda x: x * x.numel(),
    "sym_storage_offset": lambda x: x * x[2].storage_offset(),
}
RANDOM = {
    "rand": (lambda: aten.rand([200, 50]), 0.5, 12**-0.5),
    "randn": (lambda: aten.randn([200, 50]), 0, 1),
    "randperm": (lambda: (aten.randperm(10_000) - torch.arange(10_000)) / 10_000, 0, 6**-0.5),
    "native_dropout": (lambda: aten.native_dropout(torch.ones(200, 50), 0.2, True)[0], 1, 0.5),
}
UNINITIALISED = {
    "empty.memory_format": lambda: aten.empty([2, 3, 4, 5], memory_format=torch.channels_last),
    "empty_strided": lambda: aten.empty_strided([3, 4], [1, 3], dtype=torch.int8),
}
LEFT_TO_PYTORCH = {
    "as_strided": lambda x: (x * 2).as_strided([2, 3], [7, 2], 1) + 1,
}


def overload(name):
    op, _, kind = name.partition(".")
    return getattr(getattr(aten, op), kind or "default")


def test_the_cases_and_the_manual_cover_the_core_set():
    names = (name.removeprefix("aten::") for name in torch._C._dispatch_get_all_op_names())
    core = {name for name in names if "::" not in name and torch.Tag.core in overload(name).tags}
    supported = {*CASES, *RANDOM, *UNINITIALISED, *INDIRECT}
    left = {*LEFT_TO_PYTORCH, "resize_"}  # Dynamo ends a graph at that one.
    assert core - supported == left
    assert len(core & supported) >= 170
    manual = Path(__file__).parents[2].joinpath("docs/pytorch.md").read_text()
    assert left <= set(re.findall(r"`(\w+)`", manual))


@pytest.mark.parametrize("name", CASES)
def test_op(name):
    op, arguments = overload(name), list(CASES[name])
    named = arguments.pop() if isinstance(arguments[-1], dict) else {}

    def function(*given):
        result = op(*given, **named)
        # A view is also used, since PyTorch itself makes those that are returned.
        views = result if isinstance(result, list) else [result]
        return result, [x * 2 for x in views if op.is_view], torch.ones(2) + 1

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        for dynamic in [False, True][: 1 + (settings.default.max_examples > 100)]:
            gradients = not isinstance(CASES[name], NoGradient)
            check(function, *arguments, gradients=gradients, dynamic=dynamic)


@pytest.mark.parametrize("name", INDIRECT)
def test_indirect_op(name):
    check(INDIRECT[name], r(3, 5), dynamic=True)


@pytest.mark.parametrize("name", RANDOM)
def test_random_op(name):
    function, mean, deviation = RANDOM[name]
    draw = compiled(function, fullgraph=True)
    torch.manual_seed(1)
    first, second = draw(), draw()
    torch.manual_seed(1)
    assert torch.equal(draw(), first) and not torch.equal(first, second)
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.03)
    assert stitchjit.torch.fallbacks() == {}


@pytest.mark.parametrize("name", UNINITIALISED)
def test_uninitialised_op(name):
    actual, expected = compiled(UNINITIALISED[name], fullgraph=True)(), UNINITIALISED[name]()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert significant_strides(actual) == significant_strides(expected)
    assert stitchjit.torch.fallbacks() == {}


@pytest.mark.parametrize("name", LEFT_TO_PYTORCH)
def test_an_op_that_is_left_to_pytorch(name):
    x = r(4, 6)
    torch.testing.assert_close(compiled(LEFT_TO_PYTORCH[name])(x), LEFT_TO_PYTORCH[name](x))
    assert any(name in op for op in stitchjit.torch.fallbacks())
