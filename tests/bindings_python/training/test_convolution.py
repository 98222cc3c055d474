"""Convolution and pooling against PyTorch, in values and gradients."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, reject
from hypothesis import strategies as st

import stitchjit as sj


def agree(ours, theirs, shapes, dtype=np.float64, tolerance=1e-10):
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape).astype(dtype) for shape in shapes]
    tensors = [torch.tensor(a, requires_grad=True) for a in arrays]
    try:
        expected = theirs(*tensors)
    except RuntimeError:
        reject()
    if not expected.isfinite().all():
        reject()
    leaves = [sj.asarray(a, requires_grad=True) for a in arrays]
    actual = ours(*leaves)
    weights = rng.standard_normal(expected.shape).astype(dtype)
    slopes = sj.grad(sj.sum(actual * weights), leaves)
    wanted = torch.autograd.grad((expected * torch.tensor(weights)).sum(), tensors)
    for got, want in zip([actual, *slopes], [expected, *wanted], strict=True):
        assert got.shape == want.shape
        np.testing.assert_allclose(
            got, want.detach(), rtol=0, atol=tolerance * want.abs().max().item()
        )


def numbers(draw, rank, least, most):
    return [draw(st.integers(least, most)) for _ in range(rank)]


@given(st.data(), st.integers(1, 3), st.sampled_from([1, 1, 2, 3]), st.booleans())
def test_convolutions(data, rank, groups, transposed):
    batch, inputs, outputs = numbers(data.draw, 3, 1, 3)
    sizes, image = numbers(data.draw, rank, 1, 3), numbers(data.draw, rank, 2, 7)
    options = {
        "stride": numbers(data.draw, rank, 1, 3),
        "padding": numbers(data.draw, rank, 0, 2),
        "dilation": numbers(data.draw, rank, 1, 2),
        "groups": groups,
    }
    name, channels = "conv", (groups * outputs, inputs)
    if transposed:
        name, channels = "conv_transpose", (groups * inputs, outputs)
        options["output_padding"] = [data.draw(st.integers(0, s - 1)) for s in options["stride"]]
    agree(
        lambda *a: getattr(sj.nn, name)(*a, **options),
        lambda *a: getattr(F, f"{name}{rank}d")(*a, **options),
        [(batch, groups * inputs, *image), (*channels, *sizes), (groups * outputs,)],
    )


@given(st.data(), st.integers(1, 3), st.booleans(), st.sampled_from([None, False, True]))
def test_pools(data, rank, round_up, count_padding):
    sizes, stride = numbers(data.draw, rank, 1, 4), numbers(data.draw, rank, 1, 3)
    padding = [data.draw(st.integers(0, size // 2)) for size in sizes]
    ours, theirs = {"stride": stride, "padding": padding}, {"ceil_mode": round_up}
    if count_padding is None:
        ours["dilation"] = numbers(data.draw, rank, 1, 2)
        pool, reference, more = sj.nn.max_pool, f"max_pool{rank}d", {}
    else:
        theirs["count_include_pad"] = count_padding
        pool, reference = sj.nn.average_pool, f"avg_pool{rank}d"
        more = {"count_padding": count_padding}
    agree(
        lambda x: pool(x, sizes, round_up=round_up, **ours, **more),
        lambda x: getattr(F, reference)(x, sizes, **ours, **theirs),
        [(2, 3, *numbers(data.draw, rank, 3, 8))],
    )


@pytest.mark.parametrize(
    ("image", "weight", "options"),
    [
        ((1, 3, 61, 64), (24, 3, 7, 7), {"stride": 2, "padding": 3}),
        ((2, 64, 14, 15), (70, 64, 3, 3), {"padding": 1}),
        ((1, 300, 7, 7), (33, 300, 3, 3), {"padding": 1, "stride": 2}),
        ((2, 48, 20, 20), (48, 1, 5, 5), {"padding": 2, "groups": 48}),
        ((2, 64, 9, 9), (32, 16, 3, 3), {"dilation": 2, "groups": 4}),
        ((3, 40, 12, 12), (50, 40, 1, 1), {"stride": 2}),
    ],
)
def test_layers_of_real_sizes(image, weight, options):
    agree(
        lambda x, w: sj.tanh(sj.nn.conv(x, w, **options) / 50),
        lambda x, w: torch.tanh(F.conv2d(x, w, **options) / 50),
        [image, weight],
        np.float32,
        2e-5,
    )


def test_a_small_network_learns():
    sj.random.seed(0)
    nn = sj.nn
    labels = np.arange(32) % 2
    images = np.random.default_rng(0).normal(0, 0.3, (32, 1, 8, 8)).astype(np.float32)
    images[labels == 0, :, ::2] += 1
    images[labels == 1, :, :, ::2] += 1
    layers = [nn.Conv(1, 4, (3, 3), padding=1), nn.MaxPool(2), nn.ConvTranspose(4, 2, (2, 2))]
    optimizer = sj.optim.AdamW([p for layer in layers for p in layer.parameters()], lr=0.05)
    for _ in range(60):
        logits = layers[2](layers[1](nn.relu(layers[0](images)))).mean(axis=(2, 3))
        loss = nn.cross_entropy(logits, labels)
        optimizer.step(sj.grad(loss, optimizer.params))
    assert float(loss) < 0.05


def test_mistakes_are_named():
    x = sj.zeros((1, 2, 4, 4))
    with pytest.raises(ValueError, match="stride is .* one number or 2"):
        sj.nn.max_pool(x, 2, stride=[1, 1, 1])
    with pytest.raises(ValueError, match="3 groups"):
        sj.nn.Conv(2, 4, (3, 3), groups=3)
    with pytest.raises(TypeError, match="each spatial axis"):
        sj.nn.Conv(2, 4, 3)


@pytest.mark.parametrize("value", [-np.inf, 0.0, np.inf])
def test_the_first_of_equal_maxima_gets_the_gradient(value):
    x = sj.asarray([[[value] * 2]], requires_grad=True)
    y = sj.nn.max_pool(x, 2)
    assert y.item() == value and sj.grad(y.sum(), [x])[0].tolist() == [[[1, 0]]]
