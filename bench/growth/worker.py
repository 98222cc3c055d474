"""The process in which one library runs one program. Prints its seconds, peak bytes and result."""

import importlib
import re
import resource
import sys
import time
from pathlib import Path

from .programs import PROGRAMS

MEMORY_CAP = 2 << 30


def peak_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) << 10


def main(name: str, library: str, size: int) -> None:
    """The peak counts from before the library's import, and the time from after it."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    before = peak_bytes()
    np = importlib.import_module(library)
    start = time.perf_counter()
    result = PROGRAMS[name].run(np, size)
    print(time.perf_counter() - start, peak_bytes() - before, result)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
