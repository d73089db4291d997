"""Time labelling 2,000 rows of AG News from a description, beside a zero-shot pipeline and beside one core alone.

Usage: labelling.py LANGKERN_EXECUTABLE, with LANGKERN_DATA set.
"""

import csv
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
from transformers import pipeline

from memory import monitor
from news import DESCRIPTION, LABELS, pool_path, read_rows
from timing import CORES, compare, timed

PEER = "facebook/bart-large-mnli"
# The peer labels one row in this many, and its time is multiplied by that.
SAMPLING = 100


class Benchmark:
    def __init__(self, langkern: str, folder: Path) -> None:
        self.langkern = langkern
        self.folder = folder
        self.rows = read_rows(pool_path())
        self.accuracies: dict[str, float] = {}
        self.peak_bytes = 0

        # langkern gets the texts without their labels.
        self.table = folder / "rows.csv"
        with self.table.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["text"], *([row["text"]] for row in self.rows)])
        task = {"description": DESCRIPTION, "labels": LABELS, "unlabelled": {"file": "rows.csv", "text": ["text"]}}
        self.spec = folder / "news.yaml"
        self.spec.write_text(json.dumps({"name": "news", "task": task}))

    def time_langkern(self, *prefix: str) -> float:
        """Return the seconds that training and labelling take together, with an empty cache of replies."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        langkern = [*prefix, self.langkern]
        cache = out / "cache"
        training = monitor(*langkern, "run", self.spec, "--out", out / "model", cache=cache, interval=1)
        labelled = out / "labelled.csv"
        labelling = monitor(*langkern, "predict", out / "model", self.table, "--out", labelled, cache=cache, interval=1)

        self.accuracies["langkern"] = accuracy([row["label"] for row in read_rows(labelled)], self.rows)
        self.peak_bytes = max(self.peak_bytes, *training.memory, *labelling.memory)
        return training.seconds + labelling.seconds

    def compare_with_pipeline(self) -> None:
        classify = pipeline("zero-shot-classification", model=PEER, device="cpu")
        sample = self.rows[::SAMPLING]
        texts = [row["text"] for row in sample]
        classify(texts[0], LABELS)  # The first call is slower than the others.

        def time_peer() -> float:
            # A batch is one text with each label, so it needs almost no padding.
            seconds, answers = timed(lambda: classify(texts, LABELS, batch_size=len(LABELS)))
            self.accuracies["the peer, on its sample"] = accuracy([answer["labels"][0] for answer in answers], sample)
            return SAMPLING * seconds

        title = f"Label {len(self.rows)} rows, training included"
        compare(title, "s", {"langkern": self.time_langkern}, {PEER: time_peer})
        print(f"  {self.peak_bytes / 1e9:.2f} GB at most; accuracy: {self.accuracies}")

    def compare_with_one_core(self) -> None:
        one_core = partial(self.time_langkern, "taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
        compare("The same on fewer cores", "s", {f"{CORES} cores": self.time_langkern}, {"1 core": one_core}, rounds=1)


def accuracy(answers: list[str], rows: list[dict[str, str]]) -> float:
    return sum(answer == row["label"] for answer, row in zip(answers, rows, strict=True)) / len(rows)


def main(langkern: str) -> None:
    torch.set_num_threads(CORES)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(langkern, Path(scratch))
        benchmark.compare_with_pipeline()
        benchmark.compare_with_one_core()


if __name__ == "__main__":
    main(sys.argv[1])
