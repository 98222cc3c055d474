"""Writes the bindings of the ops, with a module for each target."""

from pathlib import Path

from ..model import Schema
from . import c, capture, cpp, java, node, python, reference, tables

ROOT = Path(__file__).parents[2]


def committed_files(schema: Schema) -> dict[str, str]:
    """The files that users or mypy read, by their paths in the repository."""
    script = "bindings_c/exports.map"
    pinned = (ROOT / "tests/interfaces/c.txt").read_text()
    unpinned = [f"sj_{op.name}" for op in schema.ops() if f"\nsj_{op.name}@" not in pinned]
    return {
        **c.headers(schema),
        script: c.with_symbols((ROOT / script).read_text(), unpinned),
        "include/stitchjit/ops.hpp": cpp.header(schema),
        **python.modules(schema),
        "docs/ops.md": reference.page(schema),
    }


def build_files(schema: Schema) -> dict[str, str]:
    """The files that only compilers read, by their paths in the build's folder `generated`."""
    return {
        **capture.headers(schema),
        "bindings_c/shims.cc": c.shims(schema),
        **tables.files(schema),
        **java.classes(schema),
        **node.modules(schema),
    }
