"""What components take and return. Each field means what it does in the Go SDK, core/plugin."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Task:
    description: str = ""
    labels: Sequence[str] = ()
    pair: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Item:
    text: str
    text2: str = ""


@dataclass(frozen=True, eq=False)
class Point:
    text: str
    text2: str
    vector: NDArray[np.float64]


@dataclass(frozen=True)
class Revision:
    """What was loaded. With an id, which must change when the weights do, the core caches the replies."""

    id: str = ""
    arithmetic: str = ""
    pin: dict[str, Any] = field(default_factory=dict)
    # If it is set, this identifies the weights more exactly than id, and takes its place in cache keys.
    fingerprint: str = ""


@dataclass(frozen=True)
class Prompt:
    """A chat whose reply begins with start or, with neither message, the plain text start."""

    system: str = ""
    user: str = ""
    start: str = ""


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 0.0
    max_tokens: int = 64
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Generation:
    prompt: Prompt
    sampling: Sampling
    seed: int


@dataclass(frozen=True)
class Completion:
    text: str
    finish: Literal["stop", "length", "refused"] = "stop"
    prompt_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Continuation:
    """Asks for the probability of text after prompt and, with ends, of the reply ending there."""

    prompt: Prompt
    text: str
    temperature: float = 1.0
    ends: bool = False
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Score:
    log_probs: Sequence[float]
    prompt_tokens: int = 0


@dataclass(frozen=True, eq=False)
class Embedding:
    vector: ArrayLike
    tokens: int = 0
    truncated: bool = False
    # Most of the text, or of either text of a pair, became unknown tokens.
    unreadable: bool = False


@dataclass(frozen=True)
class Move:
    parent: Item
    label: int
    edits: int
    seed: int
    support: Sequence[tuple[Item, int]] = ()


@dataclass(frozen=True)
class Candidate:
    item: Item
    fault: Literal["", "cut_off", "declined"] = ""
    edit: bool = False
    path: bytes = b""
    tokens: int = 0


@dataclass(frozen=True)
class Transition:
    source: Item
    target: Item
    source_label: int
    target_label: int
    path: bytes


@dataclass(frozen=True, eq=False)
class Problem:
    rows: NDArray[np.int64]
    targets: NDArray[np.float64]
    bounds: NDArray[np.float64]
    start: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Solution:
    """f(x) = the sum of weights[i] * k(x, x_i), plus bias."""

    weights: ArrayLike
    bias: float = 0.0
    objective: float = 0.0
    gap: float = 0.0
    iterations: int = 0
    stop: Literal["converged", "iteration_limit", "jittered"] = "converged"
