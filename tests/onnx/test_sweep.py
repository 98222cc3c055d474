"""Every op that loads is compared with ONNX Runtime, on random models."""

import os

import numpy as np
import onnx
import pytest
from onnx import helper
from oracle import Oracle
from sweep import schemas, sweep
from sweep_cases import CASES

import stitchjit as sj

MODELS_PER_OP = 10 * int(os.environ.get("STITCHJIT_TEST_EFFORT", "1"))


@pytest.fixture(scope="module")
def oracle():
    with Oracle() as running:
        yield running


def is_supported(op):
    """A node with no inputs or attributes may be wrong, but only an unknown op is called that."""
    output = [onnx.ValueInfoProto(name="y")]
    graph = helper.make_graph([helper.make_node(op, [], ["y"])], "g", [], output)
    opset = helper.make_opsetid("", max(schemas()[op]))
    try:
        sj.onnx.load(helper.make_model(graph, opset_imports=[opset]))
    except ValueError as error:
        return "unsupported ops" not in str(error)
    return True


def test_every_supported_op_has_a_case():
    assert set(filter(is_supported, schemas())) == set(CASES)


@pytest.mark.parametrize("op", sorted(CASES))
def test_an_op_gives_what_onnx_runtime_gives(op, oracle):
    with np.errstate(all="ignore"):
        verdicts = list(sweep(op, CASES[op], oracle, MODELS_PER_OP))
    assert len(verdicts) == MODELS_PER_OP, f"too few models were accepted: {oracle.refusal}"
    assert not any(verdicts), "\n".join(filter(None, verdicts))
