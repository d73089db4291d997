"""A langkern plugin with one judge. It calls one of the spec's models through the core."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import langkern as lk


@dataclass
class NameScorer(lk.Judge):
    """Scores each label's name after the text."""

    name = "my-judge"
    model: str = field(default="writer", metadata={"description": "An entry of the spec's models"})

    def open(self, core: lk.Core) -> None:
        self.scorer = core.model(self.model)

    def traits(self) -> dict[str, Any]:
        """Have the core remove the model's preference for some labels."""
        return {"biased": True}

    def judge(self, questions: Sequence[lk.Question]) -> list[lk.Answer]:
        return [self.answer(question) for question in questions]

    def answer(self, question: lk.Question) -> lk.Answer:
        prompt = lk.Prompt(start=f"Text: {question.item.text}\nCategory:")
        scores = self.scorer.score([lk.Continuation(prompt, " " + self.task.labels[i]) for i in question.labels])
        logits = np.array([sum(score.log_probs) for score in scores])
        if np.isneginf(logits).all():
            return lk.Answer()  # the model refused the text, so the judge declines
        return lk.Answer((logits - np.logaddexp.reduce(logits)).tolist())


lk.serve(NameScorer, version="1.0")
