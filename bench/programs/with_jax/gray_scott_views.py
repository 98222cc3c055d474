"""Each step writes the new interior, and leaves the border of zeros."""

from typing import Any

import jax
import jax.numpy as jnp
from numpy.random import default_rng

jax.config.update("jax_enable_x64", True)


def laplacian(Z: Any) -> Any:
    return Z[:-2, 1:-1] + Z[1:-1, :-2] - 4 * Z[1:-1, 1:-1] + Z[1:-1, 2:] + Z[2:, 1:-1]


def step(_: Any, state: Any) -> Any:
    Du, Dv, F, k = 0.16, 0.08, 0.060, 0.062
    U, V = state
    u, v = U[1:-1, 1:-1], V[1:-1, 1:-1]
    uvv = u * v * v
    u += Du * laplacian(U) - uvv + F * (1 - u)
    v += Dv * laplacian(V) + uvv - (F + k) * v
    return U.at[1:-1, 1:-1].set(u), V.at[1:-1, 1:-1].set(v)


@jax.jit
def simulate(noise: Any) -> Any:
    n, r = 256, 20
    middle = slice(n // 2 - r, n // 2 + r)
    U = jnp.pad(jnp.ones((n, n)), 1).at[middle, middle].set(0.5) + jnp.pad(0.05 * noise[0], 1)
    V = jnp.zeros_like(U).at[middle, middle].set(0.25) + jnp.pad(0.05 * noise[1], 1)
    return jax.lax.fori_loop(0, 300, step, (U, V))


def run() -> tuple[Any, ...]:
    return tuple(simulate(default_rng(3).random((2, 256, 256))))
