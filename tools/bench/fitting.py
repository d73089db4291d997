"""One RBF fit of 2,200 vectors of 1,536 values, beside scikit-learn's LIBSVM.

Usage: fitting.py LANGKERN_EXECUTABLE
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import dump_svmlight_file
from sklearn.svm import SVC

from race import race, timed


def rbf_gram(x: Any, gamma: float) -> Any:
    """Use BLAS in x's own precision, and work in place."""
    gram = x @ x.T
    halves = gram.diagonal() / 2
    gram -= halves
    gram -= halves[:, None]
    gram *= 2 * gamma
    return np.exp(gram, out=gram)


def embeddings(rows: int, width: int) -> tuple[Any, Any]:
    """Return unit vectors that are, like sentence embeddings, near each other, with two overlapping classes."""
    rng = np.random.default_rng(1)
    y = np.where(np.arange(rows) % 2, 1, -1)
    topics = rng.normal(size=(rows, 64))
    topics[:, 0] += 1.3 * y
    x = topics @ rng.normal(size=(64, width)) / 8 + rng.normal(size=(rows, width)) / 2 + 2 * rng.normal(size=width)
    return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32), y


if __name__ == "__main__":
    x, y = embeddings(2200, 1536)
    support: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as scratch:
        train, test = Path(scratch) / "train", Path(scratch) / "test"
        dump_svmlight_file(x, y, str(train), zero_based=False)
        dump_svmlight_file(x[:2], y[:2], str(test), zero_based=False)

        def ours() -> float:
            got = json.loads(subprocess.check_output([sys.argv[1], "fit", str(train), "--test", str(test)]))
            support["langkern"] = got["support_vectors"]
            return float(got["seconds"])

        def libsvm() -> float:
            seconds, fitted = timed(lambda: SVC(gamma="scale").fit(x, y))
            support["LIBSVM"] = len(fitted.support_)
            return seconds

        def blas() -> float:
            return timed(lambda: SVC(kernel="precomputed").fit(rbf_gram(x, 1 / (x.shape[1] * x.var())), y))[0]

        race("One RBF fit, 2,200 x 1,536", "s", {"langkern": ours}, {"LIBSVM": libsvm, "BLAS and LIBSVM": blas})
    print("  support vectors:", support)
