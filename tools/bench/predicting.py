"""Show that predict's memory does not grow with the rows.

Usage: predicting.py LANGKERN_EXECUTABLE
"""

import sys
import tempfile
from pathlib import Path

from memory import monitor

# This is the quickest real embedder.
EMBEDDER = "{plugin: local, model: sentence-transformers/all-MiniLM-L6-v2, precision: w8a8}"


def main(langkern: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "model"
        table = Path(scratch) / "rows.csv"
        overrides = [f"--set=features.0.embedder={EMBEDDER}", "--set=chain.accept=none"]
        monitor(langkern, "run", "quickstart", *overrides, "--out", model)
        for rows in (10_000, 100_000):
            # The texts are short, and no two are alike, so none is answered from memory.
            table.write_text("id,text\n" + "".join(f"{i},dull {i}\n" for i in range(rows)))
            run = monitor(langkern, "predict", model, table, "--out", Path(scratch) / f"sorted-{rows}.csv")
            print(f"{rows} rows: {rows / run.seconds:.0f} a second, {max(run.memory) / 1e6:.0f} MB at most", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
