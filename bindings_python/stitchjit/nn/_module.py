"""The base of all layers and models."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from .. import _core
from .._base.conversion import is_array
from .._base.dtypes import DTypeLike, to_dtype
from .._runtime.checkpoints import restore
from .._typing import Array, ArrayLike

__all__ = ["Module", "Sequential"]

_Self = TypeVar("_Self", bound="Module")


def _walk(
    value: Any, path: tuple[str, ...] = (), ancestors: frozenset[int] = frozenset()
) -> Iterator[tuple[str, Any]]:
    """Everything inside by its dotted name, in order. What is shared comes under each name."""
    if id(value) in ancestors:
        return
    yield ".".join(path), value
    members = value._members() if isinstance(value, Module) else value
    if isinstance(members, list | tuple):
        members = dict(enumerate(members))
    if isinstance(members, Mapping):
        for name, member in members.items():
            yield from _walk(member, (*path, str(name)), ancestors | {id(value)})


class Module:
    """A function with state. Define ``forward``, and keep arrays and other modules as attributes.

    They may be inside lists, tuples and dicts. An array made with ``requires_grad=True`` is a
    parameter, and one that is off the tape is other state. Attributes whose names begin with an
    underscore are neither.
    """

    training = True

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What a call of the module does."""
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __setattr__(self, name: str, value: Any) -> None:
        old = vars(self).get(name)
        if (
            is_array(old)
            and old.is_leaf
            and is_array(value)
            and value.requires_grad
            and not value.is_leaf
        ):
            raise TypeError(
                f"{name!r} would stop being a parameter; write module.{name}[...] = value, "
                "or assign asarray(value, requires_grad=True)"
            )
        super().__setattr__(name, value)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def _members(self) -> Mapping[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _arrays(self) -> dict[str, Array]:
        return {
            name: x for name, x in _walk(self) if is_array(x) and (x.is_leaf or not x.requires_grad)
        }

    def state_dict(self) -> dict[str, Array]:
        """The parameters and other state by name, as they are now. Later steps leave it alone."""
        return {name: x.detach() for name, x in self._arrays().items()}

    def load_state_dict(self, state: Mapping[str, ArrayLike], strict: bool = True) -> None:
        """Assign to the state, in its own dtypes. If any of it does not fit, nothing changes.

        Unless ``strict``, names that only one side has are ignored.
        """
        restore(self._arrays(), state, strict)

    def named_parameters(self) -> list[tuple[str, Array]]:
        """Each parameter with its name. A shared one comes once."""
        first_names: dict[int, tuple[str, Array]] = {}
        for name, x in self._arrays().items():
            if x.is_leaf:
                first_names.setdefault(id(x), (name, x))
        return list(first_names.values())

    def parameters(self) -> list[Array]:
        """The parameters, for :func:`stitchjit.grad` and an optimiser."""
        return [x for _, x in self.named_parameters()]

    def astype(self: _Self, dtype: DTypeLike) -> _Self:
        """Convert the floating-point state to another floating-point dtype, in place."""
        if to_dtype(dtype).kind != "f":
            raise TypeError(f"astype: a module needs a floating-point dtype, but got {dtype}")
        for x in self._arrays().values():
            if x.dtype.kind == "f":
                _core.assign(x, x.detach().astype(dtype))
        return self

    def modules(self) -> list[Module]:
        """This module and all inside it."""
        return list({id(m): m for _, m in _walk(self) if isinstance(m, Module)}.values())

    def train(self: _Self, mode: bool = True) -> _Self:
        """Turn on dropout and the updating of running statistics, here and inside."""
        for module in self.modules():
            module.training = mode
        return self

    def eval(self: _Self) -> _Self:
        """Turn off dropout and the updating of running statistics, here and inside."""
        return self.train(False)

    def __repr__(self) -> str:
        lines = [f"  {name}: {x.dtype}{list(x.shape)}\n" for name, x in self.state_dict().items()]
        return f"{type(self).__name__}(\n{''.join(lines)})" if lines else f"{type(self).__name__}()"


class Sequential(Module):
    """Modules or plain functions, each applied to the result of the one before."""

    def __init__(self, *layers: Callable[[Any], Any]) -> None:
        self.layers = list(layers)

    def _members(self) -> Mapping[str, Any]:
        others = {name: x for name, x in super()._members().items() if name != "layers"}
        return {str(number): layer for number, layer in enumerate(self.layers)} | others

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def __getitem__(self, which: int | slice) -> Any:
        return Sequential(*self.layers[which]) if isinstance(which, slice) else self.layers[which]

    def __len__(self) -> int:
        return len(self.layers)
