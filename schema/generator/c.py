"""The C interface: its headers, its list of symbols, and the shims that define its functions."""

import json
from collections.abc import Mapping

from ..constants import COUNTERS, DTYPES, ERRORS, SETTINGS
from ..kinds import Kind
from ..model import Family, Group, Op, Schema
from .text import NOTICE, block_comment, call, without_repeats

_ABOUT_OPS = """\
Ops. Names and meanings are the array API standard's, and NumPy's where it is silent.

Each op records its work and returns a new tensor at once, whose dtype and shape are known. A
negative axis counts from the end.

An op with several results puts each where its pointer says, and a pointer to a single result
may be null. The results belong to the scope. On failure they are null."""

# The header that each header includes. The others include ops.h, which has the enumerations.
_INCLUDES = {
    "constants.h": "stdint.h",
    "elementwise.h": "stitchjit/core.h",
    "ops.h": "stitchjit/elementwise.h",
}

_HEADER = """\
{about}#ifndef {guard}
#define {guard}

#include <{include}>

#ifdef __cplusplus
extern "C" {{
#endif

{body}
#ifdef __cplusplus
}}
#endif

#endif /* {guard} */
"""

_SHIMS = """\
// {notice}
#include "bindings_c/boundary.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/nn/windows.h"
{includes}
using namespace stitchjit;
using namespace stitchjit::bindings_c;
"""


def arguments(op: Op) -> dict[str, str]:
    """The C type of each parameter by its name, without the scope and the result pointers."""
    found: dict[str, str] = {}
    for group in op.groups:
        found |= {p.name: p.kind.c for p in group.parameters}
        found |= {group.count: "int64_t"} if group.count else {}
    return found


def places(op: Op) -> dict[str, str]:
    """The C type of each result pointer. A list of one result per axis is followed by `rank`."""
    if op.results is None:
        return {}
    first, *others = op.results.fields
    length = {"rank": "int64_t"} if list_length(op) == "rank" else {}
    return {first: "sj_tensor**"} | length | dict.fromkeys(others, "sj_tensor**")


def place_arguments(op: Op, first: str) -> list[str]:
    """The arguments for `places(op)` that store the results in one array, starting at `first`."""
    assert op.results
    offsets = [first, list_length(op)] if list_length(op) else [first]
    singles = [" + ".join(offsets + [str(i)] * (i > 0)) for i in range(len(op.results.singles))]
    return [first] * bool(list_length(op)) + ["rank"] * (list_length(op) == "rank") + singles


def list_length(op: Op) -> str:
    """The C parameter that holds the length of the op's list of results, if it has such a list."""
    if not op.results or not (length := op.results.list_length):
        return ""
    if length.unit == "axis":
        return "rank"
    return next(x.count for x in op.groups if length.parameter in [p.name for p in x.parameters])


def declarations(types: dict[str, str]) -> list[str]:
    return [f"{c_type} {name}" for name, c_type in types.items()]


def _prototype(op: Op, before: str, after: str) -> str:
    result = "sj_error*" if op.results else "sj_tensor*"
    parameters = declarations({"s": "sj_scope*"} | arguments(op) | places(op))
    return call(f"{before}{result} sj_{op.name}", parameters, after)


def headers(schema: Schema) -> dict[str, str]:
    files = {
        "constants.h": _header("constants.h", "Errors, dtypes, settings, counters.", _constants()),
        "elementwise.def": _ufunc_macros(schema),
    }
    for name in without_repeats(x.header for x in schema.families if x.header):
        families = [family for family in schema.families if family.header == name]
        about = _ABOUT_OPS if name == "ops.h" else " ".join(f"{x.title}." for x in families)
        enumerations = map(_enumeration, schema.enumerations() if name == "ops.h" else [])
        files[name] = _header(name, about, [*enumerations, *map(_section, families)])
    return {f"include/stitchjit/{name}": text for name, text in files.items()}


def _header(name: str, about: str, parts: list[str]) -> str:
    return _HEADER.format(
        about=block_comment(f"{about}\n\n{NOTICE}"),
        guard=f"STITCHJIT_{name.upper().replace('.', '_')}_",
        include=_INCLUDES.get(name, "stitchjit/ops.h"),
        body="\n".join(parts),
    )


def _constants() -> list[str]:
    errors = {f"error_{name}": doc for name, (_, doc) in ERRORS.items()}
    dtypes = {name: doc for name, (_, doc) in DTYPES.items()}
    settings = {f"{c_type} {name};": doc for name, (c_type, _, doc) in SETTINGS.items()}
    return [
        _enum("SJ_", {"ok": "No error."} | errors),
        "typedef int32_t sj_dtype;\n"
        + _enum("SJ_", {"no_dtype": "Where a dtype is optional: the op's default."} | dtypes),
        _struct("sj_context_options", settings),
        _struct("sj_stats", {f"int64_t {name};": doc for name, doc in COUNTERS.items()}),
    ]


def _struct(name: str, docs: dict[str, str]) -> str:
    return f"typedef struct {name} {{\n  int64_t struct_size;\n{_commented(docs)}}} {name};\n"


def _enumeration(kind: Kind) -> str:
    return block_comment(kind.doc) + _enum(kind.prefix, kind.values)


def _enum(prefix: str, docs: Mapping[str, str]) -> str:
    items = {
        f"{prefix}{name.upper()} = {number}{',' * (number < len(docs) - 1)}": doc
        for number, (name, doc) in enumerate(docs.items())
    }
    return f"enum {{\n{_commented(items)}}};\n"


def _commented(docs: dict[str, str]) -> str:
    """A line for each member, with the comments in a column."""
    width = max(map(len, docs))
    return "".join(f"  {member:{width}} /* {doc} */\n" for member, doc in docs.items())


def _section(family: Family) -> str:
    ops = [block_comment(_doc(op)) + _prototype(op, "SJ_API ", ";") for op in family.ops]
    return "\n".join([block_comment(f"---- {family.title} ----\n\n{family.doc}"), *ops])


def _doc(op: Op) -> str:
    """The op's documentation, and then the notes that only a caller in C needs."""
    optional = [p for p in op.c_parameters if p.is_optional]
    notes = [
        f"To leave out {_either([p.name for p in optional if p.kind.c_none == none])}, pass {none}."
        for none in without_repeats(p.kind.c_none for p in optional)
    ]
    notes += [f"`{p.name}` is an {p.kind.prefix} constant." for p in op.parameters if p.kind.values]
    if op.results and (length := op.results.list_length):
        listed = op.results.fields[0]
        notes += [
            f"`{listed}` has exactly one place for each {length.unit} of `{length.parameter}`."
        ]
    return " ".join([op.doc, *notes])


def _either(names: list[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} or {last}" if others else last


def _ufunc_macros(schema: Schema) -> str:
    macros = {1: "SJ_UNARY_OP", 2: "SJ_BINARY_OP"}
    calls = "".join(
        f"{macros[len(op.parameters)]}({op.name}, {json.dumps(op.doc)})\n"
        for op in schema.ops()
        if op.is_ufunc and op.elementwise
    )
    about = block_comment(f"The ops of elementwise.h. Define both macros first. {NOTICE}")
    return f"{about}{calls}#undef SJ_UNARY_OP\n#undef SJ_BINARY_OP\n"


def with_symbols(script: str, names: list[str]) -> str:
    """The linker's version script, with some more symbols in its last node."""
    released, brace, last = script.rpartition("{\n")
    body, end, rest = last.partition("}")
    symbols = {*body.split(), *(f"{name};" for name in names)} - {"global:"}
    lines = "".join(f"    {symbol}\n" for symbol in sorted(symbols))
    return released + brace + (lines and f"  global:\n{lines}") + end + rest


def shims(schema: Schema) -> str:
    includes = "".join(f'#include "capture/ops/public/{x.name}.h"\n' for x in schema.families)
    start = _SHIMS.format(notice=NOTICE, includes=includes)
    return "\n".join([start, *map(_shim, schema.ops("shim"))])


def _shim(op: Op) -> str:
    values = [value for group in op.groups for value in _converted(op, group)]
    result = f"capture::{op.definition}({', '.join(values)})"
    if op.primitive:
        operands = ", ".join(p.name for p in op.parameters)
        body = f"return RunPrimitive(__func__, s, ir::Op::{op.primitive}, {operands})"
    elif op.results:
        fields = ", ".join(f"all.{name}" for name in op.results.fields)
        listed = f"{op.results.fields[0]}, {list_length(op)}, " if list_length(op) else ""
        body = (
            f"return RunOpInto(__func__, s, {listed}{{{', '.join(op.results.singles)}}}, "
            f"[&](const Arguments& in) {{\n    auto all = {result};\n"
            f"    return {'all' if op.results.is_bare_list else f'Joined({fields})'};\n  }})"
        )
    else:
        runner = "VIEW_OP" if op.is_view else "ELEMENTWISE_OP" if op.elementwise else "OP"
        body = f"STITCHJIT_{runner}({op.parameters[0].name + ', ' if op.is_view else ''}{result})"
    return f"{_prototype(op, '', ' {')}  {body};\n}}\n"


def _converted(op: Op, group: Group) -> list[str]:
    """The arguments of the definition that stand for a group of C parameters."""
    values, fields = [], []
    length = op.results and op.results.list_length
    for p in group.parameters:
        value = p.kind.from_c.format(name=p.name, count=group.count)
        if p.kind.struct:
            fields.append(f"ToShape({value})")
        elif op.is_view and p is op.parameters[0]:
            values.append(f"std::move({p.name})")
        elif length and (length.unit, length.parameter) == ("axis", p.name):
            values.append(f"WithRoomForAxes({value}, rank)")
        else:
            values.append(value)
    return [*values, f"{{{', '.join(fields)}}}"] if fields else values
