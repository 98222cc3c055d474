"""The lists that C++ sources include. Each source's templates read the C signatures."""

from collections.abc import Iterable

from ..constants import COUNTERS
from ..model import Group, Op, Schema
from . import c
from .text import NOTICE, call

_ADAPTERS = """\
// The ops with several results, in one form for the tables that call them. Each function asks
// `room.Places(count)` for a row of places, and has its op put the results there in order.
#pragma once

#include <stitchjit/stitchjit.h>

#include <algorithm>

namespace stitchjit::adapters {{

{body}
}}  // namespace stitchjit::adapters
"""


def files(schema: Schema) -> dict[str, str]:
    adapters = "\n".join(_adapter(op) for op in schema.ops() if op.results)
    texts: dict[str, Iterable[str]] = {
        "adapters.h": _ADAPTERS.format(body=adapters),
        "programs.inc": (_program_row(op) for op in schema.ops() if op.in_programs),
        "requests.inc": map(_request_row, schema.ops()),
        "python.inc": (_python_row(op) for op in schema.ops("native") if not op.is_ufunc),
        "counters.inc": (f"STITCHJIT_COUNTER({name})\n" for name in COUNTERS),
        "random_calls.inc": map(_random_call, schema.ops()),
    }
    return {f"schema/{name}": f"// {NOTICE}\n{''.join(rows)}" for name, rows in texts.items()}


def _function(op: Op, room: str) -> str:
    return f"adapters::{op.name}<{room}>" if op.results else f"sj_{op.name}"


def _adapter(op: Op) -> str:
    assert op.results
    given = c.arguments(op)
    body, count = "", str(len(op.results.singles))
    if length := op.results.list_length:
        count = f"std::max<int64_t>({c.list_length(op)}, 0) + {count}"
        if length.unit == "axis":
            rank = f"sj_tensor_shape({length.parameter}, nullptr, 0)"
            body = f"  const int64_t rank = std::max<int64_t>({rank}, 0);\n"
    return (
        "template <typename Room>\n"
        + call(f"sj_error* {op.name}", ["sj_scope* s", "Room& room", *c.declarations(given)], " {")
        + f"{body}  sj_tensor** const places = room.Places({count});\n"
        + call(f"  return sj_{op.name}", ["s", *given, *c.place_arguments(op, "places")], ";\n}")
    )


def _program_row(op: Op) -> str:
    """For bindings_c/public_ops.cc. A program supplies its own device and generator."""
    arguments = sum(p.kind.c not in ("sj_device*", "sj_generator*") for p in op.parameters)
    count = len(op.results.fields) if op.results else 1
    results = "call.results.size()" if c.list_length(op) else count
    bind = f"Bind(call, {_function(op, 'Invocation')}, {arguments}, {results})"
    return f'{{"{op.name}", [](const Call& call) {{ return {bind}; }}}},\n'


def _request_row(op: Op) -> str:
    """For bindings_common/functions.cc."""
    names = " ".join(p.name for p in op.c_parameters)
    return f'{{"{op.name}", "{names}", Bound<{_function(op, "Call")}>}},\n'


def _python_row(op: Op) -> str:
    """For bindings_python/native/ops.cc."""
    kinds = [_native(group) for group in op.groups]
    if op.is_view and kinds[0] == "Operand":
        kinds[0] = "Viewed"
    options = f"{_function(op, 'Results')}, Result::{op.layout.value}, {', '.join(kinds)}"
    return f'DefineOp<{options}>(module, "{op.name}");\n'


def _native(group: Group) -> str:
    kinds = [p.kind.native for p in group.parameters]
    return f"IntegerLists<{', '.join(kinds)}>" if len(kinds) > 1 else kinds[0]


def _random_call(op: Op) -> str:
    """For tests/faults/every_op.cc. The op's first tensor is `x`."""
    first = next((p for p in op.parameters if p.is_tensor and p.kind.cpp == "Tensor"), None)
    draws = []
    for group in op.groups:
        *others, last = ("x" if p is first else p.kind.draw.format() for p in group.parameters)
        draws += [*(f"Uncounted{{{draw}}}" for draw in others), last]
    return f'CALL("{op.name}", {_function(op, "OpArguments")}, {", ".join(draws)}),\n'
