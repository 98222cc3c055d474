"""The public Python functions that need no hand-written wrapper, and the native module's stubs."""

from collections.abc import Iterator

from ..model import Family, Op, Results, Schema
from .python_signatures import Argument, signature
from .text import NOTICE, WIDTH, call, without_repeats, wrapped

_PACKAGE = "bindings_python/stitchjit"
# The records that were released in Python under other names.
_RECORD_NAMES = {"TopElements": "TopK", "UniqueElements": "UniqueAll"}
_MOST_FAST_ARGUMENTS = 4  # kMostArguments in native/array/function.cc.

_MODULE = '''\
"""The ops of {module} that need no hand-written wrapper."""
# {notice}

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.conversion import asarray
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._dispatch.delegation import fast_path
from ..._typing import Array, ArrayLike, Casting, IndexMode, Integers, Order, Output
from .. import slow_paths
from ..arguments import *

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
    public = sorted([*(x.python_name or x.name for x in ops), *map(_record_name, records)])
    names = "".join(f'\n    "{name}",' for name in public)
    start = _MODULE.format(
        module=f"stitchjit.{module}".rstrip("."), notice=NOTICE, names=names and f"{names}\n"
    )
    functions = [_function(op, has_fast_path=not module) for op in ops]
    return "\n\n".join([start, *map(_record, records), *functions])


def _docstring(text: str) -> str:
    lines = wrapped(text.replace("`", "``"), WIDTH - len('    """"""'))
    body = "\n".join(f"    {line}".rstrip() for line in lines).lstrip()
    return f'    """{body}"""\n' if len(lines) == 1 else f'    """{body}\n    """\n'


def _record_name(results: Results) -> str:
    return _RECORD_NAMES.get(results.name, results.name)


def _record(results: Results) -> str:
    fields = "".join(
        f"    {name}: {'Array' if name in results.singles else 'tuple[Array, ...]'}\n"
        for name in results.fields
    )
    return f"class {_record_name(results)}(NamedTuple):\n{_docstring(results.doc)}\n{fields}"


def _function(op: Op, has_fast_path: bool) -> str:
    items = signature(op)
    arguments = [x for x in items if isinstance(x, Argument)]
    supplied = {x.parameter.name: x for x in arguments if x.parameter}
    groups = [[supplied[p.name] for p in group.parameters] for group in op.groups]
    values = [x[0].value if len(x) == 1 else f"({', '.join(y.value for y in x)})" for x in groups]
    result, ending = _result(op.results, f"_core.{op.name}({', '.join(values)})")
    head = call(
        f"def {op.python_name or op.name}",
        [x if isinstance(x, str) else x.declaration for x in items],
        f" -> {result}:",
    )
    doc = op.doc
    for name, argument in supplied.items():
        doc = doc.replace(f"`{name}`", f"`{argument.name}`")
    doc += "\n\n" + " ".join(x.doc for x in arguments)
    body = "".join(f"    {line}\n" for line in [*_preamble(op, arguments), *ending])
    return (_fast_path(op, groups) if has_fast_path else "") + head + _docstring(doc) + body


def _preamble(op: Op, arguments: list[Argument]) -> Iterator[str]:
    """The statements for the arguments that the native function cannot take."""
    if op.slow_path:
        first, *rest = (x.name for x in arguments if x.parameter or x.slow_if)
        used = ", ".join([first, *(f"{name}={name}" for name in rest)])
        yield f"if {' or '.join(x.slow_if for x in arguments if x.slow_if)}:"
        yield f'    return slow_paths.{op.slow_path}("{op.name}", {used})'
    for axis in (x.name for x in arguments if x.flattens):
        x = arguments[0].name
        flat = f"flatten({x})" if op.parameters[0].is_tensor else f"map(flatten, {x})"
        yield f"if {axis} is None:"
        yield f"    {x}, {axis} = {flat}, 0"


def _result(results: Results | None, native: str) -> tuple[str, list[str]]:
    """The type of the result, and the statements that make it from the native call."""
    if results is None:
        return "Array", [f"return {native}"]
    if results.is_bare_list:
        return "tuple[Array, ...]", [f"return tuple({native})"]
    name, singles = _record_name(results), ", ".join(f"{x}_" for x in results.singles)
    if results.list_length:
        return name, [f"*listed, {singles} = {native}", f"return {name}(tuple(listed), {singles})"]
    return name, [f"return {name}(*{native})"]


def _fast_path(op: Op, groups: list[list[Argument]]) -> str:
    """The decorator that sends simple calls straight to the native function, if it can take any."""
    if op.results or len(groups) > _MOST_FAST_ARGUMENTS:
        return ""
    passed, limits = [], []
    for x, *others in groups:
        if x.value == f"optional_code({x.name})" and x.default == "None":
            passed.append("0")
        elif others or x.value != x.name or x.slow_if:
            return ""
        else:
            passed.append(f'"{x.name}"')
            limits += [f"{x.name}=(int,)"] * x.flattens
    return f"@fast_path({', '.join(passed + limits)})\n"
