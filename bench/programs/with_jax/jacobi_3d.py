"""Two sweeps a turn, so that XLA alternates between two buffers and copies neither."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def sweep(_: Any, a: Any) -> Any:
    mean = (
        a[2:, 1:-1, 1:-1]
        + a[:-2, 1:-1, 1:-1]
        + a[1:-1, 2:, 1:-1]
        + a[1:-1, :-2, 1:-1]
        + a[1:-1, 1:-1, 2:]
        + a[1:-1, 1:-1, :-2]
    ) / 6
    return jnp.pad(mean, 1).at[0].set(100.0)


@jax.jit
def simulate(a: Any) -> Any:
    return jax.lax.fori_loop(0, 100, sweep, a, unroll=2)


def run() -> tuple[Any, ...]:
    return (simulate(jnp.zeros((70, 70, 70)).at[0].set(100.0)),)
