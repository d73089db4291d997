"""A langkern plugin with one proposer. It calls one of the spec's models through the core."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import langkern as lk

SAMPLING = lk.Sampling(temperature=0.7, max_tokens=48, stop=('"', "\n"))


def prompt(text: str) -> lk.Prompt:
    return lk.Prompt(start=f'"{text}" In other words: "')


def whole_reply(source: lk.Item, target: lk.Item) -> lk.Continuation:
    """Return the request for the probability that the model rewords source as target, and then stops."""
    return lk.Continuation(prompt(source.text), target.text, SAMPLING.temperature, ends=True, stop=SAMPLING.stop)


def candidate(parent: lk.Item, reply: lk.Completion) -> lk.Candidate:
    item = lk.Item(reply.text.strip(), parent.text2)
    tokens = reply.prompt_tokens + reply.output_tokens
    if reply.finish == "stop":
        return lk.Candidate(item, tokens=tokens)
    return lk.Candidate(item, "cut_off" if reply.finish == "length" else "declined", tokens=tokens)


@dataclass
class Reworder(lk.Proposer):
    """Has a model reword the text."""

    name = "my-proposer"
    # This says that density gives the very probabilities that propose draws with.
    q = "exact"
    model: str = field(default="writer", metadata={"description": "An entry of the spec's models"})

    def open(self, core: lk.Core) -> None:
        self.writer = core.model(self.model)
        if not self.writer.scores:
            raise lk.OptionError("model", f"{self.model} cannot score texts")

    def propose(self, moves: Sequence[lk.Move]) -> list[lk.Candidate]:
        replies = self.writer.generate([lk.Generation(prompt(move.parent.text), SAMPLING, move.seed) for move in moves])
        return [candidate(move.parent, reply) for move, reply in zip(moves, replies, strict=True)]

    def density(self, transitions: Sequence[lk.Transition]) -> list[tuple[float, float]]:
        forward = self.writer.score([whole_reply(t.source, t.target) for t in transitions])
        backward = self.writer.score([whole_reply(t.target, t.source) for t in transitions])
        return [(sum(f.log_probs), sum(b.log_probs)) for f, b in zip(forward, backward, strict=True)]


lk.serve(Reworder, version="1.0")
