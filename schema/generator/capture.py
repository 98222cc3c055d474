"""The declarations that the definitions in capture/ops/ must match: a header for each family."""

from collections import Counter

from ..kinds import Kind
from ..model import Family, Op, Parameter, Results, Schema
from .text import NOTICE, call, line_comment, without_repeats

_HEADER = """\
{about}#pragma once

{includes}
namespace stitchjit::capture {{

{body}
}}  // namespace stitchjit::capture
"""


def headers(schema: Schema) -> dict[str, str]:
    """A type stands in the header of its family, so that a new one recompiles few files."""
    uses = Counter(text for family in schema.families for text in _types(family))
    shared = ["struct Generator;\nstruct Sliding;\nstruct Subscript;\n"]
    shared += [text for text, count in uses.items() if count > 1]
    includes = ["<optional>", "<string>", "<vector>", '"capture/ops/axes.h"']
    files = {"types": _header("What several families of public ops use.", includes, shared)}
    files |= {family.name: _family(family, shared) for family in schema.families}
    return {f"capture/ops/public/{name}.h": text for name, text in files.items()}


def struct(results: Results) -> str:
    types = results.types("Tensor", "std::vector<Tensor>")
    fields = "".join(f"  {cpp_type} {name};\n" for name, cpp_type in types.items())
    return f"{line_comment(results.doc)}struct {results.name} {{\n{fields}}};\n"


def result_type(op: Op) -> str:
    if op.results is None:
        return "Tensor"
    return "std::vector<Tensor>" if op.results.is_bare_list else op.results.name


def _header(about: str, includes: list[str], parts: list[str]) -> str:
    return _HEADER.format(
        about=line_comment(f"{about}\n\n{NOTICE}"),
        includes="".join(f"#include {name}\n" for name in includes),
        body="\n".join(parts),
    )


def _enumeration(kind: Kind) -> str:
    values = ", ".join(f"k{name.title().replace('_', '')}" for name in kind.values)
    return f"{line_comment(kind.doc)}enum class {kind.capture} : uint8_t {{ {values} }};\n"


def _types(family: Family) -> list[str]:
    alone = Schema([family])
    return [*map(_enumeration, alone.enumerations()), *map(struct, alone.records())]


def _family(family: Family, shared: list[str]) -> str:
    ops = [op for op in family.ops if op.generates("definition") and not op.primitive]
    declarations = [text for text in _types(family) if text not in shared]
    declarations += [line_comment(op.doc) + _prototype(op) for op in ops]
    return _header(f"{family.title}. {family.doc}", ['"capture/ops/public/types.h"'], declarations)


def _prototype(op: Op) -> str:
    parameters = without_repeats(_parameter(op, p) for p in op.c_parameters)
    return call(f"{result_type(op)} {op.definition}", parameters, ";")


def _parameter(op: Op, p: Parameter) -> str:
    if p.kind.struct:
        return f"const {p.kind.struct}& {p.kind.struct.lower()}"
    is_moved = p.is_tensor and (op.by_value or op.is_view)
    return f"{'Tensor' if is_moved else p.kind.capture} {p.name}"
