"""Gravity between all pairs of 400 bodies, integrated by leapfrog."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(2)
POSITIONS, VELOCITIES = rng.normal(size=(2, 400, 3))


def acceleration(pos: Any, mass: Any) -> Any:
    diff = pos[None, :, :] - pos[:, None, :]
    dist2 = np.sum(diff**2, axis=-1) + 0.1**2
    return np.sum(diff * (mass * dist2**-1.5)[:, :, None], axis=1)


def run() -> tuple[Any, ...]:
    pos, vel = np.array(POSITIONS), np.array(VELOCITIES)
    mass = np.full(len(pos), 20 / len(pos))
    vel -= vel.mean(axis=0)
    dt = 0.01
    acc = acceleration(pos, mass)
    kinetic = []
    for _ in range(20):
        vel += acc * dt / 2
        pos += vel * dt
        acc = acceleration(pos, mass)
        vel += acc * dt / 2
        kinetic.append(0.5 * np.sum(mass[:, None] * vel**2))
    return pos, vel, np.array(kinetic)
