"""Ops with kernels of your own, from plug-ins such as those that ``stitchjit gen`` sets up."""

from __future__ import annotations

import ctypes
import enum
import functools
import importlib.machinery
import importlib.util
import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, cast

from . import _core
from ._base.devices import DeviceLike
from ._base.dtypes import BY_CODE, DType
from ._runtime.evaluation import sync

__all__ = ["CustomOp", "Parameter", "Project", "load"]

_Kind = Literal["input", "output", "integer", "real", "bool", "object"]
_KINDS: tuple[_Kind, ...] = ("input", "output", "integer", "real", "bool", "object")
_ADDRESS = "_stitchjit_object"  # The property that each bound class has.
# Has a key for each module of classes whose objects a pending call may still be using.
_lent_objects: dict[ModuleType | None, bool] = {}


@dataclass(frozen=True)
class Parameter:
    """As ``sj_parameter`` in the C interface. A dtype or a rank of None is any."""

    name: str
    kind: _Kind
    dtype: DType | None
    rank: int | None
    saved: bool
    type_name: str


class CustomOp:
    """One op of a plug-in. Its calls are recorded as any others are."""

    def __init__(self, native: _core.CustomOp, path: str) -> None:
        self._native = native
        self._classes: ModuleType | None = None  # The module of its project's classes.
        self.path = path
        self.name = native.name()
        self.parameters = tuple(
            Parameter(
                name,
                _KINDS[kind - 1],
                BY_CODE.get(code),
                None if rank < 0 else rank,
                saved,
                type_name,
            )
            for name, kind, code, rank, saved, type_name in native.parameters()
        )

    def __call__(self, *arguments: Any, device: DeviceLike | None = None) -> Any:
        """Takes an argument for each parameter, and gives the output, or a tuple of them.

        For an output, that is its shape, or None to follow the shape rule. An object is one of a
        project's classes, or a ``ctypes.c_void_p``. Given such a pointer, the call runs at once.
        """
        self._check_count(arguments)
        values, objects = [], []
        for parameter, given in zip(self.parameters, arguments, strict=True):
            if parameter.kind == "object":
                objects.append(given)
            try:
                values.append(_convert(parameter, given, self.path))
            except TypeError:
                raise self._refusal(parameter, given) from None
        results = self._native.call(values, device and str(device), objects)
        if any(isinstance(x, ctypes.c_void_p) for x in objects):
            sync(results)
        elif objects:
            _lent_objects[self._classes] = True
        return results[0] if len(results) == 1 else tuple(results)

    def __repr__(self) -> str:
        return f"<CustomOp {self.name}({', '.join(p.name for p in self.parameters)})>"

    def _check_count(self, arguments: Sequence[Any]) -> None:
        if len(arguments) != len(self.parameters):
            raise TypeError(
                f"{self.name}: it takes {len(self.parameters)} arguments, but got {len(arguments)}"
            )

    def _refusal(self, parameter: Parameter, given: object) -> TypeError:
        needed = {
            "input": "a tensor",
            "output": "None" if parameter.rank is None else f"a shape of {parameter.rank} integers",
            "integer": "an integer",
            "real": "a number",
            "bool": "a bool",
            "object": f"a bound {parameter.type_name or 'object'}",
        }[parameter.kind]
        got = repr(given) if isinstance(given, tuple | list) else type(given).__name__
        return TypeError(f"{self.name}: {parameter.name} needs {needed}, but got {got}")


def _convert(parameter: Parameter, given: Any, path: str) -> Any:
    match parameter.kind:
        case "output" if given is not None:
            if len(given) != parameter.rank:
                raise TypeError
            return [operator.index(size) for size in given]
        case "integer":
            return operator.index(given.value if isinstance(given, enum.Enum) else given)
        case "real" | "bool" if given is None or isinstance(given, str | bytes):
            raise TypeError
        case "real":
            _require_detached(parameter, given)
            return float(given)
        case "bool":
            return bool(given)
        case "object":
            return _address(parameter, given, path)
    return given


def _require_detached(parameter: Parameter, given: Any) -> None:
    if not isinstance(given, float | int) and getattr(given, "requires_grad", False):
        raise ValueError(f"{parameter.name} is a number, so it gets no gradient; detach it")


def _address(parameter: Parameter, given: Any, path: str) -> int:
    """The object's address. A class of the same name from another project is refused."""
    if isinstance(given, ctypes.c_void_p):
        return given.value or 0
    type_name, address, home = getattr(given, _ADDRESS, (None, 0, None))
    if (type_name, home) != (parameter.type_name, path):
        raise TypeError
    return int(address)


def load(path: str | os.PathLike[str]) -> dict[str, CustomOp]:
    """The ops of a plug-in, by name. It runs the library's code, so load only what you trust."""
    file = os.path.abspath(path)
    return {op.name(): CustomOp(op, file) for op in _core.open_plugin(os.fsencode(file))}


class Project:
    """What has been built of the project that ``stitchjit gen`` wrote to ``folder``."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder).resolve()
        self._ops, self.classes = _open_project(self._folder)

    def op(self, name: str) -> CustomOp:
        if name not in self._ops:
            raise ImportError(f"{self._folder} was built without the op {name}; build it again")
        return self._ops[name]

    def type(self, name: str) -> Any:
        """A class or an enumeration of ``classes.h``."""
        if not hasattr(self.classes, name):
            raise ImportError(
                f"{self._folder} was built without the type {name}, or for another Python; "
                "install nanobind, and build it again"
            )
        return getattr(self.classes, name)


def _guard_objects(classes: ModuleType) -> None:
    """Calls run lazily, so make each member of a class first wait for calls that use objects."""

    def guarded(member: Callable[..., Any] | None) -> Any:
        def finish_first(*args: Any, **kwargs: Any) -> Any:
            if _lent_objects.pop(classes, False):
                sync()
            return cast("Callable[..., Any]", member)(*args, **kwargs)

        finish_first.__doc__ = member.__doc__
        return member and finish_first

    for cls in vars(classes).values():
        for name, member in list(vars(cls).items()) if hasattr(cls, _ADDRESS) else ():
            if isinstance(member, property) and name != _ADDRESS:
                setattr(cls, name, property(guarded(member.fget), guarded(member.fset)))
            elif type(member).__name__ == "nb_method" and name != "__init__":
                setattr(cls, name, guarded(member))


# The module of classes has the ops too, so that your code and its globals are loaded only once.
@functools.cache
def _open_project(folder: Path) -> tuple[dict[str, CustomOp], ModuleType]:
    module = folder / "lib" / f"classes{importlib.machinery.EXTENSION_SUFFIXES[0]}"
    if spec := module.exists() and importlib.util.spec_from_file_location("classes", module):
        classes = importlib.util.module_from_spec(spec)
        assert spec.loader
        spec.loader.exec_module(classes)
        _guard_objects(classes)
        ops = load(module)
        for op in ops.values():
            op._classes = classes
        return ops, classes
    if not (plugin := folder / "lib" / "libkernel.so").exists():
        raise ImportError(f"{folder} is not built; run cmake -B build && cmake --build build there")
    return load(plugin), ModuleType("classes")
