"""Uses a saved classifier from Python. Each call runs the langkern executable."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A row is one text, or a pair of texts.
Row = tuple[str, ...]
PathLike = str | os.PathLike[str]


class LangkernError(RuntimeError):
    """The executable failed. The message is the one that it printed."""


def run(arguments: Sequence[PathLike], executable: PathLike | None) -> str:
    """Runs a command of langkern, and returns what it printed."""
    program = shutil.which(executable or "langkern")
    if program is None:
        raise LangkernError(f"cannot find {executable or 'langkern'}; put it on the PATH, or give executable=")
    done = subprocess.run(
        [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode != 0:
        raise LangkernError(done.stderr.strip() or f"langkern ended with the status {done.returncode}")
    return done.stdout


def as_rows(texts: Iterable[Any]) -> list[Row]:
    """Takes texts or pairs from a list, an array, or a pandas column or frame. A missing text becomes an empty one."""
    if isinstance(texts, str | bytes):
        raise TypeError("give a list of texts, and not one text")
    if hasattr(texts, "columns"):
        texts = np.asarray(texts, dtype=object)  # Iterating over a frame would give the names of its columns.
    rows = [
        tuple(map(as_text, item)) if isinstance(item, list | tuple | np.ndarray) else (as_text(item),) for item in texts
    ]
    if {len(row) for row in rows} not in (set(), {1}, {2}):
        raise ValueError("give either single texts or pairs of texts")
    return rows


def is_missing(value: Any) -> bool:
    """Recognises None, NaN, and pandas' NA and NaT."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    return "" if is_missing(value) else str(value)


def text_columns(rows: Sequence[Row]) -> list[str]:
    return ["text", "text2"][: len(rows[0])]


def text_flags(rows: Sequence[Row]) -> list[str]:
    return [f"--text={column}" for column in text_columns(rows)]


def write_rows(path: Path, rows: Sequence[Row], labels: Sequence[str] | None = None) -> Path:
    """Writes JSON Lines. Each row has a number, so that one with no text is not taken for a blank line."""
    with path.open("w", encoding="utf-8") as file:
        for number, row in enumerate(rows):
            record = {"number": number, **dict(zip(text_columns(rows), row, strict=True))}
            if labels is not None:
                record["label"] = labels[number]
            file.write(json.dumps(record) + "\n")
    return path


class SavedModel:
    """A saved classifier. Each call loads its embedder, so give many texts at once."""

    def __init__(self, path: PathLike, *, executable: PathLike | None = None, trust: bool = False) -> None:
        self.path = Path(path).absolute()
        self.executable = executable
        self.flags = ["--trust"] if trust else []
        self.labels = self._read_labels()

    def _read_labels(self) -> list[str]:
        """Classifies a table with no rows, whose header names the labels. That also checks that the model opens."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "empty.csv")
            file.write_text("text,text2\n", encoding="utf-8")
            header = run(["predict", self.path, file, "--format=csv", *self.flags], self.executable)
        return [name.removeprefix("p_") for name in next(csv.reader([header])) if name.startswith("p_")]

    def classify(
        self, texts: Iterable[Any], *, min_confidence: float = 0, explain: int = 0, words: int = 0
    ) -> list[dict[str, Any]]:
        """Returns a dict for each text, with the fields that langkern predict writes in JSON."""
        rows = as_rows(texts)
        if not rows:
            return []
        flags = [f"--min-confidence={min_confidence}", f"--explain={explain}", f"--words={words}", *text_flags(rows)]
        with tempfile.TemporaryDirectory() as folder:
            file = write_rows(Path(folder, "texts.jsonl"), rows)
            output = run(["predict", self.path, file, "--format=jsonl", *self.flags, *flags], self.executable)

        own = {"number", "text", "text2"}
        records = [json.loads(line) for line in output.split("\n") if line]
        return [{key: value for key, value in record.items() if key not in own} for record in records]

    def predict(self, texts: Iterable[Any], *, min_confidence: float = 0) -> list[str | None]:
        """Returns each text's label. It is None if the text is missing or unreadable, or the confidence is too low."""
        return [record["label"] for record in self.classify(texts, min_confidence=min_confidence)]

    def predict_proba(self, texts: Iterable[Any]) -> NDArray[np.float64]:
        """Returns a row for each text, and a column for each of self.labels. A text that gets no label has NaN."""
        records = self.classify(texts)
        if any("probabilities" not in record for record in records):
            raise ValueError("only a classification has probabilities; use classify()")
        table = [[(record["probabilities"] or {}).get(label, np.nan) for label in self.labels] for record in records]
        return np.array(table, dtype=np.float64).reshape(len(records), len(self.labels))


def load(path: PathLike, *, executable: PathLike | None = None, trust: bool = False) -> SavedModel:
    """Opens a result folder, a folder that refit wrote, or a model.json.

    The executable is looked for on the PATH. With trust, a model that was made elsewhere may start its commands and
    call its services.
    """
    return SavedModel(path, executable=executable, trust=trust)
