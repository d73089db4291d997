"""Show what a sweep costs beyond its runs' own work, and how its memory grows.

Usage: sweep.py LANGKERN_EXECUTABLE
"""

import sys
import tempfile
from pathlib import Path

from watch import watch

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
chain: {count: 2, steps: %d}
sweep:
  grid:
    search.c: %s
    kernel.gamma: %s
repeats: 5
"""

if __name__ == "__main__":
    # With no steps, a run is little more than its checks, its files and its part of the report.
    for steps, values in ((0, 20), (4, 2), (4, 20)):
        with tempfile.TemporaryDirectory() as scratch:
            folder, runs = Path(scratch), 50 * values
            (folder / "rows.csv").write_text("text,label\n" + "a tired plot,negative\na clever plot,positive\n" * 20)
            (folder / "spec.yaml").write_text(SPEC % (steps, list(range(1, values + 1)), list(range(1, 11))))
            got = watch(sys.argv[1], "run", folder / "spec.yaml", "--out", folder / "out", every=0.5)
            page = (folder / "out/report.html").stat().st_size
        print(f"{runs} runs of {steps} steps: {1000 * got.seconds / runs:.0f} ms each", end=", ")
        print(f"{max(got.memory) / 1e6:.0f} MB at most, a report of {page / 1e6:.1f} MB", flush=True)
