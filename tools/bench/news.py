"""The suite's AG News task, which several benchmarks use. Its files are in $LANGKERN_DATA."""

import csv
import os
from pathlib import Path

DESCRIPTION = "Classify each news article by its topic."
LABELS = ["world news", "sports", "business", "science and technology"]


def pool_path() -> Path:
    return Path(os.environ["LANGKERN_DATA"]) / "suite/ag_news/pool.csv"


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
