"""The default stack as a whole: the quickstart, and SST-2 at the paper's size beside a loop on scikit-learn.

Usage: whole.py LANGKERN_EXECUTABLE, with LANGKERN_DATA set.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from fitting import rbf_gram
from race import ask, race
from watch import watch

GRID = [10.0**power for power in range(-2, 11)]
PAPER_SIZE = ["glue/sst2-small", "--set=seeds.per_class=100", "--set=chain.steps=400"]
# The peer does the work of one round in this many, and its time is multiplied by that.
SAMPLE, REFRESH = 5, 10


def replay(gram: Any, y: Any, seeds: int, trace: list[dict[str, Any]]) -> float:
    """Return the seconds that scikit-learn needs for the searches and refits in a trace."""

    def fit(rows: Any, c: float, block: Any) -> Any:
        return SVC(kernel="precomputed", C=c, class_weight="balanced").fit(block, y[rows])

    def search(rows: Any, c: float) -> None:
        for train, test in StratifiedKFold(5).split(rows, y[rows]):
            block, held_out = gram[np.ix_(rows[train], rows[train])], gram[np.ix_(rows[test], rows[train])]
            for c0 in GRID:
                fit(rows[train], c0 / len(train), block).decision_function(held_out)
        fit(rows, c, gram[np.ix_(rows, rows)])

    seconds, sets = 0.0, {row["chain"]: list(range(seeds)) for row in trace}
    searched: dict[int, int] = {}
    for i, row in enumerate(trace):
        own, began = sets[row["chain"]], time.perf_counter()
        sampled = row["step"] // REFRESH % SAMPLE == SAMPLE // 2
        # Like ours, it searches only a set that has changed, and refits only where the short cut does not decide.
        if row["step"] % REFRESH == 0 and searched.get(row["chain"]) != len(own):
            searched[row["chain"]] = len(own)
            if sampled:
                search(np.array(own), row["c"])
        if sampled and row["alpha_parent"] is not None:
            rows = np.array([*own, seeds + i])
            fit(rows, row["c"], gram[np.ix_(rows, rows)]).decision_function(gram[np.ix_(rows[-1:], rows)])
        if row["accepted"]:
            own.append(seeds + i)
        seconds += time.perf_counter() - began
    return SAMPLE * seconds


def beside_the_peer(title: str, folder: Path, *sets: str) -> None:
    def ours() -> float:
        out = Path(tempfile.mkdtemp(dir=folder))
        watch(sys.argv[1], "run", *PAPER_SIZE, *sets, "--set=task.eval=null", "--out", out, cache=folder, every=60)
        runs[:] = (out / "runs").iterdir()
        return float(logged("chains ended")[0]["seconds"])

    def logged(message: str) -> list[Any]:
        lines = (runs[0] / "log.jsonl").read_text().splitlines()
        return [row for row in map(json.loads, lines) if row["message"] == message]

    runs: list[Path] = []
    ours()
    seeds = logged("seed")
    trace = pyarrow.parquet.read_table(runs[0] / "trace.parquet").to_pylist()
    _, embedded = ask([sys.argv[1], "embed"], [row["text"] or "" for row in seeds + trace])
    x, y = np.array([line["vector"] for line in embedded]), np.array([row["label"] or "" for row in seeds + trace])
    gram, y = rbf_gram(x, 1 / (x.shape[1] * x[: len(seeds)].var())), y == "positive"
    race(title, "s", {"langkern": ours}, {"scikit-learn": lambda: replay(gram, y, len(seeds), trace)})
    accepted, refits = sum(row["accepted"] for row in trace), sum(row["alpha_parent"] is not None for row in trace)
    print(f"  {accepted} accepted, {refits} refits")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def run(title: str, *arguments: str, every: float) -> None:
            got = watch(
                sys.argv[1], "run", *arguments, "--out", tempfile.mkdtemp(dir=folder), cache=folder, every=every
            )
            peak = f", {max(got.memory) / 1e9:.2f} GB at most" if len(got.memory) > 1 else ""
            print(f"{title}: {got.seconds:.1f} s{peak}", flush=True)

        ask([sys.argv[1], "generate"], ["The models are downloaded first."])
        ask([sys.argv[1], "embed"], ["The models are downloaded first."])
        run("The quickstart", "quickstart", every=1)
        run("The paper's size", *PAPER_SIZE, every=1)
        run("  from cached replies", *PAPER_SIZE, every=600)
        run("  from cached replies, with the paper's grid", *PAPER_SIZE, f"--set=search.c0={GRID}", every=600)
        beside_the_peer("The chains' machine work, with the paper's grid", folder, f"--set=search.c0={GRID}")
        beside_the_peer("The same, accepting all", folder, f"--set=search.c0={GRID}", "--set=chain.accept=all")
