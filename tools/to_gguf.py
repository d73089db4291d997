"""Convert a SmolLM2 model to GGUF, so that the tests can use a real llama.cpp server.

Usage: to_gguf.py MODEL FILE
"""

import json
import sys
from typing import Any

import gguf
import torch
import transformers


def interleave(weight: Any, heads: int) -> Any:
    """Reorder the rows of a query or key projection for RoPE in llama.cpp.

    llama.cpp rotates neighbouring dimensions together, and transformers pairs the two halves of a head.
    """
    return weight.reshape(heads, 2, -1, weight.shape[1]).transpose(1, 2).reshape(weight.shape)


def add_hyperparameters(out: Any, config: Any) -> None:
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_block_count(config.num_hidden_layers)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    out.add_rope_freq_base(float(config.rope_parameters["rope_theta"]))


def add_vocabulary(out: Any, tokenizer: Any) -> None:
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    token_types = [
        gguf.TokenType.CONTROL if i in tokenizer.added_tokens_decoder else gguf.TokenType.NORMAL
        for i in range(len(tokens))
    ]
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]

    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(token_types)
    out.add_token_merges([" ".join(pair) for pair in merges])
    out.add_bos_token_id(tokenizer.bos_token_id)
    out.add_eos_token_id(tokenizer.eos_token_id)
    out.add_add_bos_token(False)
    out.add_chat_template(tokenizer.chat_template)


def add_tensors(out: Any, model: Any) -> None:
    config = model.config
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    rotated_heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for name, weight in model.named_parameters():
        module = name.split(".")[-2]
        if module in rotated_heads:
            weight = interleave(weight, rotated_heads[module])
        out.add_tensor(gguf_names.get_name(name, try_suffixes=(".weight",)), weight.detach().numpy())


def main(name: str, path: str) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    out = gguf.GGUFWriter(path, "llama")
    add_hyperparameters(out, model.config)
    add_vocabulary(out, tokenizer)
    add_tensors(out, model)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
