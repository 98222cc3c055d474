"""Great-circle distances between all customers and all depots, and each customer's nearest."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(1)
CUSTOMERS = rng.uniform((35, -10), (60, 30), (6000, 2))
DEPOTS = rng.uniform((35, -10), (60, 30), (700, 2))


def haversine(lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    a = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * 6371.0 * np.arctan2(np.sqrt(a), np.sqrt(1 - a))


def run() -> tuple[Any, ...]:
    customers = np.array(CUSTOMERS) * np.pi / 180
    depots = np.array(DEPOTS) * np.pi / 180
    km = haversine(customers[:, 0, None], customers[:, 1, None], depots[:, 0], depots[:, 1])
    return km.argmin(axis=1), km.min(axis=1), (km < 100).sum(axis=0)
