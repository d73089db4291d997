"""Show that predict's memory does not grow with the rows.

Usage: predicting.py LANGKERN_EXECUTABLE
"""

import sys
import tempfile
from pathlib import Path

from watch import watch

if __name__ == "__main__":
    langkern = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # The quickest real embedder, and short texts.
        embedder = "{plugin: local, model: sentence-transformers/all-MiniLM-L6-v2, precision: int8}"
        sets = [f"--set=features.0.embedder={embedder}", "--set=chain.accept=none"]
        watch(langkern, "run", "quickstart", *sets, "--out", folder / "model")
        for rows in (10_000, 100_000):
            # No two rows are alike, so none is answered from memory.
            (folder / "rows.csv").write_text("id,text\n" + "".join(f"{i},dull {i}\n" for i in range(rows)))
            got = watch(langkern, "predict", folder / "model", folder / "rows.csv", "--out", folder / "sorted.csv")
            print(f"{rows} rows: {rows / got.seconds:.0f} a second, {max(got.memory) / 1e6:.0f} MB at most", flush=True)
