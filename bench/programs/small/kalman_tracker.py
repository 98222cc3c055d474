"""A Kalman filter that follows position, speed and acceleration from noisy positions."""

from typing import Any

import numpy as np
from numpy.random import default_rng

NOISE = default_rng(13).normal(0, 0.5, 8000)


def run() -> tuple[Any, ...]:
    dt = 0.05
    F = np.array([[1, dt, dt**2 / 2], [0, 1, dt], [0, 0, 1]])
    H = np.array([[1.0, 0.0, 0.0]])
    Q, R = 1e-3 * np.eye(3), 0.25
    measured = 10 * np.sin(0.01 * np.arange(len(NOISE))) + np.array(NOISE)
    x, P = np.zeros((3, 1)), 10 * np.eye(3)
    estimates = np.zeros((len(measured), 3))
    for k, z in enumerate(measured):
        x = F @ x
        P = F @ P @ F.T + Q
        K = P @ H.T / (H @ P @ H.T + R)
        x = x + K * (z - H @ x)
        P = (np.eye(3) - K @ H) @ P
        estimates[k] = x.ravel()
    return estimates, P
