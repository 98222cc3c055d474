"""The probe's readings are the outputs of a scan."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

NX, NY, STEPS = 300, 400, 250


@jax.jit
def simulate(eps: Any) -> Any:
    def step(fields: Any, t: Any) -> Any:
        ez, hx, hy = fields
        hx -= 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy += 0.5 * (ez[1:, :] - ez[:-1, :])
        curl = hy[1:, 1:-1] - hy[:-1, 1:-1] - hx[1:-1, 1:] + hx[1:-1, :-1]
        ez += jnp.pad(0.5 * curl / eps[1:-1, 1:-1], 1)
        ez = ez.at[NX // 2, NY // 2].add(jnp.sin(0.2 * t))
        return (ez, hx, hy), ez[180, 200]

    start = jnp.zeros((NX, NY)), jnp.zeros((NX, NY - 1)), jnp.zeros((NX - 1, NY))
    fields, probe = jax.lax.scan(step, start, jnp.arange(STEPS))
    return *fields, probe


def run() -> tuple[Any, ...]:
    return tuple(simulate(jnp.ones((NX, NY)).at[170:220, 150:250].set(4.0)))
