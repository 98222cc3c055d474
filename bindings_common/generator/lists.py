"""The files in the tree that follow from the C headers. ``./dev generate`` writes them."""

import json
import re
from pathlib import Path

from . import headers

ROOT = Path(__file__).parents[2]
_ORIGIN = "Written by ./dev generate, from elementwise.h."


def files() -> dict[Path, str]:
    ops = headers.elementwise_ops()
    script = ROOT / "bindings_c/exports.map"
    return {
        ROOT / "include/stitchjit/elementwise.def": _macro_calls(ops),
        ROOT / "bindings_python/stitchjit/_elementwise.pyi": _stub(ops),
        script: with_symbols(script.read_text(), headers.symbols()),
    }


def _macro_calls(ops: list[headers.Elementwise]) -> str:
    calls = "".join(
        f"SJ_{'BINARY' if op.is_binary else 'UNARY'}_OP({op.name}, {json.dumps(op.summary)})\n"
        for op in ops
    )
    return (
        f"/* {_ORIGIN} Define both macros first. */\n"
        f"{calls}#undef SJ_UNARY_OP\n#undef SJ_BINARY_OP\n"
    )


def _stub(ops: list[headers.Elementwise]) -> str:
    kinds = {False: "UnaryUfunc", True: "BinaryUfunc"}
    names = {op.name: op.is_binary for op in ops} | {"matmul": True}
    return f"# {_ORIGIN}\nfrom ._ufuncs import BinaryUfunc, UnaryUfunc\n\n" + "".join(
        f"{name}: {kinds[is_binary]}\n" for name, is_binary in names.items()
    )


def with_symbols(script: str, symbols: list[str]) -> str:
    """The version script, with the symbols that it lacks in its last node."""
    before, brace, last = script.rpartition("{\n")
    added = [symbol for symbol in symbols if f" {symbol};" not in script]
    lines = "".join(f"    {symbol};\n" for symbol in sorted(re.findall(r"sj_\w+", last) + added))
    rest = re.sub(r" +(global:|sj_\w+;)\n", "", last)
    return before + brace + (lines and "  global:\n" + lines) + rest


if __name__ == "__main__":
    for path, text in files().items():
        if path.read_text() != text:
            path.write_text(text)
