"""What the manual tells its reader to run."""

import json
import re
import subprocess
import sys

import pytest
from manual import FENCE, ROOT, blocks, run_python

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
PLAIN_PYTHON = {
    "README.md": "",
    "docs/devices.md": "",
    "docs/export.md": "kernels, in use",
    "docs/fft.md": "",
    "docs/linalg.md": "",
    "docs/numpy.md": "",
    "docs/programs.md": "",
    "docs/python.md": "launch kernel",
    "docs/random.md": "[1.0, 100.0]\n1.0",
    "docs/sparse.md": "",
}
# Each of these runs all of a page's blocks in a language, or fails if their number changes.
TESTS = {
    **{(page, "python"): "bindings_python/test_docs.py" for page in PLAIN_PYTHON},
    ("docs/custom-ops.md", "cpp"): "custom/test_custom_docs.py",
    ("docs/custom-ops.md", "python"): "custom/test_custom_docs.py",
    ("docs/distributed.md", "python"): "mpi/test_distributed_docs.py",
    ("docs/java.md", "java"): "examples/hosts.sh",
    ("docs/node.md", "js"): "examples/hosts.sh",
    ("docs/pytorch.md", "python"): "torch/test_torch_docs.py",
    ("docs/tensorflow.md", "python"): "tensorflow/test_tensorflow_docs.py",
}


@pytest.mark.parametrize("page", PLAIN_PYTHON)
def test_the_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert PLAIN_PYTHON[page] in run_python(*blocks(page, "python"))


@pytest.mark.parametrize("page", PAGES)
def test_every_block_has_a_test(page):
    languages = {language for language, _ in FENCE.findall((ROOT / page).read_text())}
    # Most shell blocks install something.
    for language in languages - {"sh", "text"}:
        assert (page, language) in TESTS, f"no test runs the blocks marked {language!r}"


def test_each_of_those_tests_reads_its_page():
    for (page, language), test in TESTS.items():
        assert blocks(page, language) and page in (ROOT / "tests" / test).read_text()


def prose(path):
    return FENCE.sub("", path.read_text())


@pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md"])
def test_links_lead_somewhere(page):
    path = ROOT / page
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path)):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_comparison_runs_and_checks_its_results(tmp_path):
    options = ["one_row", "--peers=numpy|^ort$", "--seed=1", "--seconds=0", f"--output={tmp_path}"]
    subprocess.run([sys.executable, "-m", "bench.comparison", *options], check=True)
    (row,) = json.loads((tmp_path / "times.json").read_text())
    assert [list(times) for times in row["times"].values()] == [["cold", "pooled"]] * 3
    assert "one_row" in (tmp_path / "ratios.svg").read_text()


def test_the_comparisons_summary_outlives_a_peer_that_failed(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from bench.comparison import report

    ours, off, untuned = report.OURS, report.UNSPECIALISED, report.UNTUNED
    times = {ours: {"pooled": 1.0}, off: {}, untuned: {"pooled": 2.0}, "numpy": {"pooled": 3.0}}
    rows = [report.Row("a", "g", 0, times), report.Row("b", "g", 0, {**times, untuned: {}})]
    gains = [line.split() for line in report.summary(rows)[-2:]]
    assert gains == [["a", "nan", "2.00"], ["b", "nan", "nan"]]
