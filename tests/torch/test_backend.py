"""What the back end promises beyond each op's value."""

import copy
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from compiled import assert_same, check, compiled
from torch import nn

import stitchjit as sj
import stitchjit.torch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def counted(counter, function):
    before = sj.stats()[counter]
    function()
    return sj.stats()[counter] - before


@pytest.mark.fused
def test_it_is_found_with_no_import():
    script = """
import sys, torch
print(torch.compile(lambda x: x * 2 + 1, backend="stitchjit")(torch.arange(3)).tolist())
print(sys.modules["stitchjit"].stats()["kernels_launched"])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split("\n")[:2] == ["[1, 3, 5]", "1"], result.stderr


def test_one_file_has_the_private_imports():
    files = Path(stitchjit.torch.__file__).parent.rglob("*.py")
    private = re.compile(r"\btorch(\.\w+)*?(?<!aten)\._[a-zA-Z]")
    assert [file.name for file in files if private.search(file.read_text())] == ["_private.py"]


@pytest.mark.fused
def test_new_sizes_and_scalars_compile_nothing():
    def function(x, scale, count):
        return F.layer_norm(x * scale + count, x.shape[-1:]).softmax(-1) * x.shape[0]

    fast = compiled(function, dynamic=True)
    fast(torch.randn(5, 70), 0.5, 3)
    for rows, columns, scale in (7, 80, 0.25), (3, 99, 1.5):
        arguments = torch.randn(rows, columns), scale, rows + 1
        assert counted("kernels_compiled", lambda: fast(*arguments)) == 0  # noqa: B023
        assert counted("kernels_launched", lambda: fast(*arguments)) == 1  # noqa: B023
        assert_same(fast(*arguments), function(*arguments))


@pytest.mark.parametrize(
    "view",
    [lambda x: x, lambda x: x[1:, ::3], lambda x: x.t()[2:], lambda x: x[3].expand(5, -1)],
)
@pytest.mark.fused
def test_inputs_are_borrowed_whatever_their_strides(view):
    base = torch.randn(300, 500)
    x, fast, results = view(base), compiled(lambda x: x.tanh().sum(1)), []
    assert counted("buffers_allocated", lambda: results.append(fast(x))) == 1
    expected = x.tanh().sum(1)
    base.zero_()
    assert_same(results, [expected], 1e-4)


def test_results_are_distinct_and_writable():
    fast = compiled(lambda x: (x.clone(), x + 1, x + 1, torch.ones(3)))
    x = torch.zeros(3)
    for _ in range(2):
        results = fast(x)
        assert [y[0] for y in results] == [0, 1, 1, 1]
        for y in results:
            y.add_(1)
        assert [y[0] for y in (x, *results)] == [0, 1, 2, 2, 2]


def test_a_view_that_is_returned_shares_its_base():
    x = torch.randn(4, 6)
    row, doubled, turned = compiled(lambda x: (x[1], y := x * 2, y.t()))(x)
    assert (row.data_ptr(), turned.data_ptr()) == (x[1].data_ptr(), doubled.data_ptr())


def test_mutation():
    def function(x, y):
        before = x * 2
        x[1:].add_(y[:-1] - 3).relu_()
        y.copy_(x.flip(0))
        return before + x

    check(function, torch.randn(4, 5), torch.randn(4, 5), gradients=False)
    actual, expected = torch.arange(20.0).view(4, 5), torch.arange(20.0).view(4, 5)
    assert_same(compiled(function)(actual, actual), function(expected, expected))
    assert_same(actual, expected)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_cnn_trains(layout):
    eager = nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3, 2, groups=4),
    ).to(memory_format=layout)  # fmt: skip
    ours = copy.deepcopy(eager)
    x = torch.randn(4, 3, 12, 14).to(memory_format=layout)
    results = []
    for model, function in (ours, compiled(ours)), (eager, eager):
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        for _ in range(2):
            optimizer.zero_grad()
            (y := function(x)).square().mean().backward()
            optimizer.step()
        results.append((y, dict(model.state_dict()), [p.grad for p in model.parameters()]))
    assert_same(*results, 1e-4)
    assert stitchjit.torch.fallbacks() == {}


@pytest.mark.parametrize("kind", ["plain", "causal", "masked", "grouped"])
def test_attention(kind):
    def function(q, k, v):
        mask = (torch.arange(7)[:, None] > torch.arange(9)) if kind == "masked" else None
        return F.scaled_dot_product_attention(
            q.transpose(1, 2), k, v, mask, is_causal=kind == "causal", enable_gqa=True
        )

    keys = 2, 2 if kind == "grouped" else 4, 9, 8
    check(function, torch.randn(2, 7, 4, 8), torch.randn(keys), torch.randn(keys))


def test_bfloat16_autocast():
    def function(x, a, b):
        with torch.autocast("cpu", torch.bfloat16):
            hidden = F.gelu(F.linear(x, a))
            return hidden, F.layer_norm(hidden @ b + x, [16]).softmax(-1)

    check(
        function, torch.randn(5, 16), torch.randn(8, 16) / 4, torch.randn(8, 16) / 4, tolerance=4e-2
    )


def test_dropout_has_one_mask_for_both_passes():
    x = torch.ones(100, 100, requires_grad=True)
    y = compiled(lambda x: F.dropout(x, 0.25))(x)
    y.sum().backward()
    assert torch.equal(x.grad, y) and y.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (y == 0).float().mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.fused
@pytest.mark.parametrize("freezes", [False, True])
def test_changed_weights_are_seen(freezes):
    model, x = nn.Linear(256, 512), torch.randn(32, 256)
    fast = compiled(model, options={"freeze": freezes})
    with torch.no_grad():
        live = sj.stats()["bytes_live"]
        for _ in range(2):
            for _ in range(4):
                assert_same(fast(x), model(x))
            sj.sync()
            assert (sj.stats()["bytes_live"] - live >= model.weight.nbytes) == freezes
            # PyTorch does not count a change through `data`.
            (model.weight if freezes else model.weight.data).mul_(2)


def test_other_ops_run_in_pytorch_and_are_reported():
    def function(x):
        return torch.linalg.matrix_exp(x @ x.t() / 9).tanh()

    check(function, torch.randn(3, 5), fallbacks=["aten.linalg_matrix_exp.default"])
    assert stitchjit.torch.fallbacks(clear=True) == {
        "aten.linalg_matrix_exp.default": "it has no translation"
    }
    assert stitchjit.torch.fallbacks() == {}


def test_a_bad_index_raises_and_the_next_call_works():
    fast = compiled(lambda x, i: x[i] * 2)
    with pytest.raises(IndexError, match="aten.index"):
        fast(torch.ones(3), torch.tensor([1, 3]))
    assert fast(torch.ones(3), torch.tensor([1, 2])).tolist() == [2, 2]


@pytest.mark.parametrize(
    "function",
    [F.cross_entropy, lambda x, i: x.index_select(0, i), lambda x, i: x[0].scatter(0, i, 1)],
)
def test_a_negative_index_is_refused_where_pytorch_refuses_it(function):
    with pytest.raises(IndexError, match="-1"):
        compiled(function)(torch.ones(2, 3), torch.tensor([0, -1]))


def test_an_unknown_option_is_named():
    with pytest.raises(Exception, match="only the option 'freeze', but got.*frozen"):
        compiled(lambda x: x + 1, options={"frozen": True})(torch.ones(2))


@pytest.mark.parametrize("freeze", [False, True])
@torch.no_grad()
def test_a_weight_may_start_at_any_byte(freeze):
    layer, x = torch.nn.Linear(8, 4, bias=False), torch.randn(3, 8)
    shifted = bytearray(1) + layer.weight.numpy().tobytes()
    layer.weight.data = torch.frombuffer(shifted, dtype=torch.float32, offset=1).view(4, 8)
    assert layer.weight.data_ptr() % 4 == 1
    torch.testing.assert_close(compiled(layer, options={"freeze": freeze})(x), layer(x))


def test_the_plug_in_pickles_by_public_names():
    assert b"._" not in pickle.dumps([getattr(sj.torch, name) for name in sj.torch.__all__])
