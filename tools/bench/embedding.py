"""Time embedding the 872 SST-2 sentences, beside PyTorch and ONNX Runtime.

Usage: embedding.py LANGKERN_EXECUTABLE, with LANGKERN_DATA set.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pyarrow.parquet
import torch
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModel, AutoTokenizer

from timing import CORES, Measurement, compare, time_lines, timed

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
# Each peer gets whichever of these is fastest for it.
BATCH_SIZES = (8, 16, 32, 64)

# A forward pass takes a padded batch, and returns the last layer's states as [texts, tokens, hidden size].
Forward = Callable[[Any], Any]


class ExportableBert(torch.nn.Module):  # type: ignore[misc]
    """A BERT model whose attention mask has the form that ONNX Runtime's optimiser recognises."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any, types: Any) -> Any:
        additive_mask = (1.0 - mask.unsqueeze(1).unsqueeze(2).float()) * -10000.0
        states = self.model.embeddings(input_ids=ids, token_type_ids=types)
        return self.model.encoder(states, attention_mask=additive_mask).last_hidden_state


def onnx_forward(name: str, example: Any) -> Forward:
    """Export the model to ONNX Runtime, and print which operators its optimiser has fused."""
    model = AutoModel.from_pretrained(name, attn_implementation="eager").eval()
    axes = {key: {0: "batch", 1: "tokens"} for key in INPUTS}
    arguments = tuple(example[key] for key in INPUTS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES

    with tempfile.TemporaryDirectory() as scratch:
        path = str(Path(scratch) / "model.onnx")
        exportable = ExportableBert(model).eval()
        torch.onnx.export(exportable, arguments, path, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
        fused = optimize_model(path, "bert", model.config.num_attention_heads, model.config.hidden_size)
        fused.save_model_to_file(path)
        print("ONNX Runtime fused", {op: n for op, n in fused.get_fused_operator_statistics().items() if n})
        session = onnxruntime.InferenceSession(path, options)

    def forward(batch: Any) -> Any:
        return session.run(None, {key: batch[key] for key in INPUTS})[0]

    return forward


def torch_forward(model: Any) -> Forward:
    def forward(batch: Any) -> Any:
        inputs = {key: torch.from_numpy(batch[key]) for key in INPUTS}
        with torch.inference_mode():
            return model(**inputs).last_hidden_state.numpy()

    return forward


class Benchmark:
    """Compares the ways to run one model."""

    def __init__(self, langkern: str, name: str, prefix: str, texts: list[str]) -> None:
        self.langkern = langkern
        self.name = name
        self.prefix = prefix
        self.texts = texts
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModel.from_pretrained(name, dtype=torch.float32).eval()
        # This has the latest vectors from each peer, and from each of our precisions.
        self.vectors: dict[str, Any] = {}

    def run(self) -> None:
        example = self.tokenizer(self.texts[:2], padding=True, return_tensors="pt")
        forwards = {"PyTorch": torch_forward(self.model), "ONNX Runtime": onnx_forward(self.name, example)}
        peers = {label: self.tune_peer(label, forward) for label, forward in forwards.items()}
        ours = {precision: partial(self.time_langkern, precision) for precision in ("float32", "int8")}
        compare(f"Embed {len(self.texts)} sentences, {self.name}", "s", ours, peers)

        reference = self.vectors.pop("PyTorch")
        cosines = {label: (vectors * reference).sum(axis=1).min() for label, vectors in self.vectors.items()}
        print("  least cosine with PyTorch:", ", ".join(f"{label} {cosine:.6f}" for label, cosine in cosines.items()))

    def time_langkern(self, precision: str) -> float:
        command = [self.langkern, "embed", "--model", self.name, "--set", f"precision={precision}"]
        seconds, answers = time_lines(command, self.texts)
        self.vectors[precision] = np.array([answer["vector"] for answer in answers])
        return seconds

    def tune_peer(self, label: str, forward: Forward) -> Measurement:
        """Find a peer's best batch size on a third of the texts, and return a measurement that uses that size."""

        def time_sample(batch_size: int) -> float:
            seconds, _ = timed(lambda: self.embed(forward, batch_size, self.texts[::3]))
            return seconds

        best_size = min(BATCH_SIZES, key=time_sample)

        def measure() -> float:
            seconds, vectors = timed(lambda: self.embed(forward, best_size, self.texts))
            self.vectors[label] = vectors
            return seconds

        return measure

    def embed(self, forward: Forward, batch_size: int, texts: list[str]) -> Any:
        """Return each text's mean state, scaled to length 1."""
        encoded = self.tokenizer([self.prefix + text for text in texts])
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
    Benchmark(langkern, "intfloat/e5-small-v2", "query: ", sentences).run()
    Benchmark(langkern, "sentence-transformers/all-MiniLM-L6-v2", "", sentences).run()


if __name__ == "__main__":
    main(sys.argv[1])
