"""The six kinds of component. Your subclass is a dataclass, and overrides the methods that it supports."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from langkern import messages as m
from langkern.core import Core


class OptionError(Exception):
    """An option has a bad value. Naming the option lets the core point at its line in the spec."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(f"{option}: {message}")
        self.option = option
        self.message = message


class TransientError(Exception):
    """A temporary failure. The core makes the call again, and first waits `after` seconds if that is given."""

    def __init__(self, message: str, after: float = 0) -> None:
        super().__init__(message)
        self.after = after


class Component:
    """The base of all six kinds. Creating one must be cheap, because the core does that just to check a spec."""

    kind: ClassVar[str]
    # A spec gives this name after `plugin:`. The first line of the class's docstring is shown as its summary.
    name: ClassVar[str]
    # These are the names of the environment variables that the component needs. Their values arrive in vars.
    env: ClassVar[Sequence[str]] = ()

    # The SDK sets these before it calls open. state is what fit returned, or is empty if fit has not been called.
    task: m.Task
    state: bytes
    vars: Mapping[str, str]

    def open(self, core: Core) -> None:
        """Ask the core for any models or embedders that the component will call. They are not yet loaded."""

    def load(self) -> m.Revision:
        """Do the slow part of starting, such as a download."""
        return m.Revision()

    def traits(self) -> dict[str, Any]:
        """Return the traits that the SDK cannot tell from the methods, such as batch. plugin.proto lists them all."""
        return {}


class Fitter(Component):
    """An embedder or a kernel, either of which may learn from the seed examples."""

    def fit(self, points: Sequence[m.Point]) -> bytes:
        """Learn from the seeds. The core then creates the component again, with the result as its state."""
        raise NotImplementedError


class Model(Component):
    """A language model. It may generate, score, or do both."""

    kind = "model"

    def generate(self, batch: Sequence[m.Generation]) -> Sequence[m.Completion]:
        """Return a reply to each prompt."""
        raise NotImplementedError

    def score(self, batch: Sequence[m.Continuation]) -> Sequence[m.Score]:
        """Return the log-probabilities of each continuation's tokens."""
        raise NotImplementedError


class Embedder(Fitter):
    """Turns texts into vectors."""

    kind = "embedder"

    def embed(self, items: Sequence[m.Item]) -> Sequence[m.Embedding]:
        """Return a vector for each item."""
        raise NotImplementedError


class Proposer(Component):
    """Proposes the next text of a chain."""

    kind = "proposer"
    # This says what is known of the proposal distribution q. "exact" means that density computes it, "symmetric" that
    # q(a | b) = q(b | a), and "prior" that the proposer ignores the parent and draws from the prior of the label.
    q: ClassVar[Literal["exact", "symmetric", "prior", "unknown"]] = "unknown"

    def propose(self, moves: Sequence[m.Move]) -> Sequence[m.Candidate]:
        """Return a candidate for each move."""
        raise NotImplementedError

    def density(self, transitions: Sequence[m.Transition]) -> Sequence[tuple[float, float]]:
        """Return log q(target | source) and log q(source | target) for each transition."""
        raise NotImplementedError


class Judge(Component):
    """Says which label a text has. Its traits may say that it is trusted, as a person is, or that it is biased."""

    kind = "judge"

    def judge(self, questions: Sequence[m.Question]) -> Sequence[m.Answer]:
        """Return an answer for each question. The probabilities of each must sum to 1."""
        raise NotImplementedError


class Kernel(Fitter):
    """A kernel function, k(a, b)."""

    kind = "kernel"

    def gram(self, rows: Sequence[m.Point], columns: Sequence[m.Point]) -> ArrayLike:
        """Return k(rows[i], columns[j]) as a matrix."""
        raise NotImplementedError


class Solver(Component):
    """Fits a kernel machine."""

    kind = "solver"

    def solve(self, gram: NDArray[np.float64], problem: m.Problem) -> m.Solution:
        """Solve a problem, given the Gram matrix of its rows. The SDK keeps the matrix of all the points."""
        raise NotImplementedError
