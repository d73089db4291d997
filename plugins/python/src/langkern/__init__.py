"""The Python SDK for langkern's plugins.

A plugin is a script that calls serve() with its components. A component is a dataclass that
derives from Model, Embedder, Proposer, Kernel or Solver; its fields are its options.

To write a plugin, read components.py, and then messages.py. The other modules serve the protocol:
process.py runs the server, service.py translates each call, schema.py describes the options, and
sources.py identifies the plugin's code.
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
