"""Runs a BERT model on ONNX Runtime, as fast as that library's own tools can make it."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from timing import CORES

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]

# A forward pass takes a padded batch, and returns the last layer's states as [texts, tokens, hidden size].
Forward = Callable[[Any], Any]


class ExportableBert(torch.nn.Module):  # type: ignore[misc]
    """A BERT model whose attention has the form that ONNX Runtime's optimiser recognises, and so fuses."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any, types: Any) -> Any:
        additive_mask = (1.0 - mask.unsqueeze(1).unsqueeze(2).float()) * -10000.0
        states = self.model.embeddings(input_ids=ids, token_type_ids=types)
        for layer in self.model.encoder.layer:
            attended = self.attend(layer.attention.self, states, additive_mask)
            states = layer.attention.output(attended, states)
            states = layer.output(layer.intermediate(states), states)
        return states

    @staticmethod
    def attend(attention: Any, states: Any, additive_mask: Any) -> Any:
        def split_heads(x: Any) -> Any:
            return x.view(x.size(0), x.size(1), attention.num_attention_heads, attention.attention_head_size)

        queries = split_heads(attention.query(states)).permute(0, 2, 1, 3)
        keys = split_heads(attention.key(states)).permute(0, 2, 3, 1)
        values = split_heads(attention.value(states)).permute(0, 2, 1, 3)
        scores = queries @ keys / math.sqrt(attention.attention_head_size) + additive_mask
        attended = (scores.softmax(-1) @ values).permute(0, 2, 1, 3).contiguous()
        return attended.view(attended.size(0), attended.size(1), attention.all_head_size)


def onnx_forwards(model: Any, example: Any) -> dict[str, Forward]:
    """Export a model in float32 and in dynamic int8, and print which operators the optimiser has fused."""
    axes = {key: {0: "batch", 1: "tokens"} for key in INPUTS}
    arguments = tuple(example[key] for key in INPUTS)

    with tempfile.TemporaryDirectory() as scratch:
        float32 = str(Path(scratch) / "float32.onnx")
        int8 = str(Path(scratch) / "int8.onnx")
        exportable = ExportableBert(model).eval()
        torch.onnx.export(exportable, arguments, float32, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
        fused = optimize_model(float32, "bert", model.config.num_attention_heads, model.config.hidden_size)
        fused.save_model_to_file(float32)
        print("ONNX Runtime fused", {op: n for op, n in fused.get_fused_operator_statistics().items() if n})

        # The quantiser cannot infer the types of the fused operators' outputs.
        types = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(float32, int8, weight_type=QuantType.QInt8, extra_options=types)
        return {"ONNX Runtime": open_session(float32), "ONNX Runtime int8": open_session(int8)}


def open_session(path: str) -> Forward:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(path, options)

    def forward(batch: Any) -> Any:
        return session.run(None, {key: batch[key] for key in INPUTS})[0]

    return forward
