"""Record what the reference libraries compute when one of a tiny model's settings is changed.

Give it the folder that has the tiny models. It writes settings.json there. Each case has the files
that differ from a tiny model's, and the result that sentence-transformers or transformers gives.
"""

import base64
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import models
import safetensors.torch
import torch
import transformers
from tokenizers import AddedToken, Tokenizer

TEXTS = ["A warm, FUNNY Film. Crème?", "the refund for covid-19, or a prerefund  <tag> now", models.LONG[:200]]
TANH = "torch.nn.modules.activation.Tanh"


def modules(*classes: str) -> list[dict[str, Any]]:
    folders = [""] + [f"{i}_{name}" for i, name in enumerate(classes, 1)]
    return [
        {"idx": i, "name": str(i), "path": folders[i], "type": f"sentence_transformers.models.{name}"}
        for i, name in enumerate(["Transformer", *classes])
    ]


def pooled(*later_modules: str, **pooling: Any) -> dict[str, Any]:
    return {
        "modules.json": modules("Pooling", *later_modules),
        "1_Pooling/config.json": {"word_embedding_dimension": 64, **pooling},
    }


def dense(folder: str, inputs: int, outputs: int, activation: str, bias: bool) -> dict[str, Any]:
    weights = {"linear.weight": torch.randn(outputs, inputs) / 4}
    if bias:
        weights["linear.bias"] = torch.randn(outputs)
    config = {"in_features": inputs, "out_features": outputs, "bias": bias, "activation_function": activation}
    return {f"{folder}/config.json": config, f"{folder}/model.safetensors": safetensors.torch.save(weights)}


def added_tokens(base: Path) -> dict[str, Any]:
    """Replace the last pieces of the vocabulary by added tokens, so that the model has room for them."""
    file = json.loads((base / "tokenizer.json").read_text())
    tokens = ["Covid-19", AddedToken("refund", single_word=True), AddedToken("<tag>", normalized=False, lstrip=True)]
    vocab = file["model"]["vocab"]
    file["model"]["vocab"] = {piece: i for piece, i in vocab.items() if i < len(vocab) - len(tokens)}
    tokenizer = Tokenizer.from_str(json.dumps(file))
    tokenizer.add_tokens(tokens)
    return {"tokenizer.json": json.loads(tokenizer.to_str())}


def changed(base: Path, name: str, **keys: Any) -> dict[str, Any]:
    return {name: json.loads((base / name).read_text()) | keys}


def embedder_cases(folder: Path) -> dict[str, tuple[str, dict[str, Any]]]:
    bert = folder / "tiny-bert"
    prompt = {"config_sentence_transformers.json": {"prompts": {"a": "the plot: "}, "default_prompt_name": "a"}}
    cased = changed(bert, "tokenizer_config.json", tokenizer_class="BertTokenizer", do_lower_case=False)
    bert_cases = {
        "dense layers": pooled("Dense", "Normalize", "Dense", pooling_mode_cls_token=True)
        | dense("2_Dense", 64, 6, TANH, bias=True)
        | dense("4_Dense", 6, 4, "torch.nn.modules.linear.Identity", bias=False),
        "the tokenizer's limit": pooled() | changed(bert, "tokenizer_config.json", model_max_length=16),
        "the module's limit": pooled() | {"sentence_bert_config.json": {"max_seq_length": 9}},
        "added tokens": added_tokens(bert),
        "case in the tokenizer's settings": cased,
        "case in the module's settings": pooled() | cased | {"sentence_bert_config.json": {"do_lower_case": True}},
        "a default prompt": pooled() | prompt,
        "a prompt that is not pooled": pooled(pooling_mode=["cls", "weightedmean"], include_prompt=False)
        | prompt
        | changed(bert, "tokenizer_config.json", sep_token="[SEP]"),
        "two poolings": pooled(pooling_mode_mean_tokens=True, pooling_mode_max_tokens=True),
        "a list of poolings": pooled(pooling_mode=["lasttoken", "mean_sqrt_len_tokens"]),
        "fewer dimensions": pooled() | {"config_sentence_transformers.json": {"truncate_dim": 5}},
    }
    cases = {name: ("tiny-bert", files) for name, files in bert_cases.items()}

    last_token = pooled(pooling_mode_lasttoken=True) | {"sentence_bert_config.json": {"max_seq_length": 40}}
    for name in ("tiny-llama3", "tiny-qwen2", "tiny-qwen3"):
        cases[f"{name} as an embedder"] = (name, last_token)
    cases["a chat model with no modules"] = ("tiny-qwen2", {})
    output = {"method": "forward", "method_output_name": "last_hidden_state"}
    as_chat = {
        "max_seq_length": 60,
        "module_output_name": "token_embeddings",
        "modality_config": {"text": output, "message": output | {"format": "flat"}},
    }
    cases["a text as a message"] = ("tiny-qwen2", last_token | prompt | {"sentence_bert_config.json": as_chat})
    spaced = changed(folder / "tiny-roberta", "tokenizer_config.json", tokenizer_class="RobertaTokenizer")
    spaced["tokenizer_config.json"] |= {"add_prefix_space": True, "mask_token": "<unk>"}
    cases["a space before the text"] = ("tiny-roberta", spaced)
    return cases


def writer_cases(folder: Path) -> dict[str, tuple[str, dict[str, Any]]]:
    smol, qwen = folder / "tiny-smol", folder / "tiny-qwen3"
    old_rope = {"rope_theta": 70.0, "rope_scaling": {"rope_type": "default"}}
    dated = "{% generation %}{{ strftime_now('%Y') | length }}{% endgeneration %}{{ messages[-1].content | trim }}:"
    return {
        "two templates": ("tiny-smol", changed(smol, "tokenizer_config.json", chat_template="{{ messages[-1] }}")),
        "the tags of transformers": ("tiny-smol", {"chat_template.jinja": dated.encode()}),
        "a stored head that is said to be tied": ("tiny-qwen3", changed(qwen, "config.json", tie_word_embeddings=True)),
        "two rotary settings": ("tiny-smol", changed(smol, "config.json", **old_rope)),
    }


def as_bytes(content: Any) -> bytes:
    return content if isinstance(content, bytes) else json.dumps(content, ensure_ascii=False).encode()


def record(base: Path, files: dict[str, Any], is_writer: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(base, Path(scratch) / "model")
        for name, content in files.items():
            (copy / name).parent.mkdir(exist_ok=True)
            (copy / name).write_bytes(as_bytes(content))
        if is_writer:
            tokenizer = models.load_tokenizer(str(copy))
            network = transformers.AutoModelForCausalLM.from_pretrained(copy, dtype=torch.float32)
            case = {"user": " Write about rain.\n", "text": "It fell all night."}
            return {"continuations": [models.continuation_case(tokenizer, network, case)]}
        model = models.load_embedder(str(copy))
        model.tokenizer.split_special_tokens = False  # A chat template writes their names.
        vectors = model.encode(TEXTS, normalize_embeddings=True, batch_size=1)
        return {"embeddings": [{"text": t, "vector": models.rounded(v)} for t, v in zip(TEXTS, vectors, strict=True)]}


def main() -> None:
    folder = Path(sys.argv[1])
    torch.set_grad_enabled(False)
    torch.manual_seed(1)
    rows = []
    writers = writer_cases(folder)
    for name, (base, files) in (embedder_cases(folder) | writers).items():
        encoded = {file: base64.b64encode(as_bytes(content)).decode() for file, content in files.items()}
        rows.append({"name": name, "base": base, "files": encoded} | record(folder / base, files, name in writers))
    models.save(folder, "settings", {"cases": rows})


if __name__ == "__main__":
    main()
