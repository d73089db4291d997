"""A scikit-learn estimator that builds a classifier with the langkern executable."""

import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from langkern.classifier import (
    PathLike,
    Row,
    SavedModel,
    as_rows,
    is_missing,
    run,
    text_columns,
    text_flags,
    write_rows,
)


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies texts, or pairs of texts, with few labels or none.

    description says what the texts are. labels lists the classes, or maps each to a description of it. Without it, the
    classes are those in y. spec has any further keys of a spec, such as {"use": ["stacks/large"]}.
    """

    def __init__(
        self,
        description: str = "Classify each text.",
        labels: Sequence[Any] | Mapping[Any, str] | None = None,
        spec: Mapping[str, Any] | None = None,
        executable: PathLike | None = None,
    ) -> None:
        self.description = description
        self.labels = labels
        self.spec = spec
        self.executable = executable

    def fit(self, X: Iterable[Any], y: Iterable[Any] | None = None) -> "TextClassifier":
        """Learns from the texts, and then from the labels in y. Any of those may be None, for a text that has none."""
        rows = as_rows(X)
        answers: list[Any] = [None] * len(rows) if y is None else list(y)
        if not rows or len(answers) != len(rows):
            raise ValueError(f"got {len(rows)} texts and {len(answers)} labels; give one label, or None, for each text")
        # pandas turns a column of whole numbers into floats once it has a gap.
        answers = [int(a) if isinstance(a, float) and a.is_integer() else a for a in answers]
        given = [answer for answer in answers if not is_missing(answer)]
        classes = sorted(set(given if self.labels is None else self.labels))
        if len(classes) < 2 or not set(given) <= set(classes):
            raise ValueError("there must be two or more labels, and labels must list all that are in y")

        names = {label: str(label) for label in classes}
        with tempfile.TemporaryDirectory() as folder:
            model = self._build(Path(folder), rows, classes)
            if given:
                labels = ["" if is_missing(answer) else names[answer] for answer in answers]
                model = self._correct(Path(folder), model, rows, labels)
            # The files are kept in memory, so that the estimator can be pickled.
            self.files_ = {path.name: path.read_bytes() for path in model.glob("model*.json")}
        self.classes_ = np.array(classes)
        return self

    def _build(self, folder: Path, rows: list[Row], classes: list[Any]) -> Path:
        """Runs a spec on the texts alone, and returns the run's folder."""
        descriptions = self.labels if isinstance(self.labels, Mapping) else {}
        spec = {"name": "estimator", **(self.spec or {})}
        spec["task"] = {
            "description": self.description,
            "labels": [{"name": str(label), "description": descriptions.get(label, "")} for label in classes],
            "unlabelled": {"file": str(write_rows(folder / "texts.jsonl", rows)), "text": text_columns(rows)},
            **spec.get("task", {}),
        }
        (folder / "spec.yaml").write_text(json.dumps(spec, ensure_ascii=False), encoding="utf-8")
        # The spec is the caller's own, so its commands and services are trusted.
        run(["run", folder / "spec.yaml", "--out", folder / "results", "--trust"], self.executable)
        summary = json.loads((folder / "results" / "summary.json").read_text(encoding="utf-8"))
        return folder / "results" / str(summary["runs"][0]["dir"])

    def _correct(self, folder: Path, model: Path, rows: list[Row], labels: list[str]) -> Path:
        file = write_rows(folder / "labelled.jsonl", rows, labels)
        run(["refit", model, "--add", file, *text_flags(rows), "--out", folder / "corrected"], self.executable)
        return folder / "corrected"

    def save(self, folder: PathLike) -> None:
        """Writes the model to a new folder, which langkern.load and the commands of langkern can open."""
        check_is_fitted(self)
        Path(folder).mkdir(parents=True)
        for name, content in self.files_.items():
            Path(folder, name).write_bytes(content)

    def _classify(self, X: Iterable[Any]) -> list[dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "model"))
            records = SavedModel(Path(folder, "model"), executable=self.executable).classify(X)
        for number, record in enumerate(records):
            if record["label"] is None:
                raise ValueError(f"the text at position {number} is empty, or the embedder cannot read it")
        return records

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Returns one of classes_ for each text."""
        records = self._classify(X)
        places = {str(label): place for place, label in enumerate(self.classes_)}
        predicted: NDArray[Any] = self.classes_[[places[record["label"]] for record in records]]
        return predicted

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """Returns a row for each text, with a column for each of classes_."""
        table = [[record["probabilities"][str(label)] for label in self.classes_] for record in self._classify(X)]
        return np.array(table, dtype=np.float64).reshape(-1, len(self.classes_))
