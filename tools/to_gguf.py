"""Convert a SmolLM2 model to GGUF, so that a real llama.cpp server can be tested against.

Usage: to_gguf.py MODEL FILE
"""

import json
import sys
from typing import Any

import gguf
import torch
import transformers


def interleave(weight: Any, heads: int) -> Any:
    """llama.cpp turns neighbouring dimensions together, where transformers pairs a head's two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).transpose(1, 2).reshape(weight.shape)


def describe(out: Any, config: Any) -> None:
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
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [kinds.CONTROL if i in tokenizer.added_tokens_decoder else kinds.NORMAL for i in range(len(tokens))]
    )
    out.add_token_merges(
        [" ".join(pair) for pair in json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]]
    )
    out.add_bos_token_id(tokenizer.bos_token_id)
    out.add_eos_token_id(tokenizer.eos_token_id)
    out.add_add_bos_token(False)
    out.add_chat_template(tokenizer.chat_template)


def main(name: str, path: str) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    config, out = model.config, gguf.GGUFWriter(path, "llama")
    describe(out, config)
    add_vocabulary(out, transformers.AutoTokenizer.from_pretrained(name))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for key, weight in model.named_parameters():
        layer = key.split(".")[-2]
        laid_out = interleave(weight, heads[layer]) if layer in heads else weight
        out.add_tensor(names.get_name(key, try_suffixes=(".weight",)), laid_out.detach().numpy())
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
