"""Diagnostics: counters, explanations of plans, and a timeline."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import _core
from .evaluation import array_leaves

__all__ = ["Explanation", "explain", "profile", "stats"]


def stats() -> dict[str, int]:
    """Counters since the process began, and the bytes in use now and at the peak.

    Work that is still running is not counted yet: call :func:`sync` first.
    """
    return _core.stats()


class Explanation(str):
    """The text of a plan. A notebook shows it as a picture, if Graphviz is installed."""

    dot: str
    """The picture in Graphviz's language: the graph, with each kernel's ops in a box."""

    def __repr__(self) -> str:
        return str(self)

    def _render(self, file_type: str) -> bytes:
        if file_type in ("dot", "gv"):
            return self.dot.encode()
        program = shutil.which("dot")
        if program is None:
            raise RuntimeError("drawing a plan needs Graphviz's dot program: install graphviz")
        return subprocess.run(
            [program, f"-T{file_type}"], input=self.dot.encode(), capture_output=True, check=True
        ).stdout

    def _repr_svg_(self) -> str | None:
        return self._render("svg").decode() if shutil.which("dot") else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture to a ``.svg``, ``.png``, ``.pdf`` or ``.dot`` file."""
        file_type = Path(path).suffix.removeprefix(".").lower()
        if file_type not in ("svg", "png", "pdf", "dot", "gv"):
            raise ValueError(f"save: {os.fspath(path)!r} must end in .svg, .png, .pdf or .dot")
        Path(path).write_bytes(self._render(file_type))


def explain(*xs: Any) -> Explanation:
    """What computing these arrays would do, without doing it.

    The text lists the kernels, their loop nests, why each fusion stopped, and why the last plan
    had to be built.
    """
    arrays = list(array_leaves(xs))
    explanation = Explanation(_core.explain(arrays))
    explanation.dot = _core.explain_dot(arrays)
    return explanation


@contextlib.contextmanager
def profile(path: str | os.PathLike[str]) -> Iterator[None]:
    """Write a timeline of the plans, compiles and kernels in a ``with`` block, for Perfetto.

    Under ``mpirun`` or ``torchrun``, rank 1 adds ``.1`` before the extension, and so on.
    """
    _core.wait_for_all()
    _core.set_profile(os.fsencode(path))
    try:
        yield
        _core.wait_for_all()
    finally:
        _core.set_profile(b"")
