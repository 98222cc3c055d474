"""The path of a six-jointed arm's tip, by a chain of 4x4 transforms for each pose."""

from typing import Any

import numpy as np

LINKS = [
    (0.0, 1.57, 0.09),
    (-0.42, 0.0, 0.0),
    (-0.39, 0.0, 0.0),
    (0.0, 1.57, 0.11),
    (0.0, -1.57, 0.09),
    (0.0, 0.0, 0.08),
]


def transform(theta: Any, a: float, alpha: float, d: float) -> Any:
    ct, st, ca, sa = np.cos(theta), np.sin(theta), np.cos(alpha), np.sin(alpha)
    return np.array(
        [
            [ct, -st * ca, st * sa, a * ct],
            [st, ct * ca, -ct * sa, a * st],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
    )


def run() -> tuple[Any, ...]:
    poses = np.sin(np.outer(np.linspace(0, 10, 4000), np.arange(1, 7)))
    path = []
    for angles in poses:
        T = np.eye(4)
        for theta, link in zip(angles, LINKS, strict=True):
            T = T @ transform(theta, *link)
        path.append(T[:3, 3])
    return (np.array(path),)
