"""Time whole runs with the default models: SST-2 at the paper's size beside a loop on scikit-learn.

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
from memory import monitor
from timing import compare, time_lines

# These are the paper's values of c0, which is C times the number of rows.
GRID = [10.0**power for power in range(-2, 11)]
PAPER_GRID = f"--set=search.c0={GRID}"
PAPER_SIZE = ["glue/sst2-small", "--set=seeds.per_class=100", "--set=chain.steps=400"]
# A round is this many steps, and begins with a search for C.
ROUND_STEPS = 10
# To save time, the peer does the work of only one round in this many, and its time is multiplied by that.
SAMPLING = 5


class Peer:
    """Does a chain's machine work with scikit-learn. A row is an index into the seeds, followed by the trace."""

    def __init__(self, gram: Any, y: Any) -> None:
        self.gram = gram
        self.y = y

    def block(self, rows: Any, columns: Any) -> Any:
        return self.gram[np.ix_(rows, columns)]

    def fit(self, rows: Any, c: float, block: Any) -> Any:
        return SVC(kernel="precomputed", C=c, class_weight="balanced").fit(block, self.y[rows])

    def search(self, rows: Any, chosen_c: float) -> None:
        """Cross-validate each value in the grid, and then fit all the rows with the C that langkern chose."""
        for train_index, test_index in StratifiedKFold(5).split(rows, self.y[rows]):
            train = rows[train_index]
            train_block = self.block(train, train)
            test_block = self.block(rows[test_index], train)
            for c0 in GRID:
                self.fit(train, c0 / len(train), train_block).decision_function(test_block)
        self.fit(rows, chosen_c, self.block(rows, rows))

    def refit(self, rows: Any, c: float) -> None:
        """Fit the rows, and evaluate the machine at the last, which is the candidate."""
        svm = self.fit(rows, c, self.block(rows, rows))
        svm.decision_function(self.block(rows[-1:], rows))

    def replay(self, seed_count: int, trace: list[dict[str, Any]]) -> float:
        """Return the seconds that the searches and refits in a trace take."""
        rows_of_chain = {step["chain"]: list(range(seed_count)) for step in trace}
        size_at_last_search: dict[int, int] = {}
        seconds = 0.0
        for i, step in enumerate(trace):
            start = time.perf_counter()
            chain = step["chain"]
            rows = rows_of_chain[chain]
            candidate = seed_count + i
            round_number, step_in_round = divmod(step["step"], ROUND_STEPS)
            sampled = round_number % SAMPLING == SAMPLING // 2

            # Like langkern, the peer searches only if the rows have changed, and refits only where langkern had to.
            if step_in_round == 0 and size_at_last_search.get(chain) != len(rows):
                size_at_last_search[chain] = len(rows)
                if sampled:
                    self.search(np.array(rows), step["c"])
            if sampled and was_refitted(step):
                self.refit(np.array([*rows, candidate]), step["c"])
            if step["accepted"]:
                rows.append(candidate)
            seconds += time.perf_counter() - start
        return SAMPLING * seconds


def was_refitted(step: dict[str, Any]) -> bool:
    return step["alpha_parent"] is not None


def run_chains(langkern: str, folder: Path, overrides: tuple[str, ...]) -> Path:
    """Run the chains at the paper's size, with no evaluation, and return the run's folder."""
    out = Path(tempfile.mkdtemp(dir=folder))
    monitor(langkern, "run", *PAPER_SIZE, *overrides, "--set=task.eval=null", "--out", out, cache=folder, interval=None)
    return next((out / "runs").iterdir())


def read_log(run: Path, message: str) -> list[Any]:
    """Return the entries of a run's log that have the given message."""
    entries = [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]
    return [entry for entry in entries if entry["message"] == message]


def compare_with_peer(langkern: str, title: str, folder: Path, *overrides: str) -> None:
    # This run fills the cache, so that the timed ones do only the machine's work. Its trace is what the peer replays.
    run = run_chains(langkern, folder, overrides)
    seeds = read_log(run, "seed")
    trace = pyarrow.parquet.read_table(run / "trace.parquet").to_pylist()
    _, answers = time_lines([langkern, "embed", "--set=precision=w8a8"], [row["text"] or "" for row in seeds + trace])
    x = np.array([answer["vector"] for answer in answers])
    y = np.array([row["label"] == "positive" for row in seeds + trace])
    gamma = 1 / (x.shape[1] * x[: len(seeds)].var())
    peer = Peer(rbf_gram(x, gamma), y)

    def time_langkern() -> float:
        timed_run = run_chains(langkern, folder, overrides)
        return float(read_log(timed_run, "chains ended")[0]["seconds"])

    compare(title, "s", {"langkern": time_langkern}, {"scikit-learn": lambda: peer.replay(len(seeds), trace)})
    accepted = sum(step["accepted"] for step in trace)
    refits = sum(was_refitted(step) for step in trace)
    print(f"  {accepted} accepted, {refits} refits")


def main(langkern: str) -> None:
    # Any download happens here, and not in a timed run.
    time_lines([langkern, "generate"], ["The models are downloaded first."])
    time_lines([langkern, "embed"], ["The models are downloaded first."])

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def time_run(title: str, *arguments: str, interval: float | None) -> None:
            out = tempfile.mkdtemp(dir=folder)
            run = monitor(langkern, "run", *arguments, "--out", out, cache=folder, interval=interval)
            peak = f", {max(run.memory) / 1e9:.2f} GB at most" if len(run.memory) > 1 else ""
            print(f"{title}: {run.seconds:.1f} s{peak}", flush=True)

        time_run("The paper's size", *PAPER_SIZE, interval=1)
        time_run("  from cached replies", *PAPER_SIZE, interval=None)
        time_run("  from cached replies, with the paper's grid", *PAPER_SIZE, PAPER_GRID, interval=None)
        compare_with_peer(langkern, "The chains' machine work, with the paper's grid", folder, PAPER_GRID)
        compare_with_peer(langkern, "The same, accepting all", folder, PAPER_GRID, "--set=chain.accept=all")


if __name__ == "__main__":
    main(sys.argv[1])
