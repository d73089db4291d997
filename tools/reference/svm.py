"""Record the objectives that LIBSVM reaches, through scikit-learn, for the tests of the solver.

Usage: svm.py FILE, with LANGKERN_DATA set.

It reads the data sets in $LANGKERN_DATA/libsvm, adds a small synthetic one, and writes JSON to FILE.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

# These are the values of C for the linear kernel on each data set. The features of svmguide1 are
# not scaled, and LIBSVM does not converge on them with a larger C.
LINEAR_COSTS = {
    "heart_scale": [0.01, 1.0, 100.0],
    "a1a": [0.01, 1.0, 10.0],
    "a1a.t": [1.0],
    "dna.scale": [0.01, 1.0, 100.0],
    "dna.scale.t": [1.0],
    "svmguide1": [0.001],
    "svmguide1.t": [0.001],
}
RBF_COSTS = [0.01, 1.0, 100.0]
# All the rows of a1a.t would need a Gram matrix of 4 GB.
MAX_ROWS = 4000


def fit_case(x: Any, y: Any, kernel: str, c: float, **options: float) -> dict[str, Any]:
    """Fit one SVM, and return its settings with the value of its dual objective."""
    svm = SVC(kernel=kernel, C=c, tol=1e-6, **options).fit(x, y)
    weights = svm.dual_coef_[0]
    gram = pairwise_kernels(svm.support_vectors_, metric=kernel, **options)
    objective = np.abs(weights).sum() - weights @ gram @ weights / 2
    return {"kernel": kernel, "c": c, "objective": objective, **options}


def fit_cases(x: Any, y: Any, linear_costs: list[float], rbf_costs: list[float]) -> list[dict[str, Any]]:
    gamma = 1 / (x.shape[1] * x.var())  # scikit-learn calls this "scale"
    linear = [fit_case(x, y, "linear", c) for c in linear_costs]
    rbf = [fit_case(x, y, "rbf", c, gamma=gamma) for c in rbf_costs]
    return linear + rbf


def synthetic_set() -> dict[str, Any]:
    rng = np.random.default_rng(1)
    y = np.arange(80) % 3 == 0
    x = np.round((rng.normal(size=(80, 5)) + y[:, None]) * 64) / 64  # multiples of 1/64 are exact in float32
    cases = fit_cases(x, y, linear_costs=[0.01, 1.0, 100.0], rbf_costs=[10.0**power for power in range(-4, 9)])
    return {"name": "synthetic", "x": x.tolist(), "y": np.where(y, 1, -1).tolist(), "cases": cases}


def real_set(name: str) -> dict[str, Any]:
    sparse, labels = load_svmlight_file(Path(os.environ["LANGKERN_DATA"]) / "libsvm" / name)
    x = sparse.toarray()[:MAX_ROWS]
    labels = labels[:MAX_ROWS]
    # The largest label is the positive class, and all the others are negative.
    y = labels == labels.max()
    return {"name": name, "rows": len(x), "cases": fit_cases(x, y, LINEAR_COSTS[name], RBF_COSTS)}


def main() -> None:
    sets = [synthetic_set()] + [real_set(name) for name in LINEAR_COSTS]
    lines = ",\n".join(map(json.dumps, sets))
    Path(sys.argv[1]).write_text(f'{{"scikit-learn": "{sklearn.__version__}", "sets": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
