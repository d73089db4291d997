"""Time embedding the 872 SST-2 sentences, and 200 long texts, beside PyTorch and ONNX Runtime.

Usage: embedding.py LANGKERN_EXECUTABLE, with LANGKERN_DATA set.
"""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet
import torch
from transformers import AutoModel, AutoTokenizer

from onnx_bert import INPUTS, Forward, onnx_forwards
from timing import CORES, PRECISIONS, Measurement, compare, time_lines, timed

# Each model has the prefix that langkern puts before its texts.
MODELS = {"intfloat/e5-small-v2": "query: ", "sentence-transformers/all-MiniLM-L6-v2": ""}
MAX_TOKENS = 512


def torch_forward(model: Any) -> Forward:
    def forward(batch: Any) -> Any:
        inputs = {key: torch.from_numpy(batch[key]) for key in INPUTS}
        with torch.inference_mode():
            return model(**inputs).last_hidden_state.numpy()

    return forward


class Benchmark:
    """Compares the ways to run one model."""

    def __init__(self, langkern: str, name: str) -> None:
        self.langkern = langkern
        self.name = name
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModel.from_pretrained(name, dtype=torch.float32).eval()
        example = self.tokenizer(["Hello.", "Good morning."], padding=True, return_tensors="pt")
        self.forwards = {"PyTorch": torch_forward(self.model), **onnx_forwards(self.model, example)}
        # This has the latest vectors from each peer, and from each of our precisions.
        self.vectors: dict[str, Any] = {}

    def compare_sentences(self, texts: list[str]) -> None:
        peers = {label: self.tune_peer(label, texts, texts[::4], (8, 16, 32, 64)) for label in self.forwards}
        ours = {precision: partial(self.time_langkern, precision, texts) for precision in PRECISIONS}
        compare(f"Embed {len(texts)} sentences, {self.name}", "s", ours, peers)
        self.print_cosines(self.vectors.pop("PyTorch"))

    def compare_long_texts(self, texts: list[str]) -> None:
        """Compare only the fastest forms. PyTorch gives the true vectors of the first few texts."""
        label = "ONNX Runtime int8"
        peer = self.tune_peer(label, texts, texts[:16], (1, 2, 4, 8))
        ours = partial(self.time_langkern, "w8a8", texts)
        compare(f"Embed {len(texts)} texts of {MAX_TOKENS} tokens, {self.name}", "s", {"w8a8": ours}, {label: peer})
        self.print_cosines(self.embed(self.forwards["PyTorch"], 1, texts[:16]))

    def print_cosines(self, reference: Any) -> None:
        """Compare the latest vectors with the true ones, and forget them."""
        cosines = {label: (ours[: len(reference)] * reference).sum(1).min() for label, ours in self.vectors.items()}
        print("  least cosine with PyTorch:", ", ".join(f"{label} {cosine:.6f}" for label, cosine in cosines.items()))
        self.vectors.clear()

    def time_langkern(self, precision: str, texts: list[str]) -> float:
        options = [f"--set=precision={precision}", f"--set=max_tokens={MAX_TOKENS}"]
        seconds, answers = time_lines([self.langkern, "embed", "--model", self.name, *options], texts)
        self.vectors[precision] = np.array([answer["vector"] for answer in answers])
        return seconds

    def tune_peer(self, label: str, texts: list[str], sample: list[str], batch_sizes: Sequence[int]) -> Measurement:
        """Find a peer's best batch size on a sample of the texts, and return a measurement that uses that size."""
        forward = self.forwards[label]

        def time_sample(batch_size: int) -> float:
            seconds, _ = timed(lambda: self.embed(forward, batch_size, sample))
            return seconds

        best_size = min(batch_sizes, key=time_sample)

        def measure() -> float:
            seconds, vectors = timed(lambda: self.embed(forward, best_size, texts))
            self.vectors[label] = vectors
            return seconds

        return measure

    def embed(self, forward: Forward, batch_size: int, texts: list[str]) -> Any:
        """Return each text's mean state, scaled to length 1."""
        encoded = self.tokenizer([MODELS[self.name] + text for text in texts], truncation=True, max_length=MAX_TOKENS)
        # Texts of similar length go together, so that the peer loses little to padding.
        order = np.argsort([len(ids) for ids in encoded["input_ids"]])
        sums = np.empty((len(texts), self.model.config.hidden_size), np.float32)
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            unpadded = {key: [encoded[key][i] for i in rows] for key in INPUTS}
            batch = self.tokenizer.pad(unpadded, return_tensors="np")
            mask = batch["attention_mask"].astype(np.float32)
            sums[rows] = np.einsum("btd,bt->bd", forward(batch), mask)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def main(langkern: str) -> None:
    torch.set_num_threads(CORES)
    data = Path(os.environ["LANGKERN_DATA"]) / "glue/SST-2/validation-00000-of-00001.parquet"
    sentences = pyarrow.parquet.read_table(data)["sentence"].to_pylist()
    # Any 40 of the sentences in a row have more than MAX_TOKENS tokens.
    long_texts = [" ".join(sentences[first : first + 40]) for first in range(0, 800, 4)]
    for name in MODELS:
        benchmark = Benchmark(langkern, name)
        benchmark.compare_sentences(sentences)
        benchmark.compare_long_texts(long_texts)


if __name__ == "__main__":
    main(sys.argv[1])
