"""Flow in a cavity with a moving lid, after Barba's "12 steps to Navier-Stokes"."""

from typing import Any

import numpy as np


def pressure_poisson(p: Any, b: Any, dx: float, nit: int) -> None:
    for _ in range(nit):
        pn = p.copy()
        p[1:-1, 1:-1] = (
            pn[1:-1, 2:] + pn[1:-1, :-2] + pn[2:, 1:-1] + pn[:-2, 1:-1]
        ) / 4 - dx**2 / 4 * b
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0


def run() -> tuple[Any, ...]:
    n, dt, nu = 81, 0.001, 0.1
    dx = 2 / (n - 1)
    u, v, p = np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n))
    ddx = lambda f: (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * dx)
    ddy = lambda f: (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * dx)
    lap = (
        lambda f: (f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1] - 4 * f[1:-1, 1:-1])
        / dx**2
    )
    for _ in range(100):
        un, vn = u.copy(), v.copy()
        b = (ddx(u) + ddy(v)) / dt - ddx(u) ** 2 - 2 * ddy(u) * ddx(v) - ddy(v) ** 2
        pressure_poisson(p, b, dx, 50)
        uc, vc = un[1:-1, 1:-1], vn[1:-1, 1:-1]
        u[1:-1, 1:-1] = uc + dt * (-uc * ddx(un) - vc * ddy(un) - ddx(p) + nu * lap(un))
        v[1:-1, 1:-1] = vc + dt * (-uc * ddx(vn) - vc * ddy(vn) - ddy(p) + nu * lap(vn))
        u[0, :] = u[:, 0] = u[:, -1] = 0
        u[-1, :] = 1
        v[0, :] = v[-1, :] = v[:, 0] = v[:, -1] = 0
    return u, v, p
