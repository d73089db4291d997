"""A langkern plugin with one model. It stands in for a call to a real language model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import langkern as lk

WORDS = ["the", "film", "plot", "cast", "was", "is", "very", "good", "dull", "long", "funny", "slow"]
LONGEST_REPLY = 8


@dataclass
class Babbler(lk.Model):
    """Replies with random words.

    With a method score, it could also score texts.
    """

    name = "my-model"
    words: list[str] = field(
        default_factory=WORDS.copy, metadata={"minItems": 1, "description": "The words to draw from"}
    )

    def generate(self, batch: Sequence[lk.Generation]) -> list[lk.Completion]:
        return [self.reply(request) for request in batch]

    def reply(self, request: lk.Generation) -> lk.Completion:
        """Return a reply that depends on the request alone, so that a run can be repeated."""
        words = random.Random(request.seed).choices(self.words, k=min(LONGEST_REPLY, request.sampling.max_tokens))
        text = " ".join(words)
        for stop in request.sampling.stop:
            text, _, _ = text.partition(stop)
        read = len(f"{request.prompt.user} {request.prompt.start}".split())
        return lk.Completion(text, "stop", prompt_tokens=read, output_tokens=len(words))


lk.serve(Babbler, version="1.0")
