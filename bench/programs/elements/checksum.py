"""The CRC-32 of some bytes, through a table."""

from typing import Any

import numpy as np
from numpy.random import default_rng

DATA = default_rng(15).integers(0, 256, 200_000, dtype="uint8")


def make_table() -> Any:
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = np.where(table & 1, (table >> 1) ^ 0xEDB88320, table >> 1)
    return table


def run() -> tuple[Any, ...]:
    table = make_table()
    crc = 0xFFFFFFFF
    for byte in np.array(DATA):
        crc = table[(crc & 0xFF) ^ byte] ^ (crc >> 8)
    return (crc ^ 0xFFFFFFFF,)
