"""A langkern plugin with one embedder. It turns a text into counts of its words."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

import langkern as lk


@dataclass
class WordCounts(lk.Embedder):
    """Hashed counts of words."""

    name = "my-embedder"
    size: int = field(default=512, metadata={"minimum": 1, "description": "The length of a vector"})

    def embed(self, items: Sequence[lk.Item]) -> list[lk.Embedding]:
        return [self.embed_one(item.text) for item in items]

    def embed_one(self, text: str) -> lk.Embedding:
        vector = np.zeros(self.size)
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % self.size] += 1
        return lk.Embedding(vector / (np.linalg.norm(vector) or 1))


lk.serve(WordCounts, version="1.0")
