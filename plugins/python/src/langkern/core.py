"""Lets a component call the core's models and embedders. The core loads them, and caches and counts their replies."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from google.protobuf.message import Message

from langkern import messages as m
from langkern.pb import plugin_pb2 as pb

# This makes one call to the core. It takes the call's name and its request, and returns the reply.
Call = Callable[[str, Message], Any]


class RemoteModel:
    """A language model that the core has opened. It may be in any plugin."""

    def __init__(self, call: Call, opened: pb.OpenResponse) -> None:
        self._call = call
        self._handle = opened.handle
        # These say which of the two methods work.
        self.generates: bool = opened.traits.generates
        self.scores: bool = opened.traits.scores

    def generate(self, batch: Sequence[m.Generation]) -> list[m.Completion]:
        """Return a reply to each prompt."""
        request = pb.GenerateRequest(handle=self._handle, generations=[asdict(generation) for generation in batch])
        reply = self._call("Generate", request)
        return [m.Completion(c.text, c.finish, c.prompt_tokens, c.output_tokens) for c in reply.completions]

    def score(self, batch: Sequence[m.Continuation]) -> list[m.Score]:
        """Return the log-probabilities of each continuation's tokens."""
        request = pb.ScoreRequest(handle=self._handle, continuations=[asdict(continuation) for continuation in batch])
        reply = self._call("Score", request)
        return [m.Score(tuple(score.log_probs), score.prompt_tokens) for score in reply.scores]


class RemoteEmbedder:
    """An embedder that the core has opened. It may be in any plugin."""

    def __init__(self, call: Call, opened: pb.OpenResponse) -> None:
        self._call = call
        self._handle = opened.handle
        # This says that the embedder learns from the seeds.
        self.fits: bool = opened.traits.fits

    def fit(self, points: Sequence[m.Point]) -> bytes:
        """Return what the embedder learns from some texts. To use that, open it again with that state."""
        texts = [{"item": {"text": point.text, "text2": point.text2}} for point in points]
        return bytes(self._call("Fit", pb.FitRequest(handle=self._handle, points=texts)).state)

    def embed(self, items: Sequence[m.Item]) -> list[m.Embedding]:
        """Return a vector for each item."""
        reply = self._call("Embed", pb.EmbedRequest(handle=self._handle, items=[asdict(item) for item in items]))
        return [
            m.Embedding(np.frombuffer(e.vector, m.VECTOR_TYPE), e.tokens, e.truncated, e.unreadable)
            for e in reply.embeddings
        ]


class Core:
    """Opens other components. Use it in Component.open, and keep what it returns for later calls."""

    def __init__(self, call: Call, scope: str) -> None:
        self._call = call
        # The scope tells the core which run is asking.
        self._scope = scope
        self.has_opened = False

    def model(self, name: str) -> RemoteModel:
        """Return the entry of the spec's models that has this name, such as "writer"."""
        return RemoteModel(self._call, self._open(kind="model", model=name))

    def open_model(self, plugin: str, options: Mapping[str, Any] | None = None) -> RemoteModel:
        """Open a model by the name that a spec writes after `plugin:`."""
        return RemoteModel(self._call, self._open(kind="model", name=plugin, options=encode_options(options)))

    def open_embedder(
        self, plugin: str, options: Mapping[str, Any] | None = None, state: bytes = b""
    ) -> RemoteEmbedder:
        """Open an embedder by the name that a spec writes after `plugin:`."""
        opened = self._open(kind="embedder", name=plugin, options=encode_options(options), state=state)
        return RemoteEmbedder(self._call, opened)

    def _open(self, **request: Any) -> Any:
        self.has_opened = True
        return self._call("Open", pb.OpenRequest(scope=self._scope, **request))


def encode_options(options: Mapping[str, Any] | None) -> bytes:
    return json.dumps(dict(options or {})).encode()
