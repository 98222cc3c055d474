"""Ops.java. Java has no defaults and no unions, so each op is a family of overloads."""

import html
import itertools
from collections.abc import Iterator

from .table import Op, Parameter

_TYPES = {
    "Axes": ["long[]", "long"],
    "Flag": ["boolean"],
    "Integer": ["long"],
    "Integers": ["long[]"],
    "Operand": ["Tensor", "long", "double"],
    "Real": ["double"],
    "Tensors": ["List<Tensor>"],
    "Text": ["String"],
}
_CONSTANTS = {"FLATTENED": "Long.MIN_VALUE", "False": "false", "True": "true"}

_CLASS = """\
// Written by bindings_common/generator.
package dev.stitchjit;

import java.util.List;

/**
 * The ops of a {{@link Tensor}}. Each records its work, and returns a new tensor at once.
 *
 * <p>Names and meanings are the array API standard's, and NumPy's where it is silent. Operands
 * broadcast, a number adopts the dtype of the tensor that it meets, and a negative axis counts from
 * the end.
 */
public abstract sealed class Ops extends Resource permits Tensor {{
{numbers}

  Ops(ThreadState thread, long handle) {{
    super(thread, handle);
  }}
{methods}}}
"""


def source(ops: list[Op]) -> str:
    return _CLASS.format(
        numbers="\n".join(
            f'  private static final int {op.c_name.upper()} = Native.function("{op.c_name}");'
            for op in ops
        ),
        methods="".join(method for op in ops for method in _overloads(op)),
    )


def _overloads(op: Op) -> Iterator[str]:
    declared = op.parameters[op.is_method :]
    required = sum(parameter.default is None for parameter in declared)
    for count in range(required, len(declared) + 1):
        taken = declared[:count]
        for types in itertools.product(*(_TYPES.get(p.kind, [p.kind]) for p in taken)):
            yield _method(op, dict(zip(taken, types, strict=True)))


def _method(op: Op, types: dict[Parameter, str]) -> str:
    names = {parameter: parameter.name for parameter in types}
    sides = [p for p in op.parameters if p.name in ("before", "after")]
    # A caller sees no names, and takes one list of padding to be for both sides.
    pads_both = [side in types for side in sides] == [True, False]
    if pads_both:
        names |= dict.fromkeys(sides, "padding")
    declarations = [f"{java_type} {names[parameter]}" for parameter, java_type in types.items()]
    # Among other integers, a list without braces would be hard to read.
    if sum("long" in t for t in types.values()) == 1 and declarations[-1].startswith("long[]"):
        declarations[-1] = declarations[-1].replace("[]", "...")
    values = {p: names.get(p) or _default(p) for p in op.parameters[op.is_method :]}
    puts = "".join(_put(values.get(parameter, "this")) for parameter in op.request)
    left_out = [
        f"{p.name} is {{@code {v}}}"
        for p, v in values.items()
        if p not in types and p.default not in ("None", "FLATTENED")
    ]
    note = f" Here {', and '.join(left_out)}." if left_out else ""
    note += " The padding goes both before and after." if pads_both else ""
    modifier = "final" if op.is_method else "static"
    return f"""
  /** {html.escape(op.summary, quote=False)}{note} */
  public {modifier} Tensor {op.name}({", ".join(declarations)}) {{
    return Message.to({op.c_name.upper()}){puts}.tensor();
  }}
"""


def _put(value: str) -> str:
    return f".put({value})" if value else ".putNone()"


def _default(parameter: Parameter) -> str:
    """Empty for none."""
    text = parameter.default or ""
    if text == "None":
        return "0" if parameter.kind == "DType" else ""
    return _CONSTANTS.get(text, f"{parameter.kind}.{text}" if text.isupper() else text)
