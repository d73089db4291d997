"""Show what a sweep costs beyond its runs' own work, and how its memory grows.

Usage: sweep.py LANGKERN_EXECUTABLE
"""

import sys
import tempfile
from pathlib import Path

from memory import monitor

SPEC = """
name: sweep
use: [stacks/offline]
task:
  description: Sentences from film reviews.
  labels: [negative, positive]
  eval: {file: rows.csv}
features: [{embedder: {plugin: lexical, dimensions: 256}}]
seeds:
  texts:
    negative: [a dull and tired film, the worst acting in years, nothing here works]
    positive: [a warm and clever film, the best acting in years, every scene delights]
chain: {count: 2, steps: %(steps)d}
sweep:
  grid:
    search.c: %(costs)s
    kernel.gamma: %(gammas)s
repeats: %(repeats)d
"""
GAMMAS = list(range(1, 11))
REPEATS = 5


def measure(langkern: str, steps: int, cost_count: int) -> None:
    """Run a sweep over so many values of C."""
    costs = list(range(1, cost_count + 1))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "rows.csv").write_text("text,label\n" + "a tired plot,negative\na clever plot,positive\n" * 20)
        (folder / "spec.yaml").write_text(SPEC % {"steps": steps, "costs": costs, "gammas": GAMMAS, "repeats": REPEATS})
        sweep = monitor(langkern, "run", folder / "spec.yaml", "--out", folder / "out", interval=0.5)
        report_bytes = (folder / "out/report.html").stat().st_size

    runs = len(costs) * len(GAMMAS) * REPEATS
    print(f"{runs} runs of {steps} steps: {1000 * sweep.seconds / runs:.0f} ms each", end=", ")
    print(f"{max(sweep.memory) / 1e6:.0f} MB at most, a report of {report_bytes / 1e6:.1f} MB", flush=True)


def main(langkern: str) -> None:
    # With no steps, a run is little more than its checks, its files and its part of the report.
    measure(langkern, steps=0, cost_count=20)
    measure(langkern, steps=4, cost_count=2)
    measure(langkern, steps=4, cost_count=20)


if __name__ == "__main__":
    main(sys.argv[1])
