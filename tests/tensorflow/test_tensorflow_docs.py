"""The code of docs/tensorflow.md, in a process of its own."""

from manual import blocks, run_python


def test_the_pages_code_runs():
    run_python(*blocks("docs/tensorflow.md", "python"))
