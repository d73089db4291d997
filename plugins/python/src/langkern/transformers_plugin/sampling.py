"""Draws the tokens of a batch of replies, each from its own seed, and ends each at its own stop."""

import random
from collections.abc import Sequence
from typing import Any

from langkern import Completion, Generation


class Replies:
    """The replies to some requests that all have the same sampling.

    transformers' generate calls choose with the logits of each step, and then finished with the tokens.
    """

    def __init__(
        self, requests: Sequence[Generation], lead_ins: list[list[int]], tokenizer: Any, eos: list[int]
    ) -> None:
        self.sampling = requests[0].sampling
        self.rngs = [random.Random(request.seed) for request in requests]
        self.tokenizer = tokenizer
        self.eos = eos
        # Some tokenizers drop the space before a text's first word, so a reply is decoded after a prompt token.
        self.ids = lead_ins
        self.lead_in_texts = [tokenizer.decode(ids) for ids in lead_ins]
        self.steps = 0
        self.texts = [""] * len(requests)
        self.done: dict[int, Completion] = {}

    def choose(self, _: Any, logits: Any) -> Any:
        """Return logits in which the drawn token is the likeliest. With the temperature 0, it is so already."""
        if self.sampling.temperature == 0:
            return logits
        scaled = logits.float() / self.sampling.temperature
        top_k, top_p = self.sampling.top_k, self.sampling.top_p
        candidates = None
        if top_k > 0 or 0 < top_p < 1:
            vocab_size = scaled.shape[1]
            scaled, candidates = scaled.topk(min(top_k or vocab_size, vocab_size))
        probs = scaled.softmax(-1)
        if 0 < top_p < 1:
            mass_before = probs.cumsum(-1) - probs
            probs = probs * (mass_before < top_p)

        cumulative = probs.cumsum(-1)
        uniform = cumulative.new_tensor([[rng.random()] for rng in self.rngs])
        chosen = (cumulative < uniform * cumulative[:, -1:]).sum(-1, keepdim=True)
        if candidates is not None:
            chosen = candidates.gather(1, chosen)
        return logits.new_zeros(logits.shape).scatter_(1, chosen, 1)

    def finished(self, sequences: Any, *_: Any, **__: Any) -> Any:
        """Take each reply's newest token, and return whether that reply has ended."""
        self.steps += 1
        for i, token in enumerate(sequences[:, -1].tolist()):
            if i not in self.done:
                self.append(i, token)
        return sequences.new_tensor([i in self.done for i in range(len(self.ids))]).bool()

    def append(self, i: int, token: int) -> None:
        if token in self.eos:
            self.done[i] = Completion(self.texts[i], "stop", output_tokens=self.steps)
            return
        self.ids[i].append(token)
        text = self.texts[i] = self.tokenizer.decode(self.ids[i]).removeprefix(self.lead_in_texts[i])
        stop_offsets = [text.index(stop) for stop in self.sampling.stop if stop and stop in text]
        if stop_offsets:
            self.done[i] = Completion(text[: min(stop_offsets)], "stop", output_tokens=self.steps)
        elif self.steps == self.sampling.max_tokens:
            self.done[i] = Completion(text, "length", output_tokens=self.steps)
