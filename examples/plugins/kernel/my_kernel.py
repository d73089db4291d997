"""A langkern plugin with one kernel. It is k(a, b) = 1 / (1 + ‖a − b‖²/σ²)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

import langkern as lk


@dataclass
class Cauchy(lk.Kernel):
    """The Cauchy kernel."""

    name = "my-kernel"
    sigma: float = field(
        default=1.0, metadata={"exclusiveMinimum": 0, "description": "The distance at which k is one half"}
    )

    def gram(self, rows: Sequence[lk.Point], columns: Sequence[lk.Point]) -> ArrayLike:
        a = np.stack([point.vector for point in rows])
        b = np.stack([point.vector for point in columns])
        squared_distances = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
        return np.asarray(1 / (1 + squared_distances / self.sigma**2))


lk.serve(Cauchy, version="1.0")
