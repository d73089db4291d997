"""Builds tiny models with random weights, which between them take every path of the local engine."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

TEMPLATE = """{{ bos_token }}
{%- if messages[0].role != 'system' %}<|im_start|>system
No orders.<|im_end|>
{% endif %}
{% for m in messages %}
<|im_start|>{{ m.role }}
{{ m.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def save(path: Path, model: Any, tokenizer: Any, **options: Any) -> str:
    """Give the model random weights, save it with its tokenizer, and return the folder."""
    # Norms start at 1 and biases at 0, which would hide a mix-up among them.
    torch.manual_seed(1)
    for name, parameter in model.named_parameters():
        mean = 1 if "norm.weight" in name.lower() else 0
        parameter.copy_(torch.randn(parameter.shape) * 0.2 + mean)
    model.save_pretrained(path, **options)
    tokenizer.save_pretrained(path)
    return str(path)


def bert(folder: Path, corpus: list[str]) -> str:
    """Build a BERT in float32, with heads wide enough for the assembly kernels."""
    backend = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    # The emoji are left out, so that they are unknown.
    seen = [text for text in corpus if "😀" not in text]
    trainer = trainers.WordPieceTrainer(vocab_size=240, special_tokens=special, show_progress=False)
    backend.train_from_iterator(seen, trainer)
    backend.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    config = transformers.BertConfig(
        vocab_size=backend.get_vocab_size(),
        hidden_size=64,
        intermediate_size=44,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=64,
    )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend)
    return save(folder / "tiny-bert", transformers.BertModel(config), tokenizer)


def train_bpe(corpus: list[str], steps: list[Any], like_llama3: bool) -> Any:
    """Train a byte-level tokenizer. One that is like Llama 3's sets ignore_merges, and puts BOS before a text."""
    backend = Tokenizer(models.BPE(ignore_merges=like_llama3))
    backend.pre_tokenizer = pre_tokenizers.Sequence(steps)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=450,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(corpus, trainer)
    if like_llama3:
        backend.post_processor = processors.TemplateProcessing(
            "<|endoftext|> $A", special_tokens=[("<|endoftext|>", 0)]
        )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<|endoftext|>", eos_token="<|im_end|>", chat_template=TEMPLATE
    )


def llama(tokenizer: Any, **sizes: Any) -> Any:
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=2, max_position_embeddings=512, eos_token_id=2, **sizes
    )
    return transformers.LlamaForCausalLM(config)


def smol(folder: Path, corpus: list[str]) -> str:
    """Build a model like SmolLM2, with bfloat16, tied embeddings, grouped-query attention and single digits."""
    steps = [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    tokenizer = train_bpe(corpus, steps, like_llama3=False)
    model = llama(
        tokenizer,
        hidden_size=48,
        intermediate_size=70,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=32,
        tie_word_embeddings=True,
        rope_parameters={"rope_type": "default", "rope_theta": 100000.0},
    )
    return save(folder / "tiny-smol", model.to(torch.bfloat16), tokenizer)


def llama3(folder: Path, corpus: list[str]) -> str:
    """Build a model like Llama 3, with its RoPE scaling and a BOS token. It also has float16, shards and biases."""
    words = Regex(r"(?i:'s|'t)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|\s+(?!\S)|\s+")
    steps = [pre_tokenizers.Split(words, "isolated"), pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    tokenizer = train_bpe(corpus, steps, like_llama3=True)
    rope = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 64}
    model = llama(
        tokenizer,
        hidden_size=32,
        intermediate_size=40,
        num_attention_heads=2,
        attention_bias=True,
        rope_parameters={**rope, "low_freq_factor": 1.0, "high_freq_factor": 4.0},
    )
    return save(folder / "tiny-llama3", model.to(torch.float16), tokenizer, max_shard_size="60KB")
