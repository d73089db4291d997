"""Time one RBF fit of 2,200 vectors of 1,536 values, beside scikit-learn's LIBSVM.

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

from timing import compare, timed


def rbf_gram(x: Any, gamma: float) -> Any:
    """Return the RBF kernel's Gram matrix as fast as NumPy can: by BLAS, in x's own precision, and in place."""
    gram = x @ x.T
    half_squared_norms = gram.diagonal() / 2
    gram -= half_squared_norms
    gram -= half_squared_norms[:, None]
    gram *= 2 * gamma
    return np.exp(gram, out=gram)


def fake_embeddings(rows: int, width: int) -> tuple[Any, Any]:
    """Return unit vectors and their labels. Like sentence embeddings, they lie close together, and classes overlap."""
    rng = np.random.default_rng(1)
    y = np.where(np.arange(rows) % 2, 1, -1)
    topics = rng.normal(size=(rows, 64))
    topics[:, 0] += 1.3 * y
    signal = topics @ rng.normal(size=(64, width)) / 8
    noise = rng.normal(size=(rows, width)) / 2
    shared_offset = 2 * rng.normal(size=width)
    x = signal + noise + shared_offset
    return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32), y


def main(langkern: str) -> None:
    x, y = fake_embeddings(2200, 1536)
    support_vectors: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as scratch:
        train = str(Path(scratch) / "train")
        test = str(Path(scratch) / "test")
        dump_svmlight_file(x, y, train, zero_based=False)
        dump_svmlight_file(x[:2], y[:2], test, zero_based=False)

        def time_langkern() -> float:
            result = json.loads(subprocess.check_output([langkern, "fit", train, "--test", test]))
            support_vectors["langkern"] = result["support_vectors"]
            return float(result["seconds"])

        def time_libsvm() -> float:
            seconds, svm = timed(lambda: SVC(gamma="scale").fit(x, y))
            support_vectors["LIBSVM"] = len(svm.support_)
            return seconds

        def fit_with_blas() -> None:
            gram = rbf_gram(x, gamma=1 / (x.shape[1] * x.var()))
            SVC(kernel="precomputed").fit(gram, y)

        def time_blas() -> float:
            seconds, _ = timed(fit_with_blas)
            return seconds

        peers = {"LIBSVM": time_libsvm, "BLAS and LIBSVM": time_blas}
        compare("One RBF fit, 2,200 x 1,536", "s", {"langkern": time_langkern}, peers)
    print("  support vectors:", support_vectors)


if __name__ == "__main__":
    main(sys.argv[1])
