"""Runs a function eagerly and through the back end, and compares all that a caller can see."""

import torch
from torch.utils._pytree import tree_leaves

import stitchjit.torch


def compiled(function, **options):
    torch.compiler.reset()
    stitchjit.torch.fallbacks(clear=True)
    return torch.compile(function, backend="stitchjit", **options)


def significant_strides(x):
    return [s for s, n in zip(x.stride(), x.shape, strict=True) if n > 1 and x.numel()]


def assert_same(actual, expected, tolerance=None):
    for a, e in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        if not isinstance(e, torch.Tensor):
            assert a == e
            continue
        bound = tolerance or {torch.bfloat16: 2e-2, torch.float16: 2e-3}.get(e.dtype, 2e-5)
        torch.testing.assert_close(a, e, rtol=bound, atol=bound, equal_nan=True)
        assert significant_strides(a) == significant_strides(e)


def outcome(function, arguments, gradients=True):
    """The results, the arguments afterwards, and the gradients of a weighted sum."""
    copies = [x.detach().clone() if isinstance(x, torch.Tensor) else x for x in arguments]
    leaves = [x for x in copies if gradients and torch.is_tensor(x) and x.is_floating_point()]
    for x in leaves:
        x.requires_grad_()
    results = function(*copies)
    taped = [y for y in tree_leaves(results) if torch.is_tensor(y) and y.requires_grad]
    if not taped:
        return results, copies, []
    weights = [torch.linspace(-1, 2, y.numel(), dtype=y.dtype).view(y.shape) for y in taped]
    grads = torch.autograd.grad(taped, leaves, weights, materialize_grads=True)
    return results, copies, [x.contiguous() for x in grads]


def check(function, *arguments, gradients=True, fallbacks=(), tolerance=None, **options):
    actual = outcome(compiled(function, fullgraph=True, **options), arguments, gradients)
    assert_same(actual, outcome(function, arguments, gradients), tolerance)
    assert sorted(stitchjit.torch.fallbacks()) == sorted(fallbacks), stitchjit.torch.fallbacks()
