"""A langkern plugin with one solver. It gives a point the class whose mean is nearer."""

import numpy as np
from numpy.typing import NDArray

import langkern as lk


class NearestMean(lk.Solver):
    """The nearest class mean."""

    name = "my-solver"

    def solve(self, gram: NDArray[np.float64], problem: lk.Problem) -> lk.Solution:
        """Take the difference of the classes' means, and put the boundary halfway between them."""
        positive = problem.targets > 0
        sizes = np.where(positive, positive.sum(), (~positive).sum())
        weights = problem.targets / sizes
        return lk.Solution(weights, bias=-float((gram @ weights / sizes).sum()) / 2)


lk.serve(NearestMean, version="1.0")
