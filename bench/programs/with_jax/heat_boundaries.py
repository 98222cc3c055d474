"""All three species advance together."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def step(_: Any, q: Any) -> Any:
    alphas = jnp.array([0.1, 0.2, 0.24])[:, None, None]
    centre = q[:, 1:-1, 1:-1]
    inner = centre + alphas * (
        q[:, 2:, 1:-1] + q[:, :-2, 1:-1] + q[:, 1:-1, 2:] + q[:, 1:-1, :-2] - 4 * centre
    )
    rows = jnp.concatenate([inner[:, :1], inner, inner[:, -1:]], axis=1)
    return jnp.pad(rows, ((0, 0), (0, 0), (1, 1)), constant_values=((0, 0), (0, 0), (1, 0)))


@jax.jit
def simulate(state: Any) -> Any:
    return jax.lax.fori_loop(0, 300, step, state)


def run() -> tuple[Any, ...]:
    return (simulate(jnp.zeros((3, 200, 200)).at[:, 80:120, 80:120].set(2.0)),)
