"""Turns the signatures of ops/ into the data that the generator reads."""

import enum
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Union, get_args, get_origin

from .kinds import Kind, Operand, Tensor, Tensors

REQUIRED = inspect.Parameter.empty

# The bindings that an op may leave to hand-written code.
_BINDINGS = {
    "definition",  # The declaration of the function in capture/ops/, if the op has one.
    "shim",  # The C function that calls the definition.
    "native",  # The function of stitchjit._core.
    "python",  # The public Python function, if it does more than convert its arguments.
    "hosts",  # The functions and methods of Java and Node.
    "java",  # Only Java's method.
}


class Layout(enum.Enum):
    """How a result lies in memory, as NumPy would have it. Python shows that in its strides."""

    ROW_MAJOR = "kRowMajor"
    LIKE_OPERANDS = "kLikeOperands"
    VIEW = "kView"  # Of the first operand, which the definition takes by value.
    PERMUTED_VIEW = "kPermutedView"  # A view that may reorder the axes.


@dataclass(frozen=True)
class OnePer:
    """Annotates a result that is a list, with a tensor for each axis or item of a parameter."""

    unit: Literal["axis", "item"]
    parameter: str


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Any = REQUIRED
    is_optional: bool = False  # Whether it may be None.
    is_keyword: bool = False  # Keyword-only in Python, and an option in Node.
    is_positional: bool = False  # Positional-only in Python.

    @property
    def is_tensor(self) -> bool:
        return self.kind.c == "const sj_tensor*"


@dataclass(frozen=True)
class Group:
    """One parameter, or adjacent lists that share the count which follows them in C."""

    parameters: list[Parameter]
    count: str


@dataclass(frozen=True)
class Results:
    """Those of an op that has several. At most one is a list, and that one comes first."""

    name: str
    doc: str
    fields: list[str]
    list_length: OnePer | None

    @property
    def singles(self) -> list[str]:
        return self.fields[self.list_length is not None :]

    @property
    def is_bare_list(self) -> bool:
        return not self.singles

    def types(self, single: str, listed: str) -> dict[str, str]:
        """The type of each field, given a language's types for a tensor and for a list."""
        return {name: single if name in self.singles else listed for name in self.fields}


@dataclass
class Op:
    """The fields after `results` are the options of a declaration."""

    name: str
    doc: str
    parameters: list[Parameter]  # In the order of the signature.
    results: Results | None = None  # None for one tensor.

    # The order of the parameters in C, in the definition and in programs, if that is not the
    # signature's. Exports store arguments in this order, so it never changes after a release.
    c_order: str = ""
    equal_lengths: bool = False  # Whether adjacent lists share one count.
    definition: str = ""  # The function of capture/ops/, if that is not the name in PascalCase.
    primitive: str = ""  # The ir::Op that an elementwise op records, in place of a definition.
    by_value: bool = False  # Whether the definition takes its tensors by value, to move them.
    elementwise: bool = False  # It then has no late errors, and skips noting its caller for them.
    layout: Layout = Layout.ROW_MAJOR
    sized_by_data: bool = False  # Whether the shape of a result depends on an operand's values.
    in_programs: bool = True
    is_ufunc: bool = False  # Python gives it the options and methods of NumPy's ufuncs.
    static: bool = False  # In Java and Node, it is no method of its first operand.
    by_hand: str = ""  # Words of _BINDINGS.
    python: str = ""  # Python's parameters, if they differ; see generator/python_signatures.py.
    slow_path: str = ""  # The function of stitchjit/_ops/slow_paths.py that takes NumPy's options.
    python_name: str = ""  # If it differs. Without `python`, that function is hand-written.

    def __post_init__(self) -> None:
        names = [p.name for p in self.parameters]
        if not self.doc:
            raise ValueError(f"{self.name} needs a docstring")
        if self.c_order and sorted(self.c_order.split()) != sorted(names):
            raise ValueError(f"the c_order of {self.name} must name each of {names} once")
        if self.results and (shared := set(self.results.fields) & set(names)):
            raise ValueError(f"{self.name}: {shared} cannot name both a parameter and a result")
        if "s" in [*names, *(self.results.fields if self.results else ())]:
            raise ValueError(f"{self.name}: in C, s is the name of the scope")
        if unknown := set(self.by_hand.split()) - _BINDINGS:
            raise ValueError(f"{self.name}: by_hand has {unknown}, but may have only {_BINDINGS}")
        self.definition = self.definition or self.name.title().replace("_", "")

    def generates(self, binding: str) -> bool:
        if binding == "python" and (self.is_ufunc or (self.python_name and not self.python)):
            return False
        return binding not in self.by_hand.split()

    @property
    def is_view(self) -> bool:
        return self.layout in (Layout.VIEW, Layout.PERMUTED_VIEW)

    @property
    def is_method(self) -> bool:
        return self.parameters[0].is_tensor and not self.static

    @property
    def c_parameters(self) -> list[Parameter]:
        by_name = {p.name: p for p in self.parameters}
        return [by_name[name] for name in self.c_order.split() or by_name]

    @property
    def groups(self) -> list[Group]:
        """The parameters in the order of C."""
        runs = itertools.groupby(
            self.c_parameters, lambda p: (self.equal_lengths and bool(p.kind.count)) or p.name
        )
        groups = [list(run) for _, run in runs]
        counts = [group[0].kind.count for group in groups]
        taken = counts + [p.name for p in self.parameters]
        return [
            Group(group, f"{group[0].name}_{count}" if count and taken.count(count) > 1 else count)
            for group, count in zip(groups, counts, strict=True)
        ]


@dataclass
class Family:
    """The ops of one module, whose docstring gives a title and then what they have in common."""

    module: str
    header: str | None = "ops.h"  # None if a hand-written C header declares them.
    python: str = ""  # The submodule of stitchjit that has them.
    ops: list[Op] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]

    @property
    def title(self) -> str:
        return self._text.partition("\n\n")[0].rstrip(".")

    @property
    def doc(self) -> str:
        return self._text.partition("\n\n")[2]

    @property
    def _text(self) -> str:
        return inspect.getdoc(sys.modules[self.module]) or ""

    def python_path(self, op: Op) -> str:
        """The op's public name in Python, below `stitchjit`."""
        return op.python_name or f"{self.python}.{op.name}".lstrip(".")

    def op(self, **options: Any) -> Callable[[Callable[..., Any]], None]:
        """A decorator that declares an op by its signature. See Op for the options."""

        def declare(function: Callable[..., Any]) -> None:
            signature = inspect.signature(function)
            parameters = [p for given in signature.parameters.values() for p in _parameters(given)]
            doc, results = inspect.getdoc(function) or "", _results(signature.return_annotation)
            self.ops.append(Op(function.__name__, doc, parameters, results, **options))

        return declare

    def unary(self, name: str, doc: str, **options: Any) -> None:
        self._ufunc(name, doc, {"x": Tensor}, options)

    def binary(self, name: str, doc: str, **options: Any) -> None:
        self._ufunc(name, doc, {"a": Tensor, "b": Operand}, options)

    def _ufunc(self, name: str, doc: str, types: dict[str, Any], options: dict[str, Any]) -> None:
        parameters = [Parameter(operand, get_args(x)[1]) for operand, x in types.items()]
        self.ops.append(Op(name, doc, parameters, elementwise=True, is_ufunc=True, **options))


def _parameters(given: inspect.Parameter) -> list[Parameter]:
    is_optional = get_origin(given.annotation) is Union
    passing = (given.kind is given.KEYWORD_ONLY, given.kind is given.POSITIONAL_ONLY)
    match get_args(get_args(given.annotation)[0] if is_optional else given.annotation):
        case (_, Kind() as kind) if kind.fields:
            optional = replace(kind, **kind.if_optional)
            return [Parameter(name, optional, None, True, *passing) for name in kind.fields]
        case (_, Kind() as kind):
            kind = replace(kind, **kind.if_optional) if is_optional else kind
            return [Parameter(given.name, kind, given.default, is_optional, *passing)]
    raise ValueError(f"the type of {given.name} must be one of kinds.py")


def _results(annotation: Any) -> Results | None:
    if annotation is Tensor:
        return None
    first, *others = (fields := inspect.get_annotations(annotation)).values()
    length = get_args(first)[-1] if get_args(first)[:2] == get_args(Tensors) else None
    if any(x is not Tensor for x in others) or not (first is Tensor or isinstance(length, OnePer)):
        raise ValueError(f"{annotation.__name__} must have tensors, after at most one OnePer list")
    return Results(annotation.__name__, inspect.getdoc(annotation) or "", list(fields), length)


@dataclass(frozen=True)
class Schema:
    families: list[Family]

    def __post_init__(self) -> None:
        names = [op.name for op in self.ops()]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"declared twice: {', '.join(repeated)}")

    def ops(self, binding: str = "") -> Iterator[Op]:
        """All of them, or those for which a binding is generated."""
        return (op for family in self.families for op in family.ops if op.generates(binding))

    def enumerations(self) -> list[Kind]:
        kinds = (p.kind for op in self.ops() for p in op.parameters if p.kind.values)
        return list(dict.fromkeys(kinds))

    def records(self, binding: str = "") -> list[Results]:
        """The results that need a named type, each once."""
        found = (op.results for op in self.ops(binding))
        return list({x.name: x for x in found if x and not x.is_bare_list}.values())
