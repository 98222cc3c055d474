"""Fusion as a Python user sees it: counters, explanations and the timeline."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from support import counting, run_python

import stitchjit as sj


def softmax(x):
    weights = sj.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.fused
def test_numpy_style_code_is_one_kernel_at_any_shape():
    sj.sync(softmax(sj.asarray(np.ones((3, 5))) * 0.5))
    with counting() as rise:
        for n in range(2, 40):
            total = softmax(sj.asarray(np.ones((n, 2 * n + 1))) * n).numpy().sum()
            assert total == pytest.approx(n)
    assert (rise["kernels_launched"], rise["kernels_compiled"], rise["plan_hits"]) == (38, 0, 38)


def test_eval_and_sync_find_arrays_anywhere():
    x, y = sj.arange(9000) * 2, sj.arange(9000) * 3
    assert not x.is_ready
    sj.sync({"a": [x, 1, None]})
    assert x.is_ready and not y.is_ready
    sj.sync()
    assert y.is_ready


@pytest.mark.fused
def test_an_explanation_is_text_and_a_picture(tmp_path):
    x = sj.asarray(np.ones((4, 4)))
    y = softmax(sj.tanh(x @ x + 0.25).T)
    explanation = sj.explain(y)
    assert not y.is_ready
    assert explanation.count("launch kernel") == 2 and "not fused:" in explanation

    shown, _ = DisplayFormatter().format(explanation)
    picture = ElementTree.fromstring(shown["image/svg+xml"])
    assert sum(group.get("class") == "cluster" for group in picture.iter()) == 2
    first, second = explanation.dot.split("subgraph")[1:]
    assert "matmul" in first and "tanh" in first and '"0.25"' in first and "exp" in second

    explanation.save(tmp_path / "plan.png")
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")


def test_without_graphviz_a_notebook_shows_the_text(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    explanation = sj.explain(sj.arange(3) + 1)
    assert DisplayFormatter().format(explanation)[0].keys() == {"text/plain"}
    with pytest.raises(RuntimeError, match="install graphviz"):
        explanation.save(tmp_path / "plan.svg")


@pytest.mark.fused
def test_the_timeline_has_the_launches_of_its_block(tmp_path):
    with sj.profile(tmp_path / "trace.json"):
        for _ in range(3):
            sj.eval(sj.sin(sj.arange(1e5)))
    sj.sync(sj.cos(sj.arange(10.0)))
    events = json.loads((tmp_path / "trace.json").read_text())
    assert sum(event["name"].startswith("kernel") for event in events) == 3
    with pytest.raises(FileNotFoundError), sj.profile(tmp_path / "no" / "trace.json"):
        pass


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"OMPI_COMM_WORLD_RANK": "0"}, "trace.json"),
        ({"OMPI_COMM_WORLD_RANK": "1"}, "trace.1.json"),
        ({"PMIX_RANK": "2"}, "trace.2.json"),
        ({"PMI_RANK": "3"}, "trace.3.json"),
        ({"TORCHELASTIC_RUN_ID": "job", "RANK": "4"}, "trace.4.json"),
        ({"RANK": "4"}, "trace.json"),
    ],
)
def test_each_rank_names_its_timeline_as_the_variable_does(variables, name, tmp_path, monkeypatch):
    for variable, value in {**variables, "STITCHJIT_PROFILE": f"{tmp_path}/all-trace.json"}.items():
        monkeypatch.setenv(variable, value)
    source = "import sys, stitchjit as sj\nwith sj.profile(sys.argv[1]): pass"
    run_python(source, tmp_path / "trace.json")
    assert {path.name for path in tmp_path.iterdir()} == {name, f"all-{name}"}


def test_settings():
    printed = run_python("""
        import os, stitchjit as sj
        def attempt(work):
            try:
                work()
            except Exception as error:
                print(type(error).__name__, error)
        os.environ["STITCHJIT_NUM_THREADS"] = "many"
        attempt(lambda: sj.ones(1))
        sj.configure(num_threads=3, memory_limit=2**20)
        attempt(lambda: sj.sync(sj.arange(10**6)))
        attempt(lambda: sj.configure(num_threads=1))
        print(sj.arange(10**6).sum())
    """).splitlines()
    assert [line.split()[0] for line in printed] == [
        "ValueError",
        "MemoryError",
        "RuntimeError",
        "499999500000",
    ]
    assert "STITCHJIT_NUM_THREADS" in printed[0]
