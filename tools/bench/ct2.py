"""Runs a language model on CTranslate2 in int8, with whichever settings suit it best."""

import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import ctranslate2
from transformers import AutoTokenizer

from timing import CORES, timed

LABEL = "CTranslate2 int8"

# This takes prompts, and returns the tokens of each reply.
Generate = Callable[[Sequence[str]], list[list[int]]]


class Peer:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        with tempfile.TemporaryDirectory() as folder:
            ctranslate2.converters.TransformersConverter(name).convert(folder, quantization="int8", force=True)
            # The cores either share each batch, or each takes batches of its own.
            self.generators = [
                ctranslate2.Generator(folder, compute_type="int8", intra_threads=CORES),
                ctranslate2.Generator(folder, compute_type="int8", inter_threads=CORES, intra_threads=1),
            ]

    def tune(self, sample: Sequence[str], batch_sizes: Sequence[int], **options: Any) -> Generate:
        """Return the way of generating that is fastest on some prompts. Their common start is its static prompt."""
        static = self.common_start(sample)

        def using(generator: Any, batch_size: int) -> Generate:
            def generate(prompts: Sequence[str]) -> list[list[int]]:
                rests = [self.tokenizer.tokenize(prompt)[len(static) :] for prompt in prompts]
                results = generator.generate_batch(
                    rests, static_prompt=static, max_batch_size=batch_size, include_prompt_in_result=False, **options
                )
                return [result.sequences_ids[0] for result in results]

            generate(sample[:1])  # This computes the static prompt, which is then kept.
            return generate

        ways = [using(generator, size) for generator in self.generators for size in batch_sizes]
        return min(ways, key=lambda generate: timed(lambda: generate(sample))[0])

    def common_start(self, prompts: Sequence[str]) -> list[str]:
        """Return the tokens that all the prompts begin with, leaving at least one of each."""
        start = []
        for tokens in zip(*(self.tokenizer.tokenize(prompt)[:-1] for prompt in prompts), strict=False):
            if len(set(tokens)) > 1:
                break
            start.append(tokens[0])
        return start
