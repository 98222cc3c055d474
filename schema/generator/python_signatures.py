"""The Python signature of an op, which may follow NumPy's in place of the op's own.

An op's option `python` lists the parameters, as in "x, /, axes as axis, out, *, where". Each has
the type and the default of the op's parameter, or else of the entry in _OPTIONS. The forms are:

    axes as axis    The op's parameter, or an option, under another name.
    asarray(x)      The argument goes through a function of stitchjit/_ops/arguments.py.
    axis | None     None flattens the operand.
    axis=None       Another default. A None that the op cannot take goes to the slow path.
"""

import itertools
import re
from dataclasses import dataclass
from typing import NamedTuple

from ..model import REQUIRED, Op, Parameter


class _Option(NamedTuple):
    """An argument of NumPy's that no op takes. Any value but the default goes to the slow path."""

    type: str
    default: str
    doc: str  # Empty if the option is accepted and ignored.


_OPTIONS = {
    "casting": _Option("Casting", "'same_kind'", "`casting` says which casts are allowed."),
    "copy": _Option("bool | None", "None", "`copy` demands a copy if true, and a view if false."),
    "ddof": _Option("float", "0", "`ddof` is NumPy's name for `correction`."),
    "dtype": _Option("DTypeLike | None", "None", "`dtype` is the dtype to compute in."),
    "fields": _Option("None", "None", "`order` is for the records that only NumPy has."),
    "initial": _Option("ArrayLike | None", "None", "`initial` counts as one more element."),
    "kind": _Option("str | None", "None", ""),
    "mean": _Option("ArrayLike | None", "None", "`mean` is the mean, if that is already known."),
    "mode": _Option("IndexMode", "'raise'", "`mode` may wrap or clip an index out of range."),
    "order": _Option("Order", "'C'", "`order` is the order in which elements are read and placed."),
    "out": _Option("Output", "None", "The result is written into `out`, if that is given."),
    "stable": _Option("bool", "True", ""),
    "where": _Option("ArrayLike", "True", "Only the elements for which `where` holds count."),
}

_ITEM = re.compile(
    r"((?P<convert>\w+)\()?(?P<source>\w+)\)?( as (?P<name>\w+))?"
    r"(?P<flattens> \| None)?(=(?P<default>.+))?"
)


@dataclass
class Argument:
    """A parameter of the Python function."""

    name: str
    declaration: str
    parameter: Parameter | None = None  # The op's parameter that it supplies, if any.
    value: str = ""  # The expression that the native function is given for that parameter.
    default: str | None = None
    flattens: bool = False
    slow_if: str = ""  # The condition under which a call needs the slow path.
    doc: str = ""


def signature(op: Op) -> list[Argument | str]:
    """The parameters, with the separators "/" and "*" among them."""
    items = op.python.split(", ") if op.python else _own_items(op)
    parsed = [item if item in ("/", "*") else _argument(op, item) for item in items]
    arguments = [x for x in parsed if isinstance(x, Argument)]
    if missing := [p.name for p in op.parameters if all(x.parameter is not p for x in arguments)]:
        raise ValueError(f"the Python signature of {op.name} lacks {', '.join(missing)}")
    if any(x.slow_if for x in arguments) != bool(op.slow_path):
        raise ValueError(f"{op.name} needs a slow_path exactly if it has options of NumPy's")
    return parsed


def _own_items(op: Op) -> list[str]:
    items = []
    runs = itertools.groupby(op.parameters, lambda p: (p.is_positional, p.is_keyword))
    for (is_positional, is_keyword), run in runs:
        items += ["*"] * is_keyword + [p.name for p in run] + ["/"] * is_positional
    return items


def _argument(op: Op, item: str) -> Argument:
    parameters = {p.name: p for p in op.parameters}
    if not (match := _ITEM.fullmatch(item)) or match["source"] not in {*parameters, *_OPTIONS}:
        raise ValueError(f"{op.name}: {item!r} is neither a parameter nor an option of NumPy's")
    name, default = match["name"] or match["source"], match["default"]
    if (p := parameters.get(match["source"])) is None:
        option = _OPTIONS[match["source"]]
        default = default or option.default
        differs = f"{name} {'is not' if default in ('None', 'True') else '!='} {default}"
        declaration = f"{name}: {option.type} = {default}"
        return Argument(name, declaration, slow_if=option.doc and differs, doc=option.doc)

    default = default or (None if p.default is REQUIRED else repr(p.default))
    flattens = bool(match["flattens"])
    lacks_none = default == "None" and not (p.is_optional or flattens)
    annotation = p.kind.python + " | None" * (p.is_optional or flattens or lacks_none)
    declaration = f"{name}: {annotation}"
    value = f"{match['convert']}({name})" if match["convert"] else name
    return Argument(
        name,
        declaration + (f" = {default}" if default else ""),
        p,
        p.kind.from_python.format(name=value, op=op.name),
        default,
        flattens,
        slow_if=f"{name} is None" * lacks_none,
        doc=f"With `{name}=None`, the operand is flattened first." * flattens,
    )
