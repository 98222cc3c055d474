"""Element types, and the array API's functions on them."""

from __future__ import annotations

import builtins
import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, Union

import numpy as np

from .. import _core
from .._typing import Array, ArrayLike, Scalar

if TYPE_CHECKING:
    import numpy.typing as npt

__all__ = [
    "DType", "bfloat16", "bool", "can_cast", "complex64", "complex128", "float16", "float32",
    "float64", "int8", "int16", "int32", "int64", "isdtype", "result_type", "uint8", "uint16",
    "uint32", "uint64",
]  # fmt: skip

BY_CODE: dict[int, DType] = {}
_BY_NAME: dict[str, DType] = {}


class Unsupported(TypeError):
    """We lack a dtype or an option of NumPy's. A public function then forwards the call."""


class DType:
    """An element type. It equals NumPy's dtype of that name. Call it to convert a value."""

    __slots__ = ("_code", "itemsize", "kind", "name")

    # So that isinstance(dtype, numpy.dtype) holds, which pandas and xarray require.
    __class__: Any = np.dtype

    char: str
    __call__: ClassVar[Callable[[DType, ArrayLike], Array]]  # Added by the module conversion.

    def __init__(self, code: int, name: str, kind: str, itemsize: int) -> None:
        if code in BY_CODE:
            raise TypeError("there are no dtypes but those of the module")
        self._code: int = code  # The sj_dtype constant.
        self.name = name
        self.kind = kind  # As in NumPy: one of "biufc".
        self.itemsize = itemsize
        BY_CODE[code] = _BY_NAME[name] = self

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype. For bfloat16 it is from ml_dtypes if installed, or else float32."""
        return _numpy_dtype(self.name)

    @property
    def type(self) -> Any:
        """The NumPy scalar type."""
        return self.dtype.type

    def __instancecheck__(self, value: object) -> builtins.bool:
        """A DType also stands for NumPy's scalar type: ``isinstance(x.sum(), float64)``."""
        if isinstance(value, _core.ArrayBase):
            return _core.is_scalar_value(value) and value._dtype_code == self._code
        return isinstance(value, self.type)

    def __subclasscheck__(self, other: Any) -> builtins.bool:
        return other is self or (isinstance(other, type) and issubclass(other, self.type))

    def __mro_entries__(self, bases: Any) -> tuple[Any]:
        return (self.type,)

    def __or__(self, other: Any) -> Any:
        return Union[self, other]  # noqa: UP007

    __ror__ = __or__

    def __eq__(self, other: object) -> builtins.bool:
        if isinstance(other, DType):
            return self is other
        try:
            return isinstance(other, np.dtype | type | str) and self is to_dtype(other)
        except (TypeError, ValueError, SyntaxError):  # NumPy parses a string.
            return False

    def __hash__(self) -> int:
        return hash(self.name if self is bfloat16 else self.dtype)

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"stitchjit.{self.name}"

    def __str__(self) -> str:
        return self.name


# The other attributes are those of NumPy's dtype.
for _name in dir(np.dtype):
    if _name[0] != "_" and not hasattr(DType, _name):
        setattr(DType, _name, property(operator.attrgetter(f"dtype.{_name}")))

DTypeLike: TypeAlias = "DType | npt.DTypeLike"

bool: DType = DType(1, "bool", "b", 1)
int8: DType = DType(2, "int8", "i", 1)
int16: DType = DType(3, "int16", "i", 2)
int32: DType = DType(4, "int32", "i", 4)
int64: DType = DType(5, "int64", "i", 8)
uint8: DType = DType(6, "uint8", "u", 1)
uint16: DType = DType(7, "uint16", "u", 2)
uint32: DType = DType(8, "uint32", "u", 4)
uint64: DType = DType(9, "uint64", "u", 8)
float16: DType = DType(10, "float16", "f", 2)
bfloat16: DType = DType(11, "bfloat16", "f", 2)
float32: DType = DType(12, "float32", "f", 4)
float64: DType = DType(13, "float64", "f", 8)
complex64: DType = DType(14, "complex64", "c", 8)
complex128: DType = DType(15, "complex128", "c", 16)

OF_SCALAR: dict[type, DType] = {
    builtins.bool: bool,
    int: int64,
    float: float64,
    complex: complex128,
}

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@functools.cache
def _numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            import ml_dtypes  # noqa: F401  Registers the name with NumPy.
        except ImportError:
            name = "float32"
    return np.dtype(name)


@functools.lru_cache(maxsize=128)
def _from_numpy(dtype: np.dtype[Any]) -> DType | str:
    """Our dtype, or else the message of an error. NumPy is slow to name a dtype."""
    if dtype.name not in _BY_NAME or not dtype.isnative:
        return f"stitchjit has no dtype like {dtype}; it has {', '.join(_BY_NAME)}"
    return _BY_NAME[dtype.name]


def to_dtype(dtype: DTypeLike | None, default: DType = float64) -> DType:
    """Resolve a ``dtype=`` argument: a DType, a NumPy dtype, a name or a Python type."""
    if dtype is None or isinstance(dtype, DType):
        return dtype or default
    if type(dtype) is type and dtype in OF_SCALAR:
        return OF_SCALAR[dtype]
    if isinstance(dtype, str) and dtype in _BY_NAME:
        return _BY_NAME[dtype]
    if isinstance(found := _from_numpy(np.dtype(dtype)), str):
        raise Unsupported(found)
    return found


def optional_code(dtype: DTypeLike | None) -> int:
    """The C constant for a dtype. None gives 0, which lets the op choose the dtype."""
    return 0 if dtype is None else to_dtype(dtype)._code


def widened(dtype: DType) -> DType:
    """The dtype to compute a formula in, so that the result rounds to ``dtype`` only once."""
    return float32 if dtype.kind == "f" and dtype.itemsize < 4 else dtype


def part_of(dtype: DType) -> DType:
    """The dtype of the real part."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def dtype_of(x: Any) -> DType:
    has_dtype = isinstance(x, _core.ArrayBase | np.ndarray | np.generic)
    return to_dtype(x.dtype if has_dtype else x)


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike | Scalar) -> DType:
    """The dtype that the arguments promote to. A Python scalar counts only by its kind."""
    scalars = [OF_SCALAR[type(x)]._code for x in arrays_and_dtypes if type(x) in OF_SCALAR]
    others = [dtype_of(x)._code for x in arrays_and_dtypes if type(x) not in OF_SCALAR]
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one array or dtype")
    # The highest kind first, so that two integer types do not widen before they meet a float.
    code = functools.reduce(_core.promote, sorted(others or scalars, reverse=True))
    return BY_CODE[functools.reduce(_core.promote_scalar, scalars, code)]


def adopts(value: Any, dtype: DType) -> builtins.bool:
    """Whether ``value`` is a Python scalar that would not promote ``dtype``."""
    return type(value) in OF_SCALAR and result_type(dtype, value) is dtype


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> builtins.bool:
    """Whether promotion can turn one dtype into the other."""
    target = to_dtype(to)
    return _core.promote(dtype_of(from_)._code, target._code) == target._code


def isdtype(dtype: DTypeLike, kind: DTypeLike | str | tuple[DTypeLike | str, ...]) -> builtins.bool:
    """Whether a dtype matches ``kind``: a dtype, a name such as ``"integral"``, or a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return to_dtype(dtype) is to_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(
            f"isdtype: {kind!r} is not one of the kinds {', '.join(map(repr, _KINDS))}"
        )
    return to_dtype(dtype).kind in _KINDS[kind]
