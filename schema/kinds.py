"""The types of parameters, each with its spelling in every language.

In a template, {name} is the parameter and {count} is the length of a list.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any


@dataclass(frozen=True, eq=False)
class Kind:
    c: str
    capture: str  # The type that the op's definition takes,
    from_c: str  # and how the C function converts its argument to that type.
    cpp: str  # The type that the C++ wrapper takes.
    native: str  # The class of bindings_python/native/base/arguments.h that reads it.
    python: str
    java: Sequence[str]  # Each gets an overload.
    node: str
    draw: str  # A random argument, from the OpArguments `a` of tests/faults.
    from_cpp: str = "{name}"
    from_python: str = "{name}"
    from_java: str = "{name}"
    from_node: str = "{name}"
    count: str = ""  # Of a list: the name of the C parameter that holds its length.
    struct: str = ""  # The C++ struct that holds the optional parameters named in `fields`.
    fields: Sequence[str] = ()
    prefix: str = ""  # Of the C constants that name its values.
    values: Mapping[str, str] = field(default_factory=dict)  # Of an enumeration, with their docs.
    noun: str = ""  # What errors call a value of an enumeration.
    doc: str = ""
    # What stands for None. The rest of a kind that may be None differs as `if_optional` says.
    c_none: str = "null"
    cpp_none: str = "{}"
    java_none: str = ""
    node_none: str = ""
    if_optional: Mapping[str, Any] = field(default_factory=dict)


_TENSOR = Kind(
    c="const sj_tensor*",
    capture="const Tensor&",
    from_c="in({name})",
    cpp="Tensor",
    from_cpp="std::move({name})",
    native="Operand",
    python="ArrayLike",
    java=["Tensor"],
    node="Tensor",
    draw="a.Partner()",
    if_optional={
        "from_c": "in.Optional({name})",
        "cpp": "std::optional<Tensor>",
        "native": "OptionalOperand",
    },
)
Tensor = Annotated[object, _TENSOR]

# A tensor or a number.
_OPERAND = replace(
    _TENSOR,
    cpp="Operand",
    from_cpp="{name}.take(context)",
    java=["Tensor", "long", "double"],
    node="Operand",
    if_optional={**_TENSOR.if_optional, "cpp": "Operand"},
)
Operand = Annotated[object, _OPERAND]

_TENSORS = Kind(
    c="sj_tensor* const*",
    count="count",
    capture="absl::Span<const Tensor>",
    from_c="in.List({name}, {count})",
    cpp="const std::vector<Tensor>&",
    from_cpp="detail::handles({name}).data()",
    native="Operands",
    python="Iterable[ArrayLike]",
    java=["List<Tensor>"],
    node="readonly Tensor[]",
    draw="Tensors{{x, a.Like(a.shape)}}",
)
Tensors = Annotated[Sequence[object], _TENSORS]


def _plain(c: str, native: str, python: str, java: str, node: str, draw: str) -> Kind:
    """A value that C and C++ pass alike."""
    return Kind(c, c, "{name}", c, native, python, [java], node, draw)


_INTEGER = _plain("int64_t", "Integer", "int", "long", "Integer", "a.Between(0, 3)")
Integer = Annotated[int, _INTEGER]
Unsigned = Annotated[int, replace(_INTEGER, c="uint64_t", cpp="uint64_t")]
BitFlags = Annotated[int, replace(_INTEGER, c="int32_t", cpp="int32_t", native="Code")]
Real = Annotated[float, _plain("double", "Real", "float", "double", "number", "a.Real()")]
Flag = Annotated[bool, _plain("bool", "Flag", "bool", "boolean", "boolean", "a.Flag()")]

# None is the one axis of the flattened tensor.
_AXIS = replace(
    _INTEGER,
    draw="a.Axis()",
    c_none="SJ_FLATTENED",
    cpp_none="SJ_FLATTENED",
    java_none="Long.MIN_VALUE",
    node_none="-Infinity",
    if_optional={
        "capture": "std::optional<int64_t>",
        "from_c": "ToOptionalAxis({name})",
        "native": "AxisOrNone",
        "draw": "a.AxisOrAll()",
    },
)
Axis = Annotated[int, _AXIS]

# At most one integer for each axis. The definition gets an empty list for None.
_INTEGERS = Kind(
    c="const int64_t*",
    count="count",
    capture="ir::Integers",
    from_c='PerAxis({name}, {count}, "{name}")',
    cpp="Integers",
    from_cpp="{name}.data()",
    native="Integers",
    python="Integers",
    java=["long[]"],
    node="Integers",
    draw="a.Each(a.rank, 0, 2)",
    if_optional={
        "from_c": 'OptionalPerAxis({name}, {count}, "{name}")',
        "from_cpp": "detail::data_or_null({name})",
        "native": "Axes",
    },
)
Integers = Annotated[Sequence[int], _INTEGERS]
Shape = Annotated[Sequence[int], replace(_INTEGERS, count="rank", draw="a.Sizes()")]

# Stands for four optional lists that say how a window moves. C++ has them in a struct.
_SLIDING = replace(
    _INTEGERS,
    struct="Sliding",
    fields=("strides", "dilations", "before", "after"),
    draw="a.Each(a.spatial_count(), 1, 2)",
)
Sliding = Annotated[Sequence[int], _SLIDING]

# None is every axis.
_AXES = replace(
    _INTEGERS,
    capture="Axes",
    from_c="ToAxes({name}, {count})",
    cpp="Axes",
    native="Axes",
    java=["long[]", "long"],
    draw="a.Axes()",
    c_none="SJ_ALL_AXES as the count",
    cpp_none="Axes::all()",
    if_optional={},
)
Axes = Annotated[Sequence[int], _AXES]

_TEXT = replace(
    _plain("const char*", "Text", "str", "String", "string", '""'),
    capture="const std::string&",
    from_c='Required({name}, "the {name}")',
    cpp="const std::string&",
    from_cpp="{name}.c_str()",
)
Text = Annotated[str, _TEXT]

# None is the scope's default device.
_DEVICE = replace(
    _plain("sj_device*", "Device", "DeviceLike", "Device", "string", "a.Device()"),
    capture="Place&",
    from_c="in({name})",
    from_python="to_device({name})",
    c_none="null, which is the default one",
    cpp_none="nullptr",
)
Device = Annotated[str, _DEVICE]

_GENERATOR = replace(
    _plain("sj_generator*", "Generator", "Generator", "Generator", "Generator", "a.r.generator"),
    capture="Generator&",
    from_c='*Required(Unwrap({name}), "the generator")',
    cpp="const Generator&",
    from_python="{name}._native",
)
Generator = Annotated[object, _GENERATOR]

_DTYPE = replace(
    _plain("sj_dtype", "Code", "DTypeLike", "DType", "DType", "a.DType()"),
    prefix="SJ_",
    capture="ir::DType",
    from_c="ToDType({name})",
    from_python="to_dtype({name})._code",
    from_node="dtypes.code({name})",
    c_none="SJ_NO_DTYPE",
    cpp_none="SJ_NO_DTYPE",
    java_none="0",
    if_optional={
        "capture": "std::optional<ir::DType>",
        "from_c": "ToOptionalDType({name})",
        "from_python": "optional_code({name})",
        "draw": "a.DTypeOrNone()",
    },
)
DType = Annotated[str, _DTYPE]

# Python, Java and Node spell subscripts in their own syntax.
_SUBSCRIPTS = replace(
    _plain("const sj_subscript*", "", "Subscripts", "", "", "a.Subscripts()"),
    count="count",
    capture="absl::Span<const Subscript>",
    from_c="ToSubscripts(in, {name}, {count})",
    cpp="const std::vector<sj_subscript>&",
    from_cpp="{name}.data()",
)
Subscripts = Annotated[Sequence[object], _SUBSCRIPTS]


def enumeration(name: str, noun: str, prefix: str, doc: str, **values: str) -> Kind:
    """A choice among named values. C numbers them from 0, so a new value goes last.

    Errors call a value a `noun`, as in "7 is not an SJ_PAD_ mode".
    """
    names = ", ".join(f'"{value}"' for value in values)
    last = len(values) - 1
    return replace(
        _plain("int32_t", "Code", f"Literal[{names}]", name, name, f"a.Code(0, {last})"),
        prefix=prefix,
        values=values,
        noun=noun,
        doc=doc,
        capture=name,
        from_c=f'ToEnumeration<capture::{name}>({{name}}, {last}, "an {prefix} {noun}")',
        from_python=f'position_in([{names}], {{name}}, "{{op}}: {{name}}")',
        from_java="{name}.ordinal()",
        from_node=f"{name[0].lower()}{name[1:]}s.code({{name}})".replace("ys.", "ies."),
    )
