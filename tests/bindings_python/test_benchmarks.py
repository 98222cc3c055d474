"""The benchmarks beside NumPy run, and notice a wrong result."""

import numpy as np
import pytest
from bench import contests, fft, linalg, sparse
from bench.calls.cases import CALLS
from bench.calls.measure import Contest
from bench.programs import __main__ as programs
from bench.programs import measure
from bench.random import ARRAYS, SINGLE
from bench.ratios import difference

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


@pytest.mark.parametrize(
    "group, pattern, rows",
    [
        (sparse, "100 elements histogram|Small CSR grid of 10 ", 6),
        (linalg, "one small matrix .* 4x4", 7),
        (fft, "^small", 7),
    ],
)
def test_contests_time_and_check_their_cases(group, pattern, rows, capsys):
    assert contests.main("test", group.cases(), [pattern, "--rounds=1", "--seconds=0"]) == 0
    _heading, *lines = capsys.readouterr().out.partition("\n\n")[0].splitlines()
    assert [float(line.split()[-1]) >= 0 for line in lines] == [True] * rows


def test_a_contest_fails_at_a_wrong_result(capsys):
    case = contests.Case("group", "name", lambda rng: [lambda: sj.ones(2), lambda: np.zeros(2)])
    assert contests.main("test", [case], []) == 1
    assert "WRONG: our result differs in 2 of 2 elements" in capsys.readouterr().out
