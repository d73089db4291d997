"""The Python SDK for langkern's plugins.

A plugin is a script that calls serve() with its components. A component is a dataclass that
derives from Model, Embedder, Proposer, Kernel or Solver; its fields are its options.
"""

from langkern.components import Component, Embedder, Kernel, Model, OptionError, Proposer, Solver, TransientError
from langkern.messages import (
    Candidate,
    Completion,
    Continuation,
    Embedding,
    Generation,
    Item,
    Move,
    Point,
    Problem,
    Prompt,
    Revision,
    Sampling,
    Score,
    Solution,
    Task,
    Transition,
)
from langkern.process import serve

__all__ = [
    "Candidate",
    "Completion",
    "Component",
    "Continuation",
    "Embedder",
    "Embedding",
    "Generation",
    "Item",
    "Kernel",
    "Model",
    "Move",
    "OptionError",
    "Point",
    "Problem",
    "Prompt",
    "Proposer",
    "Revision",
    "Sampling",
    "Score",
    "Solution",
    "Solver",
    "Task",
    "TransientError",
    "Transition",
    "serve",
]
