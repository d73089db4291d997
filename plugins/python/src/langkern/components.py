"""The five kinds of component. A subclass is a dataclass, and overrides what it can do."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from langkern import messages as m


class OptionError(Exception):
    """Blames one option, which lets the core point at a line of the spec."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(f"{option}: {message}")
        self.option, self.message = option, message


class TransientError(Exception):
    """A failure that may pass. The core makes the call again, after some seconds if they are given."""

    def __init__(self, message: str, after: float = 0) -> None:
        super().__init__(message)
        self.after = after


class Component:
    """What all kinds share. Making one must be cheap, since that is how a spec is checked."""

    kind: ClassVar[str]
    # What a spec writes after `plugin:`. The docstring's first line is the summary.
    name: ClassVar[str]
    # The environment variables that it reads, which arrive in vars.
    env: ClassVar[Sequence[str]] = ()

    # Set before load is called. state is what fit returned, if it has been called.
    task: m.Task
    state: bytes
    vars: Mapping[str, str]

    def load(self) -> m.Revision:
        """Do the slow part, such as a download."""
        return m.Revision()

    def traits(self) -> dict[str, Any]:
        """The protocol's traits that do not follow from the methods, such as batch or approximate."""
        return {}


class Fitter(Component):
    def fit(self, points: Sequence[m.Point]) -> bytes:
        """Learn from the seeds. The component is made again with the result as its state."""
        raise NotImplementedError


class Model(Component):
    kind = "model"

    def generate(self, batch: Sequence[m.Generation]) -> Sequence[m.Completion]:
        raise NotImplementedError

    def score(self, batch: Sequence[m.Continuation]) -> Sequence[m.Score]:
        raise NotImplementedError


class Embedder(Fitter):
    kind = "embedder"

    def embed(self, items: Sequence[m.Item]) -> Sequence[m.Embedding]:
        raise NotImplementedError


class Proposer(Component):
    kind = "proposer"
    q: ClassVar[Literal["exact", "symmetric", "prior", "unknown"]] = "unknown"

    def propose(self, moves: Sequence[m.Move]) -> Sequence[m.Candidate]:
        raise NotImplementedError

    def density(self, transitions: Sequence[m.Transition]) -> Sequence[tuple[float, float]]:
        """Return log q(target | source) and log q(source | target) of each."""
        raise NotImplementedError


class Kernel(Fitter):
    kind = "kernel"

    def gram(self, rows: Sequence[m.Point], columns: Sequence[m.Point]) -> ArrayLike:
        """Return k(rows[i], columns[j]) as a matrix."""
        raise NotImplementedError


class Solver(Component):
    kind = "solver"

    def solve(self, gram: NDArray[np.float64], problem: m.Problem) -> m.Solution:
        """Solve a problem, given the Gram matrix of its rows. The SDK holds the whole one."""
        raise NotImplementedError
