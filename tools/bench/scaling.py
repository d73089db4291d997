"""Show how the large methods' time and memory grow, from a1a.t to ten times its rows. Linux only.

Usage: scaling.py LANGKERN_EXECUTABLE, with LANGKERN_DATA set.
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from watch import watch


def measure(train: Path, test: Path, choice: str) -> tuple[float, float]:
    run = watch(sys.argv[1], "fit", train, "--test", test, "--set", choice)
    got, peak = json.loads(run.output), max(run.memory)
    print(f"{choice}: {got['rows']} rows, {got['seconds']:.1f} s, {peak / 1e6:.0f} MB", end=", ")
    print(f"accuracy {got['accuracy']:.4f}, {got['stop']}", flush=True)
    return got["seconds"], peak


def tenfold(source: Path, target: Path) -> None:
    """Write each row ten times, nine of them without one random feature, so that few are duplicates."""
    rng = random.Random(1)
    with target.open("w") as out:
        for copy in range(10):
            for line in source.read_text().splitlines():
                cells = line.split()
                if copy:
                    del cells[rng.randrange(1, len(cells))]
                print(*cells, file=out)


if __name__ == "__main__":
    folder = Path(os.environ["LANGKERN_DATA"]) / "libsvm"
    with tempfile.TemporaryDirectory() as scratch:
        larger = Path(scratch) / "tenfold"
        tenfold(folder / "a1a.t", larger)
        for choice in ("solver.plugin=falkon", "kernel.plugin=nystrom"):
            small, large = (measure(train, folder / "a1a", choice) for train in (folder / "a1a.t", larger))
            print(f"{choice}: {large[0] / small[0]:.1f} times the time, {large[1] / small[1]:.1f} times the memory")
