"""What the jobs share."""

import sys
import time
import zlib
from collections.abc import Callable


def repeat(step: Callable[[], object]) -> None:
    """Warms up, and then times as many steps as the first argument says."""
    steps = int(sys.argv[1])
    for _ in range(3):
        step()
    start = time.perf_counter()
    for _ in range(steps):
        step()
    print(f"steps a second: {steps / (time.perf_counter() - start)}", flush=True)


def print_result(result: bytes) -> None:
    print(f"result: {zlib.crc32(result)}", flush=True)
