"""The test of the residual is the condition of a compiled loop."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def laplacian(u: Any) -> Any:
    padded = jnp.pad(u, 1)
    return 4 * u - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]


def step(state: Any) -> Any:
    turn, u, r, p, rs = state
    Ap = laplacian(p)
    alpha = rs / jnp.vdot(p, Ap)
    u += alpha * p
    r -= alpha * Ap
    rs_new = jnp.vdot(r, r)
    return turn + 1, u, r, r + (rs_new / rs) * p, rs_new


def goes_on(state: Any) -> Any:
    return (state[0] < 2000) & (jnp.sqrt(state[-1]) >= 1e-9)


@jax.jit
def solve(x: Any) -> Any:
    b = jnp.exp(-50 * ((x - 0.3) ** 2 + (x[:, None] - 0.6) ** 2))
    return jax.lax.while_loop(goes_on, step, (0, jnp.zeros_like(b), b, b, jnp.vdot(b, b)))[1]


def run() -> tuple[Any, ...]:
    return (solve(jnp.linspace(0, 1, 256)),)
