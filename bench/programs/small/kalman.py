"""A Kalman filter for a point in a plane, with its log-likelihood."""

from typing import Any

import numpy as np
from numpy.random import default_rng


def run() -> tuple[Any, ...]:
    dt, n = 0.1, 3000
    F = np.array([[1, 0, dt, 0], [0, 1, 0, dt], [0, 0, 1, 0], [0, 0, 0, 1]])
    H = np.eye(2, 4)
    Q = np.diag([1e-4, 1e-4, 1e-2, 1e-2])
    R = 0.25 * np.identity(2)
    t = np.arange(n) * dt
    noise = default_rng(8).normal(0, 0.5, (n, 2))
    zs = np.c_[10 * np.cos(0.1 * t), 10 * np.sin(0.1 * t)] + noise
    x, P = np.zeros(4), np.eye(4) * 10
    xs = np.empty((n, 4))
    loglik = 0.0
    for k, z in enumerate(zs):
        x = F @ x
        P = F @ P @ F.T + Q
        y = z - H @ x
        S = H @ P @ H.T + R
        Sinv = np.linalg.inv(S)
        K = P @ H.T @ Sinv
        x = x + K @ y
        P = (np.eye(4) - K @ H) @ P
        loglik -= 0.5 * (y @ Sinv @ y + np.log(np.linalg.det(2 * np.pi * S)))
        xs[k] = x
    return xs, P, np.array(loglik)
