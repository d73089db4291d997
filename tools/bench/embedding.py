"""Embed the 872 SST-2 sentences beside PyTorch and ONNX Runtime.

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

from race import CORES, ask, race, timed

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
# The peers get whichever of these is fastest for them.
BATCHES = (8, 16, 32, 64)


def exported(name: str, example: Any, folder: Path) -> Any:
    """Return the model in ONNX Runtime, with attention, GELU and the normalisations fused."""
    model = AutoModel.from_pretrained(name, attn_implementation="eager").eval()

    class Plain(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: Any, mask: Any, types: Any) -> Any:
            # The form of mask that the optimiser recognises.
            additive = (1.0 - mask.unsqueeze(1).unsqueeze(2).float()) * -10000.0
            states = self.model.embeddings(input_ids=ids, token_type_ids=types)
            return self.model.encoder(states, attention_mask=additive).last_hidden_state

    path = str(folder / "model.onnx")
    axes = {key: {0: "batch", 1: "tokens"} for key in INPUTS}
    arguments = tuple(example[key] for key in INPUTS)
    torch.onnx.export(Plain().eval(), arguments, path, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    fused = optimize_model(path, "bert", model.config.num_attention_heads, model.config.hidden_size)
    fused.save_model_to_file(path)
    print("ONNX Runtime fused", {op: n for op, n in fused.get_fused_operator_statistics().items() if n})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    return onnxruntime.InferenceSession(path, options)


def compare(name: str, prefix: str, texts: list[str]) -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    with tempfile.TemporaryDirectory() as scratch:
        session = exported(name, tokenizer(texts[:2], padding=True, return_tensors="pt"), Path(scratch))

    def with_torch(batch: Any) -> Any:
        with torch.inference_mode():
            return model(**{key: torch.from_numpy(batch[key]) for key in INPUTS}).last_hidden_state.numpy()

    def with_onnx(batch: Any) -> Any:
        return session.run(None, {key: batch[key] for key in INPUTS})[0]

    def embed(forward: Callable[[Any], Any], size: int, texts: list[str]) -> Any:
        encoded = tokenizer([prefix + text for text in texts])
        order = np.argsort([len(ids) for ids in encoded["input_ids"]])
        out = np.empty((len(texts), model.config.hidden_size), np.float32)
        for rows in np.split(order, range(size, len(order), size)):
            batch = tokenizer.pad({key: [encoded[key][i] for i in rows] for key in INPUTS}, return_tensors="np")
            out[rows] = np.einsum("btd,bt->bd", forward(batch), batch["attention_mask"].astype(np.float32))
        return out / np.linalg.norm(out, axis=1, keepdims=True)

    vectors = {}

    def peer(label: str, forward: Callable[[Any], Any]) -> Callable[[], float]:
        size = min(BATCHES, key=lambda size: timed(lambda: embed(forward, size, texts[::3]))[0])

        def run() -> float:
            seconds, vectors[label] = timed(lambda: embed(forward, size, texts))
            return seconds

        return run

    def ours(precision: str) -> float:
        seconds, out = ask([sys.argv[1], "embed", "--model", name, "--set", f"precision={precision}"], texts)
        vectors[precision] = np.array([line["vector"] for line in out])
        return seconds

    peers = {label: peer(label, forward) for label, forward in (("PyTorch", with_torch), ("ONNX Runtime", with_onnx))}
    race(f"Embed {len(texts)} sentences, {name}", "s", {p: partial(ours, p) for p in ("float32", "int8")}, peers)
    cosines = {label: (v * vectors["PyTorch"]).sum(axis=1).min() for label, v in vectors.items() if label != "PyTorch"}
    print("  least cosine with PyTorch:", ", ".join(f"{label} {c:.6f}" for label, c in cosines.items()))


if __name__ == "__main__":
    torch.set_num_threads(CORES)
    data = Path(os.environ["LANGKERN_DATA"]) / "glue/SST-2/validation-00000-of-00001.parquet"
    sentences = pyarrow.parquet.read_table(data)["sentence"].to_pylist()
    compare("intfloat/e5-small-v2", "query: ", sentences)
    compare("sentence-transformers/all-MiniLM-L6-v2", "", sentences)
