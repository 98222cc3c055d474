"""The loop over time and the loop that relaxes the pressure are both compiled."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

N, DT, NU = 81, 0.001, 0.1
DX = 2 / (N - 1)


def ddx(f: Any) -> Any:
    return (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * DX)


def ddy(f: Any) -> Any:
    return (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * DX)


def neighbours(f: Any) -> Any:
    return f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1]


def lap(f: Any) -> Any:
    return (neighbours(f) - 4 * f[1:-1, 1:-1]) / DX**2


def relax(p: Any, b: Any) -> Any:
    walled = jnp.pad(neighbours(p) / 4 - DX**2 / 4 * b, ((1, 0), (1, 1)), mode="edge")
    return jnp.pad(walled, ((0, 1), (0, 0)))


def step(_: Any, state: Any) -> Any:
    u, v, p = state
    b = (ddx(u) + ddy(v)) / DT - ddx(u) ** 2 - 2 * ddy(u) * ddx(v) - ddy(v) ** 2
    p = jax.lax.fori_loop(0, 50, lambda _, p: relax(p, b), p)
    uc, vc = u[1:-1, 1:-1], v[1:-1, 1:-1]
    new_u = uc + DT * (-uc * ddx(u) - vc * ddy(u) - ddx(p) + NU * lap(u))
    new_v = vc + DT * (-uc * ddx(v) - vc * ddy(v) - ddy(p) + NU * lap(v))
    return jnp.pad(new_u, 1).at[-1].set(1.0), jnp.pad(new_v, 1), p


@jax.jit
def simulate(rest: Any) -> Any:
    return jax.lax.fori_loop(0, 100, step, (rest, rest, rest))


def run() -> tuple[Any, ...]:
    return tuple(simulate(jnp.zeros((N, N))))
