"""Uses langkern's classifiers from Python, and is the SDK for its plugins.

load() opens a saved classifier (classifier.py). langkern.estimator has one for scikit-learn.

A plugin is a script that calls serve() with its components. A component is a dataclass that
derives from Model, Embedder, Proposer, Judge, Kernel or Solver; its fields are its options.

To write a plugin, read components.py, and then messages.py. The other modules serve the protocol:
process.py runs the server, service.py translates each call, schema.py describes the options, and
sources.py identifies the plugin's code.
"""

from langkern.classifier import LangkernError, SavedModel, load
from langkern.components import Component, Embedder, Judge, Kernel, Model, OptionError, Proposer, Solver, TransientError
from langkern.messages import (
    Answer,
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
    Question,
    Revision,
    Sampling,
    Score,
    Solution,
    Task,
    Transition,
)
from langkern.process import serve

__all__ = [
    "Answer",
    "Candidate",
    "Completion",
    "Component",
    "Continuation",
    "Embedder",
    "Embedding",
    "Generation",
    "Item",
    "Judge",
    "Kernel",
    "LangkernError",
    "Model",
    "Move",
    "OptionError",
    "Point",
    "Problem",
    "Prompt",
    "Proposer",
    "Question",
    "Revision",
    "Sampling",
    "SavedModel",
    "Score",
    "Solution",
    "Solver",
    "Task",
    "TransientError",
    "Transition",
    "load",
    "serve",
]
