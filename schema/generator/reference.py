"""docs/ops.md, the reference page."""

from ..model import REQUIRED, Family, Op, Schema
from .text import NOTICE, wrapped

_START = f"""\
<!-- {NOTICE} -->
# Ops

Each op records its work and returns at once. Names and meanings are the array API standard's, and
NumPy's where it is silent. A negative axis counts from the end. [Numerics](numerics.md) has the
rules for dtypes and rounding.

| In | `leaky_relu(x, slope=0.01)` is | Notes |
|---|---|---|
| [C](c-api.md) | `sj_leaky_relu(s, x, 0.01)` | There are no defaults. The header gives the order |
| C++ | `sj::leaky_relu(x)` | An op with no tensor to read takes a context first |
| [Python](python.md) | Named in each table | Arguments may be NumPy's or PyTorch's; see `help()` |
| [Java](java.md) | `x.leakyRelu()` | Defaults are overloads. Attention is `static` |
| [Node](node.md) | `x.leakyRelu()`, `sj.leakyRelu(x)` | Parameters after `*` go in an object |
| [Programs](programs.md) | `"leaky_relu"` | The arguments are C's. There is no `to_device` |

In Java and Node, `index` and `index_update` are `get` and `with`, and plain numbers stand for the
`scalar` ops. An op with one name after `->` returns a list, and one with several returns a record.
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
