"""Uses langkern's classifiers from Python, and is the SDK for its plugins.

load() opens a saved classifier (classifier.py). langkern.estimator has one for scikit-learn.

A plugin is a script that calls serve() with its components. A component is a dataclass that
derives from Model, Embedder, Proposer, Judge, Kernel or Solver; its fields are its options.

To write a plugin, read components.py, messages.py and then core.py. The other modules serve the protocol:
process.py runs the server, turns.py orders its calls, service.py translates each one, schema.py
describes the options, and sources.py identifies the plugin's code.
"""

from langkern.classifier import LangkernError, SavedModel, load
from langkern.components import Component, Embedder, Judge, Kernel, Model, OptionError, Proposer, Solver, TransientError
from langkern.core import Core, RemoteEmbedder, RemoteModel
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
from langkern.turns import CoreError

__all__ = [
    "Answer",
    "Candidate",
    "Completion",
    "Component",
    "Continuation",
    "Core",
    "CoreError",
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
    "RemoteEmbedder",
    "RemoteModel",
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
