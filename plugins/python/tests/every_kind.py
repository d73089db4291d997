"""A small component of each kind, for the end-to-end tests."""

import json
import math
import random
from dataclasses import dataclass

import numpy as np

import langkern as lk


@dataclass
class RandomLetters(lk.Model):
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
        return [self.generate_one(request) for request in batch]

    def generate_one(self, request):
        rng = random.Random(request.seed)
        text = "".join(rng.choices(self.letters, k=request.sampling.max_tokens))
        stop_offsets = [text.index(stop) for stop in request.sampling.stop if stop in text]
        end = min(stop_offsets, default=len(text))
        return lk.Completion(text[:end], "stop", prompt_tokens=1, output_tokens=end)

    def score(self, batch):
        log_prob = -math.log(len(self.letters))
        return [lk.Score([log_prob] * len(continuation.text)) for continuation in batch]


class LetterCounts(lk.Embedder):
    """Counts the letters that the seeds have."""

    name = "every"

    def fit(self, points):
        letters = sorted({letter for point in points for letter in point.text})
        return json.dumps(letters).encode()

    def embed(self, items):
        print("printing is harmless")
        letters = json.loads(self.state)
        return [lk.Embedding([item.text.count(letter) for letter in letters]) for item in items]


class Rotation(lk.Proposer):
    """Moves the start of the text to its end."""

    name = "every"
    q = "exact"

    def propose(self, moves):
        return [self.rotate(move.parent.text, move.seed) for move in moves]

    def rotate(self, text, seed):
        cut = seed % len(text)
        return lk.Candidate(lk.Item(text[cut:] + text[:cut]), edit=True)

    def density(self, transitions):
        return [(-math.log(len(t.source.text)), -math.log(len(t.target.text))) for t in transitions]


class SharedLetters(lk.Judge):
    """Prefers the label whose name shares the most letters with the text."""

    name = "every"

    def judge(self, questions):
        return [self.answer(question) for question in questions]

    def answer(self, question):
        logits = np.array([len(set(self.task.labels[i]) & set(question.item.text)) for i in question.labels])
        return lk.Answer((logits - np.logaddexp.reduce(logits)).tolist())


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


lk.serve(RandomLetters, LetterCounts, Rotation, SharedLetters, Linear, Ridge, version="1")
