"""The public Python functions that need no hand-written wrapper, and the native module's stubs."""

import itertools

from ..model import REQUIRED, Family, Group, Op, Parameter, Results, Schema
from .text import NOTICE, WIDTH, without_repeats, wrapped

_PACKAGE = "bindings_python/stitchjit"

_MODULE = '''\
"""The ops of {module} that need no hand-written wrapper."""
# {notice}

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._typing import Array, ArrayLike, Integers
from ..arguments import Generator, position_in

__all__: list[str] = [{names}]
'''

_INDEX = '''\
"""Functions that follow from the schema, with a module for each public module."""
# {notice}

# The ops whose results have shapes that depend on the values of an operand.
SIZED_BY_DATA = {sized_by_data}
'''

_NATIVE = """\
# {notice}
from typing import Any, Protocol

from ._array import Array

class _Op(Protocol):
    def __call__(self, *arguments: Any) -> Array: ...

class _OpWithResults(Protocol):
    def __call__(self, *arguments: Any) -> list[Array]: ...

{ops}"""


def modules(schema: Schema) -> dict[str, str]:
    natives = [op for op in schema.ops("native") if not op.is_ufunc]
    files = {
        "_elementwise.pyi": _ufunc_stubs([op for op in schema.ops() if op.is_ufunc]),
        "_native_ops.pyi": _NATIVE.format(
            notice=NOTICE,
            ops="".join(f"{op.name}: _Op{'WithResults' * bool(op.results)}\n" for op in natives),
        ),
        "_ops/generated/__init__.py": _INDEX.format(
            notice=NOTICE, sized_by_data=tuple(op.name for op in schema.ops() if op.sized_by_data)
        ),
    }
    for module in without_repeats(family.python for family in schema.families):
        families = [family for family in schema.families if family.python == module]
        files[f"_ops/generated/{module or 'top'}.py"] = _module(module, families)
    return {f"{_PACKAGE}/{name}": text for name, text in files.items()}


def _ufunc_stubs(ops: list[Op]) -> str:
    types = "".join(
        f"{x.name}: {'Unary' if len(x.parameters) == 1 else 'Binary'}Ufunc\n" for x in ops
    )
    return f"# {NOTICE}\nfrom ._ufuncs import BinaryUfunc, UnaryUfunc\n\n{types}"


def _module(module: str, families: list[Family]) -> str:
    schema = Schema(families)
    ops, records = list(schema.ops("python")), schema.records("python")
    public = sorted([x.name for x in ops] + [x.name for x in records])
    names = "".join(f'\n    "{name}",' for name in public)
    start = _MODULE.format(
        module=f"stitchjit.{module}".rstrip("."), notice=NOTICE, names=names and f"{names}\n"
    )
    return "\n\n".join([start, *map(_record, records), *map(_function, ops)])


def _docstring(text: str) -> str:
    lines = wrapped(text.replace("`", "``"), WIDTH - len('    """"""'))
    body = "\n".join(f"    {line}".rstrip() for line in lines).lstrip()
    return f'    """{body}"""\n' if len(lines) == 1 else f'    """{body}\n    """\n'


def _record(results: Results) -> str:
    fields = "".join(
        f"    {name}: {'Array' if name in results.singles else 'tuple[Array, ...]'}\n"
        for name in results.fields
    )
    return f"class {results.name}(NamedTuple):\n{_docstring(results.doc)}\n{fields}"


def _function(op: Op) -> str:
    parameters = []
    for (is_positional, is_keyword), run in itertools.groupby(
        op.parameters, lambda p: (p.is_positional, p.is_keyword)
    ):
        parameters += ["*"] * is_keyword + [*map(_parameter, run)] + ["/"] * is_positional
    call = f"_core.{op.name}({', '.join(_argument(op, group) for group in op.groups)})"
    if op.results is None:
        result, body = "Array", f"return {call}"
    elif op.results.is_bare_list:
        result, body = "tuple[Array, ...]", f"return tuple({call})"
    elif op.results.list_length:
        result, singles = op.results.name, ", ".join(f"{name}_" for name in op.results.singles)
        body = f"*listed, {singles} = {call}\n    return {result}(tuple(listed), {singles})"
    else:
        result, body = op.results.name, f"return {op.results.name}(*{call})"
    head = f"def {op.name}({', '.join(parameters)}) -> {result}:"
    if len(head) > WIDTH:
        head = f"def {op.name}(\n" + "".join(f"    {p},\n" for p in parameters) + f") -> {result}:"
    return f"{head}\n{_docstring(op.doc)}    {body}\n"


def _parameter(p: Parameter) -> str:
    default = "" if p.default is REQUIRED else f" = {p.default!r}"
    return f"{p.name}: {p.kind.python}{' | None' * p.is_optional}{default}"


def _argument(op: Op, group: Group) -> str:
    values = [p.kind.from_python.format(name=p.name, op=op.name) for p in group.parameters]
    return values[0] if len(values) == 1 else f"({', '.join(values)})"
