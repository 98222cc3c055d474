"""Importing the package loads only what a NumPy program needs. The rest loads on first use."""

import pytest
from support import run_python

OURS = (
    "_deferred _forwarding _runtime.programs _tracing custom distributed image nn onnx optim random"
)
OTHERS = "dataclasses json numpy.random numpy.typing pathlib shutil subprocess threading torch"


def test_slow_modules_are_not_loaded():
    loaded = run_python("""
        import sys, numpy
        before = set(sys.modules)
        import stitchjit as sj
        x = sj.linspace(0, 1, 10) + 1
        x[1:] = sj.sqrt(x[:-1])
        assert numpy.asarray(x).shape == (10,)
        print(*set(sys.modules) - before)
    """).split()
    assert "stitchjit._core" in loaded
    assert not {*OTHERS.split(), *(f"stitchjit.{name}" for name in OURS.split())} & set(loaded)


@pytest.mark.parametrize(
    "check",
    [
        "assert sj.nn.Linear.__module__ == 'stitchjit.nn' and sj.finfo.__module__ == 'stitchjit'",
        "assert {'nn', 'trace_program', 'iinfo'} <= set(dir(sj))",
        "from stitchjit import *; assert optim.SGD and Program and zeros",
        "import pickle; assert pickle.loads(b'cstitchjit\\nFloatInfo\\n.') is sj.FloatInfo",
        "from stitchjit.onnx._loading import Program; assert Program.__module__ == 'stitchjit'",
    ],
)
def test_deferred_names_are_there_on_first_use(check):
    assert run_python(f"import stitchjit as sj\n{check}\nprint('found')").strip() == "found"
