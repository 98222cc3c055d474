"""Keeps the state of the process from counting against a library that is being timed."""

import ctypes
import time

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # Options of glibc's mallopt.


def keep_freed_pages() -> None:
    """A peer that allocates each result then stops faulting its pages in."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def wait_until_idle() -> None:
    """Lets the other threads stop, for at most 0.3 s.

    OpenBLAS's threads spin after a product, and ours compile in the background. Either would take a
    core from the library whose turn is next.
    """
    pause = 0.005
    for _ in range(60):
        used = time.process_time()
        time.sleep(pause)
        if time.process_time() - used < pause / 5:
            return
