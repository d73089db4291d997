"""Record the objectives that LIBSVM reaches, through scikit-learn, for the tests of the solver.

Reads the sets in $LANGKERN_DATA/libsvm, adds a small synthetic one, and writes to the given file.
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

# The features of svmguide1 are not scaled, and LIBSVM does not converge on them with a linear
# kernel and a larger C. Only the first rows of a1a.t are used: all would need a 4 GB Gram matrix.
SETS = {
    "heart_scale": [0.01, 1.0, 100.0],
    "a1a": [0.01, 1.0, 10.0],
    "a1a.t": [1.0],
    "dna.scale": [0.01, 1.0, 100.0],
    "dna.scale.t": [1.0],
    "svmguide1": [0.001],
    "svmguide1.t": [0.001],
}
RBF_COSTS = [0.01, 1.0, 100.0]
MAX_ROWS = 4000


def cases(x: Any, y: Any, linear_costs: list[float], rbf_costs: list[float]) -> list[dict[str, Any]]:
    out = []
    for kernel, costs in (("linear", linear_costs), ("rbf", rbf_costs)):
        options = {"gamma": 1 / (x.shape[1] * x.var())} if kernel == "rbf" else {}
        for c in costs:
            svm = SVC(kernel=kernel, C=c, tol=1e-6, **options).fit(x, y)
            weights = svm.dual_coef_[0]
            gram = pairwise_kernels(svm.support_vectors_, metric=kernel, **options)
            objective = np.abs(weights).sum() - weights @ gram @ weights / 2
            out.append({"kernel": kernel, "c": c, "objective": objective, **options})
    return out


def main() -> None:
    rng = np.random.default_rng(1)
    y = np.arange(80) % 3 == 0
    x = np.round((rng.normal(size=(80, 5)) + y[:, None]) * 64) / 64  # exact in float32
    synthetic = {"x": x.tolist(), "y": np.where(y, 1, -1).tolist()}
    sets: list[dict[str, Any]] = [
        {"name": "synthetic", **synthetic, "cases": cases(x, y, [0.01, 1.0, 100.0], [10.0**e for e in range(-4, 9)])}
    ]
    for name, costs in SETS.items():
        sparse, labels = load_svmlight_file(Path(os.environ["LANGKERN_DATA"]) / "libsvm" / name)
        x, labels = sparse.toarray()[:MAX_ROWS], labels[:MAX_ROWS]
        # The largest label stands against the rest.
        sets.append({"name": name, "rows": len(x), "cases": cases(x, labels == labels.max(), costs, RBF_COSTS)})
    lines = ",\n".join(map(json.dumps, sets))
    Path(sys.argv[1]).write_text(f'{{"scikit-learn": "{sklearn.__version__}", "sets": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
