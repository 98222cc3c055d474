"""Gradients, layers and optimisers, against PyTorch."""

import copy
import pickle
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support import assert_same, counting

import stitchjit as sj
from stitchjit import nn, optim


def assert_close(ours, theirs, tolerance=1e-10):
    np.testing.assert_allclose(ours, theirs.detach().numpy(), rtol=tolerance, atol=tolerance)


class Ours(nn.Module):
    def __init__(self):
        self.tokens = nn.Embedding(20, 16)
        self.norm = nn.LayerNorm(16)
        self.attention = nn.MultiHeadAttention(16, 4)
        self.mlp = nn.Sequential(nn.RMSNorm(16), nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 16))
        self.head = nn.Linear(16, 20)

    def forward(self, text):
        x = self.tokens(text)
        x = x + self.attention(self.norm(x), causal=True)
        return self.head(x + self.mlp(x))


class Theirs(torch.nn.Module):
    def __init__(self):
        super().__init__()
        layers = torch.nn
        self.tokens = layers.Embedding(20, 16)
        self.norm = layers.LayerNorm(16)
        self.attention = layers.ModuleDict(
            {f"{n}_proj": layers.Linear(16, 16) for n in ("q", "k", "v", "out")}
        )
        self.mlp = layers.Sequential(
            layers.RMSNorm(16, 1e-6), layers.Linear(16, 32), layers.GELU(), layers.Linear(32, 16)
        )
        self.head = layers.Linear(16, 20)

    def forward(self, text):
        x = self.tokens(text)
        heads = [
            self.attention[f"{n}_proj"](self.norm(x)).unflatten(-1, (4, 4)).transpose(1, 2)
            for n in "qkv"
        ]
        mixed = F.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + self.attention["out_proj"](mixed.transpose(1, 2).flatten(2))
        return self.head(x + self.mlp(x))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("AdamW", {"lr": 3e-3, "weight_decay": 0.1, "eps": 1e-6}),
        ("SGD", {"lr": 0.1}),
        ("SGD", {"lr": 0.1, "momentum": 0.9, "nesterov": True, "weight_decay": 0.01}),
    ],
)
def test_fifty_steps_match_pytorch(name, options):
    torch.manual_seed(0)
    ours, theirs = Ours(), Theirs()
    ours.load_state_dict(theirs.state_dict())
    our_optimizer = getattr(optim, name)(
        ours.parameters(), **{**options, "lr": optim.cosine_decay(options["lr"], 50)}
    )
    their_optimizer = getattr(torch.optim, name)(theirs.parameters(), **options)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(their_optimizer, 50)
    for step in range(50):
        text = (torch.randint(3, (8, 5 + step % 7)).cumsum(1) + step) % 20
        loss = nn.cross_entropy(ours(text[:, :-1]), text[:, 1:])
        grads, norm = optim.clip_grad_norm(sj.grad(loss, ours.parameters()), 0.8)
        our_optimizer.step(grads)

        their_loss = F.cross_entropy(theirs(text[:, :-1]).transpose(1, 2), text[:, 1:])
        their_optimizer.zero_grad()
        their_loss.backward()
        assert_close(norm, torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.8), 1e-4)
        their_optimizer.step()
        schedule.step()
        assert_close(loss, their_loss, 1e-4)
    for key, value in theirs.state_dict().items():
        np.testing.assert_allclose(ours.state_dict()[key], value, rtol=0, atol=1e-4)


def of_first(function):
    return lambda x, y: function(x)


LABELS = torch.tensor([3, 0, -100, 1])
MASK = torch.tensor([True, False, True, True])
MASK = MASK & MASK[:, None]  # One query sees no key.

FORMULAS = {
    **{
        name: (of_first(getattr(nn, name)), of_first(getattr(F, name)))
        for name in "relu leaky_relu gelu sigmoid silu softplus".split()
    },
    **{
        name: (getattr(nn, name), getattr(F, name))
        for name in "linear mse_loss l1_loss huber_loss binary_cross_entropy_with_logits".split()
    },
    "layers": (
        lambda x, y: nn.Sequential(
            nn.LeakyReLU(0.1), nn.GELU("tanh"), nn.SiLU(), nn.Tanh(), nn.ReLU(), nn.Sigmoid()
        )(x),
        lambda x, y: F.silu(F.gelu(F.leaky_relu(x, 0.1), approximate="tanh"))
        .tanh()
        .relu()
        .sigmoid(),
    ),
    "softmax": (
        lambda x, y: nn.softmax(x, 0) * nn.log_softmax(y),
        lambda x, y: x.softmax(0) * y.log_softmax(-1),
    ),
    "ignored labels": (
        lambda x, y: nn.cross_entropy(x, LABELS, ignore_index=-100, label_smoothing=0.1),
        lambda x, y: F.cross_entropy(x, LABELS, label_smoothing=0.1),
    ),
    "soft labels": (
        lambda x, y: nn.cross_entropy(x, nn.softmax(y), reduction="none"),
        lambda x, y: F.cross_entropy(x, y.softmax(-1), reduction="none"),
    ),
    "masks": (
        lambda x, y: nn.attention(x, y, y, MASK) + nn.attention(x, y, x, y[:, :4]),
        lambda x, y: F.scaled_dot_product_attention(x, y, y, MASK)
        + F.scaled_dot_product_attention(x, y, x, y[:, :4]),
    ),
    "picks": (
        lambda x, y: x[x > 0].sum() + x[[0, 0], [1, 1]] * sj.topk(y[0], 2).values,
        lambda x, y: x[x > 0].sum() + x[[0, 0], [1, 1]] * y[0].topk(2).values,
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_values_and_two_derivatives_match_pytorch(name):
    torch.manual_seed(1)
    theirs = [(2 * torch.randn(4, 5, dtype=torch.float64)).requires_grad_() for _ in range(2)]
    ours = [sj.asarray(x, requires_grad=True) for x in theirs]
    y, expected = FORMULAS[name][0](*ours), FORMULAS[name][1](*theirs)
    for _ in range(3):
        assert_close(y, expected, 1e-8)
        y = sj.stack(sj.grad(sj.sin(y).sum(), ours, create_graph=True))
        expected = torch.stack(
            torch.autograd.grad(
                expected.sin().sum(), theirs, create_graph=True, materialize_grads=True
            )
        )


def test_batch_norm_matches_pytorch():
    ours, theirs = nn.BatchNorm(3, dtype="float64"), torch.nn.BatchNorm1d(3, dtype=torch.float64)
    for training in (True, True, False):
        x = torch.randn(4, 3, 5, dtype=torch.float64) + 1
        assert_close(ours.train(training)(x), theirs.train(training)(x))
    assert list(dict(ours.named_parameters())) == ["weight", "bias"] and len(ours.state_dict()) == 4


def test_asarray_takes_any_torch_tensor():
    z = torch.tensor([[1 + 2j, 3]], requires_grad=True)
    assert_same(sj.asarray(z.T.conj()), np.array([[1 - 2j], [3]], np.complex64))
    ours = sj.ones(2)
    torch.as_tensor(ours).zero_()
    assert ours.all()
    assert sj.asarray(torch.ones(2, dtype=torch.bfloat16)).dtype is sj.bfloat16
    assert torch.from_dlpack(sj.flip(sj.arange(3).astype(sj.bfloat16))).tolist() == [2, 1, 0]


def test_the_tape():
    x = sj.asarray([1.0, 2], requires_grad=True)
    y = x.copy()
    y[0] = 5
    y *= x
    with sj.no_grad():
        assert not (x * 2).requires_grad
    assert not x.detach().requires_grad and sj.is_grad_enabled()
    loss = sj.asarray([[0, 1], [y.sum(), x[0]]]).sum()
    assert sj.grad(loss, x, retain_graph=True)[0].tolist() == [6, 4]
    assert not sj.grad(loss, [x])[0].requires_grad
    with pytest.raises(ValueError, match="freed the tape"):
        sj.grad(loss, [x])
    x -= 0.5 * x
    assert x.is_leaf and sj.grad((x * x).sum(), [x])[0].tolist() == [1, 2]


@pytest.mark.fused
def test_a_training_loop_settles():
    model = Ours()
    optimizer = optim.AdamW(model.parameters())

    def steps(lengths):
        for length in lengths:
            text = sj.random.integers(20, size=(4, length))
            loss = nn.cross_entropy(model(text[:, :-1]), text[:, 1:])
            optimizer.step(sj.grad(loss, optimizer.params))

    steps([9, 9, 9])
    with counting() as rise:
        steps(range(4, 16))
    assert (rise["plans_built"], rise["kernels_compiled"]) == (0, 0)
    assert rise["bytes_live"] < model.head.weight.nbytes
    assert rise["buffers_donated"] >= 12 * 3 * len(optimizer.params)


def test_modules_find_their_state():
    model = nn.Module()
    model.layers = {"a": [nn.Linear(2, 3, bias=False), nn.Dropout()]}
    model.tied = model.layers["a"][0].weight
    model.last_output = model.tied * 2
    model._cache = sj.ones(1)
    model.layers["a"][0].parent = model
    assert list(model.state_dict()) == ["layers.a.0.weight", "tied"]
    assert len(model.parameters()) == 1 and not model.eval().layers["a"][1].training
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.tied is twin.layers["a"][0].weight is not model.tied and twin.tied.is_leaf


def test_a_state_that_does_not_fit_changes_nothing():
    layer = nn.Linear(2, 3)
    before = layer.weight.copy()
    with pytest.raises(ValueError, match=r"'bias' has shape \(4,\), but needs \(3,\)"):
        layer.load_state_dict({"weight": np.zeros((3, 2)), "bias": np.zeros(4)})
    with pytest.raises(ValueError, match=r"missing \['bias'\], and unexpected \['extra'\]"):
        layer.load_state_dict({"weight": np.zeros((3, 2)), "extra": 1})
    with pytest.raises(ValueError, match="got 1 arrays for 2 parameters"):
        optim.SGD(layer.parameters()).step([before])
    assert sj.array_equal(layer.weight, before)


def test_mistakes_that_would_stop_the_training_are_errors():
    layer = nn.Linear(2, 1)
    first, second = (layer(sj.ones(2) * n).sum() for n in (1, 2))
    optim.SGD(layer.parameters()).step(sj.grad(first, layer.parameters()))
    with pytest.raises(ValueError, match="parameter 0, .* was changed after the loss used it"):
        sj.grad(second, layer.parameters())
    with pytest.raises(TypeError, match="'weight' would stop being a parameter"):
        layer.weight = layer.weight * 0.5
    assert [x.dtype for x in layer.astype("bfloat16").parameters()] == [sj.bfloat16] * 2


def test_a_bad_batch_spoils_nothing_and_is_reported():
    model = nn.Sequential(nn.Embedding(4, 3), nn.BatchNorm(3))
    optimizer = optim.AdamW(model.parameters(), optim.warmup(2, optim.cosine_decay(0.1, 5)))

    def step(indices):
        optimizer.step(sj.grad((model(indices) ** 3).sum(), optimizer.params))
        sj.sync()

    step([0, 1, 1])
    before = model.state_dict()
    with warnings.catch_warnings(record=True) as reports:
        warnings.simplefilter("always")
        try:
            step([0, 1, 4])
        except IndexError as error:  # If the failure is known by then.
            warnings.warn(str(error), stacklevel=1)
        assert all(sj.array_equal(x, before[name]) for name, x in model.state_dict().items())
        step([0, 1, 2])
    assert ["index 4 is out of range" in str(report.message) for report in reports] == [True]
    assert not sj.array_equal(model[0].weight, before["0.weight"])
    assert pickle.loads(pickle.dumps(optimizer)).current_lr == optimizer.current_lr


def test_half_batch_norm_does_not_overflow():
    assert nn.BatchNorm(1, dtype="float16")(sj.float16([[-300], [300]])).tolist() == [[-1], [1]]


def test_no_grad_in_generators_and_overlapping_blocks():
    @sj.no_grad()
    def states():
        yield sj.is_grad_enabled()
        yield sj.is_grad_enabled()

    assert [(inside, sj.is_grad_enabled()) for inside in states()] == [(False, True)] * 2
    first, second = sj.no_grad(), sj.no_grad()
    first.__enter__(), second.__enter__(), first.__exit__(), second.__exit__()
    assert sj.is_grad_enabled()


def test_no_grad_passes_exceptions_into_a_generator():
    seen = []

    @sj.no_grad()
    def states():
        try:
            yield
        except KeyError:
            yield sj.is_grad_enabled()
        finally:
            seen.append(sj.is_grad_enabled())

    generator = states()
    next(generator)
    assert generator.throw(KeyError()) is False
    generator.close()
    assert seen == [False] and sj.is_grad_enabled()


def test_schedules():
    def rates(schedule):
        return pytest.approx([schedule(step) for step in range(5)])

    assert rates(optim.warmup(2, optim.linear_decay(1, 2, 0.5))) == [0.5, 1, 1, 0.75, 0.5]
    assert rates(optim.cosine_decay(4, 3)) == [4, 3, 1, 0, 0]
    assert rates(optim.step_decay(8, 2, 0.5)) == [8, 8, 4, 4, 2]
    assert rates(optim.exponential_decay(16, 0.5)) == [16, 8, 4, 2, 1]


def test_losses_call_them_targets():
    x = sj.zeros(2)
    losses = nn.mse_loss, nn.l1_loss, nn.huber_loss, nn.binary_cross_entropy_with_logits
    found = [loss(x, targets=x + 0.5).item() for loss in losses]
    assert found == pytest.approx([0.25, 0.5, 0.125, np.log(2)])


@pytest.mark.parametrize(
    ("command", "line", "is_good"),
    [
        (["examples/digits.py"], r"test accuracy: ([\d.]+)%", lambda percent: percent >= 95),
        (
            ["examples/train_text.py", "LICENSE", "--steps=500"],
            r"final loss: ([\d.]+)",
            lambda nats: nats < 1.8,
        ),
    ],
)
def test_the_examples_learn(command, line, is_good):
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert is_good(float(re.search(line, result.stdout)[1])) and "100%" in result.stderr


def test_an_empty_part_of_a_concatenation_gets_a_gradient():
    x = sj.asarray([1.0, 2.0], requires_grad=True)
    assert sj.grad(sj.concat([x[:0], sj.ones(2)]).sum(), [x])[0].tolist() == [0, 0]


def test_an_infinite_point_leaves_the_gradient_of_interpolation_finite():
    values = sj.asarray([1.0, 2.0], requires_grad=True)
    found = sj.interp(sj.asarray([sj.inf, 0.5]), [0.0, 1.0], values)
    assert sj.grad(found.sum(), [values])[0].tolist() == [0.5, 1.5]
