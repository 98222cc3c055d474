"""docs/ops.md, the reference page."""

from ..model import REQUIRED, Family, Op, Schema
from .text import NOTICE, wrapped

_START = f"""\
<!-- {NOTICE} -->
# Ops

Each op records its work and returns at once. Names and meanings are the array API standard's, and NumPy's where it is
silent. A negative axis counts from the end. [Numerics](numerics.md) has the rules for dtypes and rounding.

| In | The op `leaky_relu(x, slope=0.01)` is | Parameters after `*` |
|---|---|---|
| [C](c-api.md) | `sj_leaky_relu(s, x, slope)`. There are no defaults, and the header gives the order | are positional |
| C++ | `sj::leaky_relu(x)`. An op that makes a tensor from nothing takes a context first | are positional |
| [Python](python.md) | The function in the second column below. Some take NumPy's or PyTorch's arguments; see `help` | are keywords |
| [Java](java.md) | `x.leakyRelu()`, with an overload for each number of arguments | are positional |
| [Node](node.md) | `x.leakyRelu()`, or `sj.leakyRelu(x)` | are fields of a last object |
| [Programs](programs.md) | `"leaky_relu"`, with the arguments of C. Only `to_device` is missing | are positional |
"""


def page(schema: Schema) -> str:
    return "\n".join([_START, *map(_section, schema.families)])


def _section(family: Family) -> str:
    parts = [f"## {family.title}", "\n".join(wrapped(family.doc, 120))]
    rows = "".join(
        f"| `{_signature(op)}` | `{family.python_path(op)}` | {_doc(op)} |\n" for op in family.ops
    )
    return "\n\n".join([*filter(None, parts), f"| Op | Python | Gives |\n|---|---|---|\n{rows}"])


def _signature(op: Op) -> str:
    items = [p.name if p.default is REQUIRED else f"{p.name}={p.default!r}" for p in op.parameters]
    if keywords := sum(p.is_keyword for p in op.parameters):
        items.insert(-keywords, "*")
    results = f" -> {', '.join(op.results.fields)}" if op.results else ""
    return f"{op.name}({', '.join(items)}){results}"


def _doc(op: Op) -> str:
    choices = [
        f"`{p.name}`: {p.kind.doc} " + " ".join(f"`{k}`: {v}" for k, v in p.kind.values.items())
        for p in op.parameters
        if p.kind.values
    ]
    return " ".join([*op.doc.split(), *choices])
