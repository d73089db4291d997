"""A small component of each kind, for the end-to-end tests."""

import json
import math
import random
from dataclasses import dataclass

import numpy as np

import langkern as lk


@dataclass
class Babbler(lk.Model):
    """Writes random letters."""

    name = "every"
    letters: str = "abcdet "
    flaky: bool = False

    def __post_init__(self):
        if not self.letters:
            raise lk.OptionError("letters", "needs at least one")
        self.calls = 0

    def generate(self, batch):
        self.calls += 1
        if self.flaky and self.calls % 2:
            raise lk.TransientError("busy", after=0.001)
        return [self.write(g) for g in batch]

    def write(self, g):
        text = "".join(random.Random(g.seed).choices(self.letters, k=g.sampling.max_tokens))
        end = min([text.index(stop) for stop in g.sampling.stop if stop in text], default=len(text))
        return lk.Completion(text[:end], "stop", 1, end)

    def score(self, batch):
        return [lk.Score([-math.log(len(self.letters))] * len(c.text)) for c in batch]


class Letters(lk.Embedder):
    """Counts the letters that the seeds have."""

    name = "every"

    def fit(self, points):
        return json.dumps(sorted({letter for p in points for letter in p.text})).encode()

    def embed(self, items):
        print("printing is harmless")
        return [lk.Embedding([item.text.count(letter) for letter in json.loads(self.state)]) for item in items]


class Rotation(lk.Proposer):
    """Moves the start of the text to its end."""

    name = "every"
    q = "exact"

    def propose(self, moves):
        cuts = [(m.parent.text, m.seed % len(m.parent.text)) for m in moves]
        return [lk.Candidate(lk.Item(text[cut:] + text[:cut]), edit=True) for text, cut in cuts]

    def density(self, transitions):
        return [(-math.log(len(t.source.text)), -math.log(len(t.target.text))) for t in transitions]


class Linear(lk.Kernel):
    """The dot product."""

    name = "every"

    def gram(self, rows, columns):
        return np.stack([p.vector for p in rows]) @ np.stack([p.vector for p in columns]).T


class Ridge(lk.Solver):
    """Kernel ridge regression."""

    name = "every"

    def solve(self, gram, problem):
        weights = np.linalg.solve(gram + np.diag(0.5 / problem.bounds), problem.targets)
        return lk.Solution(weights, objective=weights @ problem.targets / 2)


lk.serve(Babbler, Letters, Rotation, Linear, Ridge, version="1")
