"""Each step builds the new ring from its interior."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

N, NU = 2000, 0.01
DX = 2 * jnp.pi / N
DT = 0.2 * DX**2 / NU


def step(_: Any, u: Any) -> Any:
    inner = (
        u[1:-1]
        - u[1:-1] * DT / DX * (u[1:-1] - u[:-2])
        + NU * DT / DX**2 * (u[2:] - 2 * u[1:-1] + u[:-2])
    )
    return jnp.concatenate([inner[-1:], inner, inner[:1]])


@jax.jit
def simulate(u: Any) -> Any:
    return jax.lax.fori_loop(0, 8000, step, u)


def run() -> tuple[Any, ...]:
    return (simulate(1.5 + jnp.sin(jnp.arange(N) * DX)),)
