"""The code of docs/pytorch.md, in a process of its own."""

from manual import blocks, run_python


def test_the_pages_code_runs():
    run_python(*blocks("docs/pytorch.md", "python"))
