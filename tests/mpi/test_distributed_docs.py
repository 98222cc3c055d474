"""The code of docs/distributed.md."""

from pathlib import Path

import pytest
from jobs import SETTINGS
from manual import blocks, run_python, run_shell

PROGRAM, ON_THREADS = blocks("docs/distributed.md", "python")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_trains_under_mpirun():
    on_this_machine, _on_several = blocks("docs/distributed.md", "sh")
    Path("train.py").write_text(PROGRAM + "main()")
    printed = run_shell(on_this_machine, **SETTINGS, OMPI_MCA_rmaps_base_oversubscribe="1")
    assert printed.count("\n") == 1


def test_it_trains_on_threads():
    assert run_python(PROGRAM, ON_THREADS, **SETTINGS).count("\n") == 1
