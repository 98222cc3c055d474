"""Edges at which PyTorch differs from NumPy, through the whole of ``torch.compile``."""

import math

import pytest
import torch
import torch.nn.functional as F
from compiled import assert_same, check, compiled, outcome
from torch._functorch import config as autograd_config
from torch.utils.checkpoint import checkpoint

import stitchjit as sj
import stitchjit.torch

inf = math.inf


def test_values():
    def function(small, half, x):
        return (
            small.clamp(0, 256),
            small.clamp(min=-1),
            half % 0.1,
            -x[:1] // inf,
            (-x[:1] * 0).relu().signbit(),
            (x - 3).to(torch.uint8),
            x[:2].var(correction=2),
        )

    small, half = torch.tensor([0, 100, 200]).byte(), torch.tensor([0.1, 0.2, 0.4]).half()
    results = compiled(function, fullgraph=True)(small, half, torch.tensor([1.0, 2, 3]))
    assert [y.tolist() for y in results] == [
        [0, 100, 200], [0, 100, 200], [0, 0, 0], [-1], [True], [254, 255, 0], inf,
    ]  # fmt: skip
    assert stitchjit.torch.fallbacks() == {}


def test_a_product_that_is_scaled_by_0_is_not_read():
    function = compiled(lambda bias, a: torch.addmm(bias, a, a, alpha=0))
    assert function(torch.ones(2), torch.full([2, 2], inf)).tolist() == [[1, 1], [1, 1]]
    varying = compiled(lambda bias, a, n: torch.addmm(bias, a, a, alpha=n), dynamic=True)
    results = [varying(torch.ones(2), torch.full([2, 2], inf), n)[0, 0] for n in (2, 0)]
    assert results == [inf, 1]


@pytest.mark.parametrize("divide", [torch.floor_divide, torch.remainder, torch.fmod])
def test_an_integer_divided_by_0_raises_and_the_next_call_works(divide):
    fast, x = compiled(lambda a, b: divide(a, b - 1) + 1), torch.tensor([7, -7])
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        fast(x, torch.tensor([3, 1]))
    assert_same(fast(x, torch.tensor([3, 4])), divide(x, torch.tensor([2, 3])) + 1)
    assert stitchjit.torch.fallbacks() == {}


def test_scalars_that_vary():
    def function(x, n):
        return x.clamp(max=n), x.long() // n, x + n

    fast, x = compiled(function, dynamic=True), torch.tensor([0, 100, 200]).byte()
    for n in 7, 256, 1000:
        assert_same(fast(x, n), function(x, n))
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        compiled(lambda x, n: x % n, dynamic=True)(x, 256)
    fill = compiled(lambda x, n: x.masked_fill(x > 0, n), dynamic=True)
    assert fill(x, 7).tolist() == [0, 7, 7]
    with pytest.raises(RuntimeError, match="overflow"):
        fill(x, 256)


@pytest.mark.fused
def test_a_divisor_that_is_no_tensor_is_checked_with_no_kernel():
    fast, x = compiled(lambda x: (x // 3) % x.shape[0] + 1, dynamic=True), torch.arange(100)
    fast(x)
    before = sj.stats()["kernels_launched"]
    assert_same(fast(x), (x // 3) % 100 + 1)
    assert sj.stats()["kernels_launched"] - before == 1


@pytest.mark.parametrize("size", [3, 5000])
def test_what_pytorch_refuses_is_refused_at_any_size(size):
    x = torch.zeros(size, size, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="overflow"):
        compiled(lambda x: F.pad(x, (1, 1), value=300))(x)


def test_interpolation():
    def function(x, y):
        modes = "nearest", "nearest-exact", "bilinear", "bicubic"
        results = [F.interpolate(x, scale_factor=s, mode=m) for m in modes for s in (1.2, 2.1, 2)]
        return results, F.interpolate(y, scale_factor=2, mode="linear")

    x, y = torch.arange(16.0).view(1, 1, 4, 4), torch.tensor([[[1, 2, inf, 3, 4]]])
    assert_same(compiled(function, fullgraph=True)(x, y), function(x, y))
    line = compiled(lambda x: F.interpolate(x, scale_factor=1.2))(x[:, :, :1])
    assert line.tolist() == [[[[0, 1, 2, 3]]]]


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
def test_interpolation_trains_at_any_size_with_one_graph(mode):
    def function(x):
        return F.interpolate(x, scale_factor=2, mode=mode), F.interpolate(x, (5, 9), mode=mode)

    x = torch.randn(2, 3, 4, 7).to(memory_format=torch.channels_last)
    check(function, x, dynamic=True)
    fast = compiled(function, dynamic=True)
    fast(torch.randn(2, 3, 4, 7))
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(fast(x := torch.randn(2, 3, 6, 11)), function(x))


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_interpolation_that_is_left_to_pytorch_trains_at_any_size(mode):
    def function(x):
        return F.interpolate(x * 2, scale_factor=2.1, mode=mode) + 1

    fast = compiled(function, dynamic=True, fullgraph=True)
    for size in 4, 5, 12:
        x = [torch.randn(2, 3, size, 6 + size)]
        assert_same(outcome(fast, x), outcome(function, x))
    with torch.inference_mode():
        assert_same(fast(x := torch.randn(2, 3, 4, 6)), function(x))


def test_other_back_ends_keep_pytorchs_formulas():
    before = dict(torch.ops.aten.upsample_nearest2d.vec.py_kernels)
    compiled(lambda x: x + 1)(torch.ones(2))
    assert torch.ops.aten.upsample_nearest2d.vec.py_kernels == before


@pytest.mark.parametrize("budget", [0, 0.1, 0.5, None])
def test_dropout_that_is_recomputed_keeps_its_mask(budget):
    def function(x, w):
        for _ in range(3):
            x = F.dropout(x @ w, 0.25).relu() * torch.rand_like(x).add(1)
        return x

    def saving(x, w):
        return checkpoint(function, x, w, use_reentrant=False)

    x, w = torch.ones(64, 64, requires_grad=True), torch.eye(64, requires_grad=True)
    with autograd_config.patch(activation_memory_budget=1 if budget is None else budget):
        y = compiled(saving if budget is None else function, fullgraph=True)(x, w)
        y.sum().backward()
    assert_same(x.grad, y.detach())
    assert (y != 0).float().mean() == pytest.approx(0.75**3, abs=0.05)


def test_batch_norm_saves_nothing_when_not_training():
    def function(x, mean, variance):
        return torch.native_batch_norm(x, None, None, mean, variance, False, 0.1, 1e-5)

    check(function, torch.randn(4, 3), torch.zeros(3), torch.ones(3), gradients=False)


def test_norms_of_a_half_type_train_with_float32_parameters():
    def function(x, w):
        y = F.batch_norm(x, None, None, w, w, True) + F.group_norm(x, 2, w, w)
        return y + F.layer_norm(x, [4], w, w) + F.batch_norm(x, w.detach(), w.detach(), w, w)

    x = torch.linspace(-2, 2, 32).view(2, 4, 4).sin().bfloat16()
    check(function, x, torch.linspace(1, 2, 4), tolerance=6e-2)
