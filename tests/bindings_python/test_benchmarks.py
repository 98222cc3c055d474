"""The benchmarks beside NumPy run, and notice a wrong result."""

import numpy as np
import pytest
from bench.calls.cases import CALLS
from bench.calls.measure import Contest
from bench.programs import __main__ as programs
from bench.programs import measure
from bench.random.__main__ import ARRAYS, SINGLE
from bench.ratios import difference
from bench.sparse import __main__ as sparse

import stitchjit as sj


def test_every_call_gives_numpys_result():
    contest = Contest(100)
    np.random.seed(0)
    sj.random.seed(0)
    calls = [*CALLS, *SINGLE, *ARRAYS]
    assert {call.name: fault for call in calls if (fault := contest.check(call))} == {}


@pytest.mark.parametrize(
    "found, fault",
    [
        ([1.0, np.nan], None),
        ([1.0 + 1e-9, np.nan], "differs in 1 of 2 elements"),
        ([1.0, 2.0], "differs in 1 of 2 elements"),
        ([1, 2], "is int64[2], not float64[2]"),
    ],
)
def test_differences(found, fault):
    assert difference(found, [1.0, np.nan]) == fault


def test_programs_are_timed_and_checked(tmp_path, monkeypatch, capsys):
    (tmp_path / "small").mkdir()
    for name, result in {"right": "np.arange(4) * 2", "wrong": "len(np.__name__)"}.items():
        source = f"import numpy as np\ndef run(): return ({result},)"
        (tmp_path / f"small/{name}.py").write_text(source)
    monkeypatch.setattr(measure, "FOLDER", tmp_path)
    assert programs.main(["small", "--runs=1"]) == 1
    right, wrong = [x for x in capsys.readouterr().out.splitlines() if x.startswith("small")]
    assert [float(x) >= 0 for x in right.split()[2:]] == [True] * 6
    assert wrong.endswith("FAILED: stitchjit's result 0 differs in 1 of 1 elements")


def test_every_stencil_has_a_rewrite_for_jax():
    stencils = [program for program in measure.all_programs() if program.kind == "stencils"]
    assert stencils and all("jax" in program.rewriters for program in stencils)


def test_the_sparse_benchmark_times_and_checks_its_cases(capsys):
    assert sparse.main(["100 elements histogram", "--rounds=1", "--seconds=0"]) == 0
    assert sparse.main(["Small CSR grid of 10", "--rounds=1", "--seconds=0"]) == 0
    assert capsys.readouterr().out.count("grid of 10 by 10") == 3
