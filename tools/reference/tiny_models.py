"""Builds tiny models with random weights, which between them take every path of the local engine."""

import io
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from sentencepiece import sentencepiece_model_pb2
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


def train_wordpiece(corpus: list[str], special: list[str]) -> Any:
    backend = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    # The emoji are left out, so that they are unknown.
    seen = [text for text in corpus if "😀" not in text]
    trainer = trainers.WordPieceTrainer(vocab_size=240, special_tokens=special, show_progress=False)
    backend.train_from_iterator(seen, trainer)
    return backend


def bert(path: Path, corpus: list[str]) -> str:
    """Build a BERT in float32, with heads wide enough for the assembly kernels."""
    backend = train_wordpiece(corpus, ["[PAD]", "[UNK]", "[CLS]", "[SEP]"])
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
    return save(path, transformers.BertModel(config), tokenizer)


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


def smol(path: Path, corpus: list[str]) -> str:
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
    return save(path, model.to(torch.bfloat16), tokenizer)


def llama3(path: Path, corpus: list[str]) -> str:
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
    return save(path, model.to(torch.float16), tokenizer, max_shard_size="60KB")


# These sizes suit all the remaining models. An encoder's positions reach past MPNet's last bucket of distances.
SIZES = {"hidden_size": 32, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
POSITIONS = 150
ROBERTA_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def wrap_as_roberta(backend: Any) -> Any:
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", model_max_length=POSITIONS - 2
    )


def train_roberta_bpe(corpus: list[str]) -> Any:
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=330, special_tokens=ROBERTA_SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(corpus, trainer)
    return backend


def roberta(path: Path, corpus: list[str]) -> str:
    """Build a RoBERTa with a head for masked words, which an embedder must skip."""
    tokenizer = wrap_as_roberta(train_roberta_bpe(corpus))
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=POSITIONS, type_vocab_size=1, **SIZES
    )
    return save(path, transformers.RobertaForMaskedLM(config), tokenizer)


# Each line has the code points of a key, and those of its replacement.
NORMALIZATION_RULES = "BD\t31 2044 32\nB2\t32\n65 301\tE9\nA0\t20\n200B\t20\n2003\t20\n9\t20\nA\t20\n4\t\n"


def train_unigram(corpus: list[str]) -> Any:
    """Train SentencePiece with a small table of replacements, and convert the result."""
    trained = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write(NORMALIZATION_RULES)
        rules.flush()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text for text in corpus if "😀" not in text),
            model_writer=trained,
            vocab_size=250,
            hard_vocab_limit=False,
            normalization_rule_tsv=rules.name,
            bos_id=0,
            pad_id=1,
            eos_id=2,
            unk_id=3,
            minloglevel=2,
        )
    proto = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue())
    backend = Tokenizer(models.Unigram([(piece.piece, piece.score) for piece in proto.pieces], unk_id=3))
    backend.normalizer = normalizers.Sequence(
        [normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap), normalizers.Replace(Regex(" {2,}"), " ")]
    )
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.add_special_tokens(ROBERTA_SPECIAL)
    return backend


def xlm_roberta(path: Path, corpus: list[str]) -> str:
    """Build an XLM-RoBERTa in two shards, with a Unigram tokenizer."""
    tokenizer = wrap_as_roberta(train_unigram(corpus))
    config = transformers.XLMRobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=POSITIONS, **SIZES)
    return save(path, transformers.XLMRobertaModel(config), tokenizer, max_shard_size="60KB")


def mpnet(path: Path, corpus: list[str]) -> str:
    tokenizer = wrap_as_roberta(train_wordpiece(corpus, [*ROBERTA_SPECIAL, "[UNK]"]))
    config = transformers.MPNetConfig(vocab_size=len(tokenizer), max_position_embeddings=POSITIONS, **SIZES)
    return save(path, transformers.MPNetModel(config), tokenizer)


def modernbert(path: Path, corpus: list[str]) -> str:
    """Build a ModernBERT with biases, a narrow window, and added tokens for runs of spaces."""
    backend = train_roberta_bpe(corpus)
    backend.normalizer = normalizers.NFC()
    backend.add_tokens(["  ", "   "])
    tokenizer = wrap_as_roberta(backend)
    config = transformers.ModernBertConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=POSITIONS,
        local_attention=10,
        norm_bias=True,
        attention_bias=True,
        mlp_bias=True,
        **SIZES,
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 1),
    )
    return save(path, transformers.ModernBertModel(config), tokenizer)


def train_qwen_bpe(corpus: list[str]) -> Any:
    words = Regex(transformers.models.qwen2.tokenization_qwen2.PRETOKENIZE_REGEX)
    steps = [pre_tokenizers.Split(words, "isolated"), pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    tokenizer = train_bpe(corpus, steps, like_llama3=False)
    tokenizer.backend_tokenizer.normalizer = normalizers.NFC()
    tokenizer.pad_token = "<|endoftext|>"
    return tokenizer


QWEN_SIZES = {**SIZES, "num_key_value_heads": 1, "max_position_embeddings": 512, "eos_token_id": 2}


def qwen2(path: Path, corpus: list[str]) -> str:
    """Build a Qwen2 in bfloat16, with its biases, a tied head and a larger vocabulary than its tokenizer's."""
    tokenizer = train_qwen_bpe(corpus)
    config = transformers.Qwen2Config(vocab_size=len(tokenizer) + 6, tie_word_embeddings=True, **QWEN_SIZES)
    return save(path, transformers.Qwen2ForCausalLM(config).to(torch.bfloat16), tokenizer)


def qwen3(path: Path, corpus: list[str]) -> str:
    """Build a Qwen3 in two shards, with an untied head and a template that thinks unless it is told not to."""
    tokenizer = train_qwen_bpe(corpus)
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template += "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"
    config = transformers.Qwen3Config(vocab_size=len(tokenizer), head_dim=24, **QWEN_SIZES)
    return save(path, transformers.Qwen3ForCausalLM(config).to(torch.bfloat16), tokenizer, max_shard_size="60KB")


ENCODERS = {
    "tiny-bert": bert,
    "tiny-roberta": roberta,
    "tiny-xlm-roberta": xlm_roberta,
    "tiny-mpnet": mpnet,
    "tiny-modernbert": modernbert,
}
DECODERS = {"tiny-smol": smol, "tiny-llama3": llama3, "tiny-qwen2": qwen2, "tiny-qwen3": qwen3}
