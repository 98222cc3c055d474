"""Reads the functions of the C interface."""

import re
from dataclasses import dataclass
from pathlib import Path

INCLUDE = Path(__file__).parents[2] / "include" / "stitchjit"

_FUNCTION = re.compile(r"SJ_API sj_(?:tensor|error)\* sj_(\w+)\(sj_scope\* \w+, ([^)]*)\)")
_LISTS = {"const int64_t*", "sj_tensor* const*", "const sj_subscript*"}


@dataclass(frozen=True)
class Elementwise:
    name: str
    is_binary: bool
    summary: str


def elementwise_ops() -> list[Elementwise]:
    text = (INCLUDE / "elementwise.h").read_text()
    ops = []
    for summary, name, parameters in re.findall(r"(?:/\* (.*) \*/\n)?" + _FUNCTION.pattern, text):
        if not summary:
            raise ValueError(
                f"sj_{name} needs a comment of one line, which documents it everywhere"
            )
        ops.append(Elementwise(name, "," in parameters, summary))
    return ops


def symbols() -> list[str]:
    text = "".join(header.read_text() for header in INCLUDE.glob("*.h"))
    return re.findall(r"^SJ_API [^(]*?(sj_\w+)\(", text, re.MULTILINE)


def recording_functions() -> dict[str, dict[str, str]]:
    """For each that records an op, the C types of the parameters that a request gives, by name."""
    found = {}
    for header in sorted(INCLUDE.glob("*.h")):
        for name, text in _FUNCTION.findall(" ".join(header.read_text().split())):
            if not name.startswith("scope_"):
                found[name] = _without_counts([p.rpartition(" ")[::2] for p in text.split(", ")])
    return found


def _without_counts(parameters: list[tuple[str, str]]) -> dict[str, str]:
    before = ["", *(c_type for c_type, _ in parameters)]
    return {
        name: c_type
        for (c_type, name), previous in zip(parameters, before, strict=False)
        if not (previous in _LISTS and c_type == "int64_t")
    }
