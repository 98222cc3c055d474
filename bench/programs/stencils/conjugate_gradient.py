"""Poisson's equation by conjugate gradients, which reads the residual each turn."""

from typing import Any

import numpy as np


def laplacian(u: Any) -> Any:
    out = 4 * u
    out[1:, :] -= u[:-1, :]
    out[:-1, :] -= u[1:, :]
    out[:, 1:] -= u[:, :-1]
    out[:, :-1] -= u[:, 1:]
    return out


def run() -> tuple[Any, ...]:
    n = 256
    x = np.linspace(0, 1, n)
    X, Y = np.meshgrid(x, x)
    b = np.exp(-50 * ((X - 0.3) ** 2 + (Y - 0.6) ** 2)).ravel()
    A = lambda v: laplacian(v.reshape(n, n)).ravel()
    u = np.zeros_like(b)
    r = b - A(u)
    p = r.copy()
    rs = r @ r
    for _ in range(2000):
        Ap = A(p)
        alpha = rs / np.dot(p, Ap)
        u += alpha * p
        r -= alpha * Ap
        rs_new = r @ r
        if np.sqrt(rs_new) < 1e-9:
            break
        p = r + (rs_new / rs) * p
        rs = rs_new
    return (u.reshape(n, n),)
