"""The C++ wrapper's function for each op."""

from ..model import REQUIRED, Group, Op, Parameter, Schema
from . import c
from .capture import result_type, struct
from .text import NOTICE, call, line_comment, literal, without_repeats

_HEADER = """\
// The ops for C++. Include <stitchjit/stitchjit.hpp>.
//
// {notice}
#pragma once

#include <optional>
#include <stitchjit/arguments.hpp>
#include <string>
#include <utility>
#include <vector>

namespace sj {{

{body}
}}  // namespace sj
"""

# Either operand may be a number.
_BINARY = """\
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor {name}(A {a}, B {b}) {{
{body}}}
"""


def header(schema: Schema) -> str:
    parts = [*map(struct, schema.records())]
    for family in schema.families:
        parts.append(line_comment(f"---- {family.title} ----\n\n{family.doc}"))
        parts += [line_comment(op.doc) + _function(op) for op in family.ops]
    return _HEADER.format(notice=NOTICE, body="\n".join(parts))


def _function(op: Op) -> str:
    if [p.is_tensor and not p.is_optional for p in op.parameters] == [True] * 2 and not op.results:
        a, b = (p.name for p in op.parameters)
        operands = [f"sj_{op.name}", f"std::move({a})", f"std::move({b})"]
        body = call("  return detail::apply_binary", operands, ";")
        return _BINARY.format(name=op.name, a=a, b=b, body=body)
    context = _context(op)
    parameters = without_repeats(_parameter(op, p) for p in op.parameters)
    if not context:
        parameters.insert(0, "const Context& context")
    head = call(f"inline {result_type(op)} {op.name}", parameters, " {")
    return f"{head}{_body(op, context)}}}\n"


def _context(op: Op) -> str:
    """The context of the op's first tensor. Empty if it may have none, and so takes a context."""
    for p in op.parameters:
        if p.kind.cpp == "Tensor":
            return f"{p.name}.context()"
        if p.kind.cpp == "const std::vector<Tensor>&":
            return f"detail::context_of({p.name})"
    return ""


def _is_borrowed(op: Op, p: Parameter) -> bool:
    """Whether it is a tensor for ``Context::call``, which takes none by move."""
    return p.kind.cpp == "Tensor" and op.c_parameters[0].kind.cpp != "Tensor" and not op.results


def _parameter(op: Op, p: Parameter) -> str:
    if _is_borrowed(op, p):
        return f"const Tensor& {p.name}"
    if p.kind.struct:
        return f"const {p.kind.struct}& {p.kind.struct.lower()} = {{}}"
    if p.default is REQUIRED:
        return f"{p.kind.cpp} {p.name}"
    default = literal(p, p.kind.cpp_none, f"{p.kind.prefix}{str(p.default).upper()}")
    return f"{p.kind.cpp} {p.name} = {default}"


def _body(op: Op, context: str) -> str:
    values = [f"sj_{op.name}", *(value for group in op.groups for value in _values(op, group))]
    is_applied = op.c_parameters[0].kind.cpp == "Tensor" and not op.results
    start = f"  const Context context = {context};\n" if context else ""
    if is_applied:
        needs_context = any(p.kind.cpp == "Operand" for p in op.parameters)
        return start * needs_context + call("  return detail::apply", values, ";")
    if op.results is None:
        return start + call("  return context.call", values, ";")

    singles, length = op.results.singles, op.results.list_length
    counts = [str(len(singles))] if singles else []
    if length:
        listed = f"{length.parameter}.shape()" if length.unit == "axis" else length.parameter
        start += f"  const int64_t {c.list_length(op)} = std::ssize({listed});\n"
        counts.insert(0, c.list_length(op))
    start += f"  std::vector<sj_tensor*> places({' + '.join(counts)});\n"
    values = ["context", "places", *values, *c.place_arguments(op, "places.data()")]
    if op.results.is_bare_list:
        return start + call("  return detail::collect", values, ";")
    fields = [f"{{all.begin(), all.end() - {len(singles)}}}"] if length else []
    fields += [f"all[all.size() - {len(singles) - i}]" for i in range(len(singles))]
    start += call("  const std::vector<Tensor> all = detail::collect", values, ";")
    return f"{start}  return {{{', '.join(fields)}}};\n"


def _values(op: Op, group: Group) -> list[str]:
    """The C arguments of a group."""
    first, *others = group.parameters
    values = [
        p.name if _is_borrowed(op, p) else p.kind.from_cpp.format(name=_access(p))
        for p in group.parameters
    ]
    if others:
        lists = (
            f'{{"{p.name}", {_access(p)}{", true" * p.is_optional}}}' for p in group.parameters
        )
        return [*values, f'detail::common_count("{op.name}", {{{", ".join(lists)}}})']
    if first.kind.cpp == "Axes":
        return [*values, f"{_access(first)}.count()"]
    return [*values, f"std::ssize({_access(first)})"] if group.count else values


def _access(p: Parameter) -> str:
    return f"{p.kind.struct.lower()}.{p.name}" if p.kind.struct else p.name
