"""Each lowering, and PyTorch's decompositions, against eager PyTorch at the edges.

The quick suite takes a sample of each op's cases. An effort of 16 takes them all.
"""

import dataclasses
import os
import random

import pytest
import sweep
import templates
import torch
from decomposed import DECOMPOSED
from sweep import Rules

from stitchjit.torch._ops.table import LOWERINGS, op_named

EFFORT = int(os.environ.get("STITCHJIT_TEST_EFFORT", "1"))

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GROUPS = [
    (templates.EXACT, Rules(exact=True)),
    (templates.RELATIVE, Rules(scale=0)),
    (templates.ROUNDED, Rules(sums=True)),
    (DECOMPOSED, Rules()),
    (templates.ARBITRARY, Rules(settled=lambda results, *_: [torch.zeros_like(results[0])])),
]
NAMES = sorted({name for group, _ in GROUPS for name in group})


def either_zero(results, *_):
    """Which of two zeros is the greater depends on where they lie in PyTorch's vector loops."""
    return [x + 0.0 if x.is_floating_point() else x for x in results]


def any_order_of_ties(results, x):
    """An unstable sort may order ties in any way, so the indices need only pick the values."""
    values, places = results
    picks = x.ndim == 0 or any(_picks(places, values, x, axis) for axis in range(x.ndim))
    return either_zero([values, torch.tensor(picks)])


def _picks(places, values, x, axis):
    try:
        taken = x.double().gather(axis, places)
    except RuntimeError:
        return False
    is_once = (places.sort(axis).values.diff(dim=axis) > 0).all()
    return bool(is_once) and torch.allclose(taken, values.double(), 0, 0, equal_nan=True)


def any_non_finite(results, *_):
    """Whether an infinite term gives an infinity or NaN depends on the order of the steps."""
    return [x.where(x.isfinite(), torch.nan) if x.is_floating_point() else x for x in results]


def in_one_dtype(results, *_):
    """For a half type, PyTorch's float32 statistics come from a rough exponential."""
    return [x.to(results[0].dtype) for x in results]


SETTLED = {
    name: settled
    for settled, names in {
        either_zero: "maximum minimum amax amin max min max.dim min.dim max_pool2d_with_indices "
        "max_pool3d_with_indices",
        any_order_of_ties: "sort topk",
        in_one_dtype: "_scaled_dot_product_flash_attention_for_cpu",
        any_non_finite: "var_mean.correction std_mean.correction native_layer_norm "
        "native_group_norm native_layer_norm_backward soft_margin_loss_backward "
        "upsample_linear1d.vec upsample_bilinear2d.vec upsample_trilinear3d.vec",
    }.items()
    for name in names.split()
}

# Given an empty tensor, their eager kernels crash or return memory that they have not written.
NEVER_EMPTY = (
    "_adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward native_batch_norm_backward "
    "_scaled_dot_product_flash_attention_for_cpu multi_margin_loss multilabel_margin_loss "
    "_scaled_dot_product_flash_attention_for_cpu_backward"
).split()


def cases_of(name):
    return [
        (case, dataclasses.replace(rules, settled=SETTLED.get(name, rules.settled)))
        for group, rules in GROUPS
        for case in sweep.cases(group.get(name, ()), name not in NEVER_EMPTY)
    ]


def test_each_lowering_has_a_template():
    # These need sorted offsets or regular matrices; see test_embedding_bags and test_linalg_ops.
    structured = "aten._embedding_bag", "aten._linalg_", "aten.linalg_", "aten.cholesky_"
    missing = map(str, set(LOWERINGS) - set(map(op_named, NAMES)))
    assert [name for name in missing if not name.startswith(structured)] == []


@pytest.mark.parametrize("name", NAMES)
def test_op(name):
    op, cases = op_named(name), cases_of(name)
    random.Random(name).shuffle(cases)
    quota = len(cases) if EFFORT >= 16 else EFFORT * (12 if op in LOWERINGS else 3)
    # A case that raises, or that PyTorch runs, says nothing of a lowering.
    wanted = {"program"} if op in LOWERINGS else {"program", "PyTorch"}
    differences, runners = [], set()
    for number, (case, rules) in enumerate(cases):
        if number >= quota and runners & wanted:
            break
        difference, runner = sweep.compare(op, case, rules)
        differences += [difference] if difference else []
        runners.add(runner)
    assert not differences, "\n".join(differences)
    assert runners & wanted
