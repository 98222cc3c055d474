"""Optimisers update half-precision parameters in float32."""

import pickle

import numpy as np
import pytest
from support import counting

import stitchjit as sj
from stitchjit import nn, optim

pytestmark = [
    pytest.mark.parametrize("half", ["bfloat16", "float16"]),
    pytest.mark.parametrize(
        "make",
        [
            lambda params: optim.AdamW(params, lr=1e-4),
            lambda params: optim.SGD(params, lr=1e-4),
            lambda params: optim.SGD(params, 1e-5, 0.9, weight_decay=0.1, nesterov=True),
        ],
        ids=["AdamW", "SGD", "momentum"],
    ),
]


def leaf(dtype):
    return sj.asarray([1, -3, 0.25, 0], dtype, requires_grad=True)


def train(optimizer, steps):
    for _ in range(steps):
        optimizer.step([sj.ones_like(x.detach()) for x in optimizer.params])
    return [x.detach().tolist() for x in optimizer.params]


def test_a_parameter_is_its_float32_twin_rounded(make, half):
    wide, narrow = leaf("float32"), leaf(half)
    optimizer = make([wide, narrow])
    _, values = train(optimizer, 200)
    assert values[0] == pytest.approx(0.98, abs=0.003)
    assert narrow.dtype == half and narrow.is_leaf
    assert values == wide.detach().astype(half).tolist()
    with counting() as rise:
        train(optimizer, 1)
    assert rise["plans_built"] == 0
    state = optimizer.state_dict()
    assert state["master.1"].tolist() == wide.detach().tolist() and "master.0" not in state
    assert {x.dtype for name, x in state.items() if name != "steps"} == {sj.float32}


def test_what_the_user_assigns_wins(make, half):
    layer = nn.Linear(2, 1).astype(half)
    optimizer = make(layer.parameters())
    train(optimizer, 30)
    layer.load_state_dict({"weight": [[8, -8]], "bias": [4]})
    assert train(optimizer, 1) == [[[8, -8]], [4]]
    kept = float(optimizer.state_dict()["master.0"][0, 1])
    with sj.no_grad():
        layer.weight[0, 0] = 16
    assert train(optimizer, 1) == [[[16, -8]], [4]]
    assert optimizer.state_dict()["master.0"][0, 1] < kept < -8


def test_a_pickle_resumes_bit_for_bit(make, half):
    optimizer = make([leaf(half)])
    train(optimizer, 15)
    twin = pickle.loads(pickle.dumps(optimizer))
    assert train(twin, 15) == train(optimizer, 15)
    assert sj.array_equal(*(x.state_dict()["master.0"] for x in (twin, optimizer)))


def test_state_moves_between_precisions(make, half):
    wide, narrow = make([leaf("float32")]), make([leaf(half)])
    train(narrow, 1)
    narrow.load_state_dict(wide.state_dict())
    narrow.params[0][...] = wide.params[0].detach()
    train(narrow, 20), train(wide, 20)
    assert narrow.state_dict()["master.0"].tolist() == wide.params[0].detach().tolist()
    wide.load_state_dict(narrow.state_dict())
    with pytest.raises(ValueError, match="unexpected.*master.1"):
        wide.load_state_dict({**wide.state_dict(), "master.1": np.ones(4)})


def test_a_model_may_be_converted_after_its_optimiser_is_made(make, half):
    layer = nn.LayerNorm(1)
    optimizer = make(layer.parameters())
    layer.astype(half)
    assert train(optimizer, 200)[0] == pytest.approx([0.98], abs=0.003)
    assert "master.0" in optimizer.state_dict()


@pytest.mark.filterwarnings("ignore:an earlier step was skipped")
@pytest.mark.parametrize("steps_before", [0, 3])
def test_a_failed_gradient_leaves_the_master_copy(make, half, steps_before):
    optimizer, twin = make([leaf(half)]), make([leaf(half)])
    train(optimizer, steps_before), train(twin, steps_before)
    optimizer.step([sj.nn.embedding(sj.asarray(9), sj.ones((2, 4), half))])
    optimizer.steps -= 1
    assert train(optimizer, 3) == train(twin, 3)
    assert sj.array_equal(*(x.state_dict()["master.0"] for x in (twin, optimizer)))
