"""Show how the time and memory of the methods for large data grow, from a1a.t to ten times its rows.

Usage: scaling.py LANGKERN_EXECUTABLE, on Linux, with LANGKERN_DATA set.
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from memory import monitor


def measure(langkern: str, train: Path, test: Path, override: str) -> tuple[float, float]:
    """Return the seconds and the peak memory of one fit."""
    run = monitor(langkern, "fit", train, "--test", test, "--set", override)
    result = json.loads(run.output)
    peak = max(run.memory)
    print(f"{override}: {result['rows']} rows, {result['seconds']:.1f} s, {peak / 1e6:.0f} MB", end=", ")
    print(f"accuracy {result['accuracy']:.4f}, {result['stop']}", flush=True)
    return result["seconds"], peak


def write_tenfold(source: Path, target: Path) -> None:
    """Write each row ten times, nine of them without one random feature, so that few are duplicates."""
    rng = random.Random(1)
    with target.open("w") as out:
        for copy in range(10):
            for line in source.read_text().splitlines():
                cells = line.split()
                if copy > 0:
                    del cells[rng.randrange(1, len(cells))]
                print(*cells, file=out)


def main(langkern: str) -> None:
    folder = Path(os.environ["LANGKERN_DATA"]) / "libsvm"
    small = folder / "a1a.t"
    test = folder / "a1a"
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch) / "tenfold"
        write_tenfold(small, large)
        for override in ("solver.plugin=falkon", "kernel.plugin=nystrom"):
            small_seconds, small_peak = measure(langkern, small, test, override)
            large_seconds, large_peak = measure(langkern, large, test, override)
            time_ratio = large_seconds / small_seconds
            memory_ratio = large_peak / small_peak
            print(f"{override}: {time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory")


if __name__ == "__main__":
    main(sys.argv[1])
