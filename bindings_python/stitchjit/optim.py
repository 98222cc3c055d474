"""Optimisers, gradient clipping and learning-rate schedules. The formulas are PyTorch's."""

from __future__ import annotations

import abc
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeAlias

from . import _core
from ._base import dtypes
from ._base.conversion import asarray, is_array
from ._ops.creation import zeros_like
from ._runtime.checkpoints import restore
from ._typing import Array, ArrayLike

__all__ = [
    "SGD", "AdamW", "Optimizer", "clip_grad_norm", "cosine_decay", "exponential_decay",
    "linear_decay", "step_decay", "warmup",
]  # fmt: skip

Schedule: TypeAlias = Callable[[int], float]
"""A learning rate as a function of how many steps have been taken."""


class Optimizer(abc.ABC):
    """Updates parameters in place. ``lr`` is a number or a schedule, and may be changed.

    A float16 or bfloat16 parameter is updated in a float32 master copy, and then rounded, so that
    small updates add up. An element that you change between steps continues from its new value.
    """

    _masters: Mapping[int, Array] = {}  # By the number of the parameter.

    def __init__(self, params: Iterable[Array], lr: float | Schedule) -> None:
        self.params = [params] if is_array(params) else list(params)
        self.lr = lr
        self.steps = 0
        self._state: dict[str, list[Array]] = {}
        self._unchecked: list[Array] = []  # The smallest gradient of each recent step.
        if not self.params:
            raise ValueError("an optimiser needs at least one parameter")
        for number, x in enumerate(self.params):
            if not is_array(x):
                raise TypeError(f"parameter {number} must be an Array, but is a {type(x).__name__}")

    @property
    def current_lr(self) -> float:
        """The learning rate of the next step."""
        return float(self.lr(self.steps) if callable(self.lr) else self.lr)

    def step(self, grads: Iterable[Array]) -> None:
        """Take a step with a gradient for each parameter, and start computing it.

        A parameter whose gradient fails, as on a bad label, keeps its value, though the step
        counts. That error is raised when the loss is read, and a later step warns of it.
        """
        self._report_skips()
        grads = [grads] if is_array(grads) else [asarray(g) for g in grads]
        self._update(grads)
        self.steps += 1
        self._unchecked.append(min(grads, key=lambda g: g.size).detach())

    def _report_skips(self) -> None:
        # The queue of work is shorter than 32 steps, so an older pending gradient is never needed.
        del self._unchecked[:-32]
        while self._unchecked and self._unchecked[0].is_ready:
            try:
                _core.raise_if_failed(self._unchecked.pop(0))
            except (IndexError, MemoryError) as error:
                warnings.warn(f"an earlier step was skipped: {error}", stacklevel=3)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_unchecked": []}

    def _arrays(self) -> dict[str, Array]:
        state = {
            f"{name}.{i}": x for name, arrays in self._state.items() for i, x in enumerate(arrays)
        }
        masters = {f"master.{i}": x for i, x in self._master_copies().items()}
        return {"steps": asarray(self.steps), **state, **masters}

    def _master_copies(self) -> Mapping[int, Array]:
        """A float32 copy of each half-precision parameter. It holds zeros until the first step."""
        self._masters = {
            i: self._masters[i] if i in self._masters else zeros_like(x, dtypes.float32)
            for i, x in enumerate(self.params)
            if x.dtype.itemsize == 2
        }
        return self._masters

    def state_dict(self) -> dict[str, Array]:
        """The step count, running averages and master copies as they are now, by name."""
        return {name: x.copy() for name, x in self._arrays().items()}

    def load_state_dict(self, state: Mapping[str, ArrayLike]) -> None:
        """Restore what :meth:`state_dict` gave. If any of it does not fit, nothing changes.

        The state may be from a run in another precision. A parameter with no master copy in the
        state continues from its own value.
        """
        targets = self._arrays()
        masters = {f"master.{i}" for i in range(len(self.params))}
        fresh = {name: zeros_like(targets[name]) for name in masters & targets.keys()}
        given = {name: x for name, x in state.items() if name in targets or name not in masters}
        restore(targets, {**fresh, **given}, strict=True)
        self.steps = int(targets["steps"])

    def _zeros(self) -> list[Array]:
        """One array of state for each parameter, in float32 at least."""
        return [zeros_like(x, dtypes.result_type(x, dtypes.float32)) for x in self.params]

    @abc.abstractmethod
    def _update(self, grads: list[Array]) -> None: ...


class SGD(Optimizer):
    """Gradient descent, with momentum and weight decay if they are given."""

    def __init__(
        self,
        params: Iterable[Array],
        lr: float | Schedule = 1e-3,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(params, lr)
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.nesterov = nesterov
        self._state["velocity"] = self._zeros() if momentum else []

    def _update(self, grads: list[Array]) -> None:
        if self.momentum and not self._state["velocity"]:
            self._state["velocity"] = self._zeros()
        settings = self.current_lr, self.momentum, self.weight_decay, bool(self.nesterov)
        _core.sgd_step(
            self.params, grads, self._state["velocity"], self._master_copies(), *settings
        )


class AdamW(Optimizer):
    """Adam with decoupled weight decay. With ``weight_decay=0`` it is plain Adam."""

    def __init__(
        self,
        params: Iterable[Array],
        lr: float | Schedule = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr)
        self.betas = betas
        self.eps = eps
        self.weight_decay = weight_decay
        self._state = {"mean": self._zeros(), "square": self._zeros()}

    def _update(self, grads: list[Array]) -> None:
        settings = self.steps + 1, self.current_lr, *self.betas, self.eps, self.weight_decay
        moments = self._state["mean"], self._state["square"]
        _core.adamw_step(self.params, grads, *moments, self._master_copies(), *settings)


def clip_grad_norm(grads: Iterable[Array], max_norm: float) -> tuple[list[Array], Array]:
    """The gradients, scaled to a joint 2-norm of at most ``max_norm``, and the norm before."""
    *clipped, norm = _core.clip_grad_norm([grads] if is_array(grads) else grads, max_norm)
    return clipped, norm


class _Schedule:
    """A formula, which pickles as the public call that made it."""

    def __init__(self, rate: Schedule, maker: Callable[..., Schedule], *arguments: object) -> None:
        self._rate = rate
        self._call = maker, arguments

    def __call__(self, step: int) -> float:
        return self._rate(step)

    def __reduce__(self) -> tuple[Callable[..., Schedule], tuple[object, ...]]:
        return self._call


def _anneal(lr: float, final_lr: float, steps: int, curved: bool, step: int) -> float:
    progress = min(step / steps, 1.0)
    return lr + (final_lr - lr) * ((1 - math.cos(math.pi * progress)) / 2 if curved else progress)


def _multiply(lr: float, gamma: float, period: int, step: int) -> float:
    return lr * gamma ** (step // period)


def _rise(steps: int, then: float | Schedule, step: int) -> float:
    rate = then(max(step - steps, 0)) if callable(then) else then
    return rate * (step + 1) / steps if step < steps else rate


def _positive(steps: int) -> int:
    if steps < 1:
        raise ValueError(f"a schedule needs at least 1 step, but got {steps}")
    return steps


def linear_decay(lr: float, steps: int, final_lr: float = 0.0) -> Schedule:
    """From ``lr`` to ``final_lr`` in a straight line over ``steps``, and then constant."""
    rate = partial(_anneal, lr, final_lr, _positive(steps), False)
    return _Schedule(rate, linear_decay, lr, steps, final_lr)


def cosine_decay(lr: float, steps: int, final_lr: float = 0.0) -> Schedule:
    """From ``lr`` to ``final_lr`` along half a cosine over ``steps``, and then constant."""
    rate = partial(_anneal, lr, final_lr, _positive(steps), True)
    return _Schedule(rate, cosine_decay, lr, steps, final_lr)


def exponential_decay(lr: float, gamma: float) -> Schedule:
    """``lr``, times ``gamma`` after each step."""
    return _Schedule(partial(_multiply, lr, gamma, 1), exponential_decay, lr, gamma)


def step_decay(lr: float, step_size: int, gamma: float = 0.1) -> Schedule:
    """``lr``, times ``gamma`` after each ``step_size`` steps."""
    rate = partial(_multiply, lr, gamma, _positive(step_size))
    return _Schedule(rate, step_decay, lr, step_size, gamma)


def warmup(steps: int, then: float | Schedule) -> Schedule:
    """Rise in a straight line over ``steps`` to a rate, or to a schedule that then starts."""
    return _Schedule(partial(_rise, steps, then), warmup, steps, then)
