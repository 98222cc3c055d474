"""Reads ops.txt, and checks it against the headers."""

import ast
from dataclasses import dataclass
from pathlib import Path

from . import headers

TABLE = Path(__file__).with_name("ops.txt")

_KINDS = {
    "bool": "Flag",
    "const char*": "Text",
    "const int64_t*": "Integers",
    "const sj_tensor*": "Tensor",
    "double": "Real",
    "int64_t": "Integer",
    "sj_device*": "Device",
    "sj_dtype": "DType",
    "sj_generator*": "Generator",
    "sj_tensor* const*": "Tensors",
}


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


@dataclass(frozen=True)
class Parameter:
    name: str  # In camel case.
    kind: str  # Its annotation, or else one of _KINDS.
    default: str | None  # As Python would write it. None if it is required.
    is_option: bool


@dataclass(frozen=True)
class Op:
    c_name: str
    summary: str
    is_method: bool
    parameters: list[Parameter]  # As a host takes them,
    request: list[Parameter]  # and as the C function does.

    @property
    def name(self) -> str:
        return camel_case(self.c_name)


@dataclass(frozen=True)
class Table:
    ops: list[Op]
    by_hand: list[str]


def full_text() -> str:
    """The table, with a line for each op of elementwise.h."""
    return TABLE.read_text() + "".join(
        f"{op.name}({'a, b: Operand' if op.is_binary else 'x'}): {op.summary}\n"
        for op in headers.elementwise_ops()
    )


def read(functions: dict[str, dict[str, str]], text: str) -> Table:
    """Raises ValueError unless the text accounts for each function, once."""
    ops: list[Op] = []
    others: dict[str, list[str]] = {}
    for line in text.splitlines():
        if "(" in line and not line.startswith("#"):
            ops.append(_op(line, functions))
        elif line and not line.startswith("#"):
            label, _, names = line.partition(":")
            others[label] = others.get(label, []) + names.split()
    listed = [op.c_name for op in ops] + [name for names in others.values() for name in names]
    if wrong := sorted(n for n in {*listed, *functions} if listed.count(n) != (n in functions)):
        raise ValueError(f"{TABLE.name} and the C headers differ in: {', '.join(wrong)}")
    return Table(ops, others["by hand"])


def _op(line: str, functions: dict[str, dict[str, str]]) -> Op:
    signature, _, summary = line.removeprefix("static ").partition("): ")
    (definition,) = ast.parse(f"def {signature}): ...").body
    assert isinstance(definition, ast.FunctionDef)
    given, c_types = definition.args, functions.get(definition.name, {})
    names = [*given.args, *given.kwonlyargs]
    if sorted(name.arg for name in names) != sorted(c_types):
        raise ValueError(f"the C headers have no function like {signature})")
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults + given.kw_defaults
    parameters = {
        name.arg: Parameter(
            camel_case(name.arg),
            ast.unparse(name.annotation) if name.annotation else _KINDS[c_types[name.arg]],
            ast.unparse(default) if default else None,
            name in given.kwonlyargs,
        )
        for name, default in zip(names, defaults, strict=True)
    }
    ordered = list(parameters.values())
    is_method = ordered[0].kind == "Tensor" and not line.startswith("static ")
    return Op(definition.name, summary, is_method, ordered, [parameters[n] for n in c_types])
