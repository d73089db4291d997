"""What components take and return. Each field means what it does in the Go SDK, core/plugin."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Vectors travel as packed little-endian float32.
VECTOR_TYPE = "<f4"


@dataclass(frozen=True)
class Task:
    """The problem that a run solves. With pair, every item has two texts."""

    description: str = ""
    labels: Sequence[str] = ()
    pair: bool = False
    seed: int = 0
    # Only proposers and judges get this. It is empty, or has a text for each label, which may itself be empty.
    label_descriptions: Sequence[str] = ()


@dataclass(frozen=True)
class Item:
    """A text, or a pair of texts."""

    text: str
    text2: str = ""


@dataclass(frozen=True, eq=False)
class Point:
    """An item with its feature vector."""

    text: str
    text2: str
    vector: NDArray[np.float64]


@dataclass(frozen=True)
class Revision:
    """Identifies what a component has loaded."""

    # The core caches the replies of a component that has an id, so the id must change whenever the weights do.
    id: str = ""
    # This names whatever else decides the last bits of a result, such as the precision and the device.
    arithmetic: str = ""
    # These are the options that would load the same revision again.
    pin: dict[str, Any] = field(default_factory=dict)
    # If it is set, this identifies the weights more exactly than id, and takes its place in cache keys.
    fingerprint: str = ""


@dataclass(frozen=True)
class Prompt:
    """A chat whose reply begins with start. If both messages are empty, start is plain text to continue."""

    system: str = ""
    user: str = ""
    start: str = ""


@dataclass(frozen=True)
class Sampling:
    """How to draw a reply. A top_k or top_p of 0 means all tokens, and a temperature of 0 the likeliest."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 0.0
    max_tokens: int = 64
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Generation:
    """A request for one reply. The same seed should give the same reply."""

    prompt: Prompt
    sampling: Sampling
    seed: int


@dataclass(frozen=True)
class Completion:
    """A reply, without the stop string that ended it."""

    text: str
    finish: Literal["stop", "length", "refused"] = "stop"
    prompt_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Continuation:
    """A request for the probability of text after prompt. With ends, the reply must also end there."""

    prompt: Prompt
    text: str
    temperature: float = 1.0
    ends: bool = False
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Score:
    """The natural logarithm of the probability of each token of a continuation."""

    log_probs: Sequence[float]
    prompt_tokens: int = 0


@dataclass(frozen=True, eq=False)
class Embedding:
    """An item's vector."""

    vector: ArrayLike
    tokens: int = 0
    truncated: bool = False
    # This is true if most of the text, or of either text of a pair, became unknown tokens.
    unreadable: bool = False


@dataclass(frozen=True)
class Move:
    """A request for one candidate."""

    parent: Item
    # This is an index into the task's labels.
    label: int
    # This counts the edits between the parent and the text that it descends from.
    edits: int
    seed: int
    # These are some of the support vectors, with their labels, if the proposer's traits ask to be shown any.
    support: Sequence[tuple[Item, int]] = ()


@dataclass(frozen=True)
class Candidate:
    """A proposed item, or the fault that kept the proposer from writing one."""

    item: Item
    fault: Literal["", "cut_off", "declined"] = ""
    # This marks a variant of the parent, which cross-validation keeps in the parent's fold.
    edit: bool = False
    # This holds whatever density will need to know about how the candidate was made.
    path: bytes = b""
    tokens: int = 0


@dataclass(frozen=True)
class Transition:
    """A step from a parent to a candidate, with the path that the candidate had."""

    source: Item
    target: Item
    source_label: int
    target_label: int
    path: bytes


@dataclass(frozen=True)
class Question:
    """Asks which of some labels an item has."""

    item: Item
    # These are indices into the task's labels. They may be all of them or only some, in any order.
    labels: Sequence[int]


@dataclass(frozen=True)
class Answer:
    """The natural logarithm of a probability for each of a question's labels. With none, the judge declines."""

    log_probs: Sequence[float] = ()
    tokens: int = 0


@dataclass(frozen=True, eq=False)
class Problem:
    """One machine to fit."""

    # These are the indices of its points, among all those that the solver has been given.
    rows: NDArray[np.int64]
    # In classification, each target is +1 or -1.
    targets: NDArray[np.float64]
    # Each point's bound is its largest alpha, which is C times its weight.
    bounds: NDArray[np.float64]
    # If it is not empty, this is a guess at the solution's weights. It need not be feasible.
    start: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted machine: f(x) = sum(weights[i] * k(x, x_i)) + bias."""

    weights: ArrayLike
    bias: float = 0.0
    objective: float = 0.0
    # This is the largest violation of optimality that is left.
    gap: float = 0.0
    iterations: int = 0
    stop: Literal["converged", "iteration_limit", "jittered"] = "converged"
