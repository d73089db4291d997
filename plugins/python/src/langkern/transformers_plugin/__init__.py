"""A plugin that serves models through transformers, on a GPU where there is one."""

import functools
import hashlib
import importlib.metadata
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from langkern import (
    Completion,
    Continuation,
    Embedder,
    Embedding,
    Generation,
    Item,
    Model,
    OptionError,
    Prompt,
    Revision,
    Sampling,
    Score,
    serve,
)
from langkern.components import Component
from langkern.transformers_plugin.pinned import PINNED_COMMITS


@functools.cache
def fingerprint(folder: Path) -> str:
    """Hash the files that a model may be loaded from, by their content."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith(".") and path.suffix != ".md":
            digest.update(f"{path.name} {path.stat().st_size}\n".encode())
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return "files-" + digest.hexdigest()[:32]


def stamp(folder: Path) -> str:
    """Hash the names, sizes and times of a folder's files. That is the ID of its revision."""
    entries = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())]
    return "folder-" + hashlib.sha256(repr(entries).encode()).hexdigest()[:16]


@functools.cache
def load_pretrained(name: str, revision: str, device: str, dtype: str, with_lm_head: bool) -> tuple[Any, Any]:
    """Return a model's tokenizer and its network. Components that ask for the same model share them."""
    # These imports take seconds, and checking a spec has no use for them.
    import torch
    import transformers

    torch.set_grad_enabled(False)
    transformers.utils.logging.disable_progress_bar()
    if not with_lm_head:
        model_class = transformers.AutoModel
    elif transformers.AutoConfig.from_pretrained(name, revision=revision).is_encoder_decoder:
        model_class = transformers.AutoModelForSeq2SeqLM
    else:
        model_class = transformers.AutoModelForCausalLM
    if device == "auto":
        device = best_device(torch)

    network = model_class.from_pretrained(name, revision=revision, dtype=getattr(torch, dtype))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    return tokenizer, network.to(device).eval().requires_grad_(False)


def best_device(torch: Any) -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


@dataclass
class Pretrained(Component):
    """The options and the loading that the language model and the embedder share."""

    name = "transformers"
    env = (
        "HF_HOME",
        "HF_HUB_CACHE",
        "XDG_CACHE_HOME",
        "HF_ENDPOINT",
        "HF_TOKEN",
        "HF_HUB_OFFLINE",
        "HF_HUB_DISABLE_XET",
        "HF_HUB_ETAG_TIMEOUT",
        "HF_HUB_DOWNLOAD_TIMEOUT",
    )

    model: str = field(metadata={"$comment": "path", "description": "A name on huggingface.co, or a folder"})
    revision: str = field(default="auto", metadata={"description": "auto is a default model's fixed commit, or main"})
    device: str = field(default="auto", metadata={"description": "auto takes a GPU where there is one"})
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"

    def load(self) -> Revision:
        os.environ.update(self.vars)
        if self.revision == "auto":
            self.revision = PINNED_COMMITS.get(self.model, "main")
        try:
            self.tokenizer, self.network = load_pretrained(
                self.model, self.revision, self.device, self.dtype, with_lm_head=self.kind == "model"
            )
        except (OSError, ValueError) as e:
            raise OptionError("model", str(e)) from e
        import torch

        self.torch = torch
        return self.loaded_revision()

    def loaded_revision(self) -> Revision:
        arithmetic = f"{self.dtype}/{self.network.device.type}/torch {self.torch.__version__}"
        folder = Path(self.model)
        if folder.is_dir():
            return Revision(stamp(folder), arithmetic, {"revision": self.revision}, fingerprint(folder))
        from transformers.utils import cached_file

        # The hub's cache keeps a commit's files in a folder that is named for it.
        config_path = Path(cached_file(self.model, "config.json", revision=self.revision))
        commit = config_path.parent.name
        return Revision(commit, arithmetic, {"revision": commit})

    def batch_of_one(self, ids: Sequence[int]) -> Any:
        """Return a tensor of the shape [1, tokens], on the network's device."""
        return self.torch.tensor([ids], device=self.network.device)


@dataclass
class EncodedPrompt:
    """A prompt in the form that the network takes."""

    # These are the tokens that come before the reply, in the decoder.
    ids: list[int]
    # This is the prompt's length, in tokens.
    length: int
    # Only a sequence-to-sequence model has this.
    encoder_outputs: Any = None


@dataclass
class LanguageModel(Pretrained, Model):
    """A causal or sequence-to-sequence model in transformers.

    It takes one text at a time, since padding would make a reply depend on its batch. A
    sequence-to-sequence model reads the prompt's messages and start as its input.
    """

    def traits(self) -> dict[str, Any]:
        # Its scores are approximate, because a reply can end in several ways, and it scores only one.
        return {"batch": 1, "approximate": True}

    def generate(self, batch: Sequence[Generation]) -> Sequence[Completion]:
        return [self.generate_one(request) for request in batch]

    def score(self, batch: Sequence[Continuation]) -> Sequence[Score]:
        return [self.score_one(continuation) for continuation in batch]

    def generate_one(self, request: Generation) -> Completion:
        prompt = self.encode_prompt(request.prompt)
        sampling = request.sampling
        rng = self.torch.Generator().manual_seed(request.seed)
        # Some tokenizers drop the space before a text's first word, so the reply is decoded after a prompt token.
        lead_in = [] if self.is_seq2seq() else prompt.ids[-1:]

        inputs = prompt.ids
        kv_cache = None
        generated: list[int] = []
        text = ""
        for count in range(1, sampling.max_tokens + 1):
            output = self.forward(inputs, prompt, past_key_values=kv_cache, use_cache=True)
            token = self.sample(output.logits[0, -1], sampling, rng)
            if token in self.eos_ids():
                return Completion(text, "stop", prompt.length, count)

            generated.append(token)
            text = self.tokenizer.decode(lead_in + generated).removeprefix(self.tokenizer.decode(lead_in))
            stop_offsets = [text.index(stop) for stop in sampling.stop if stop and stop in text]
            if stop_offsets:
                return Completion(text[: min(stop_offsets)], "stop", prompt.length, count)
            inputs = [token]
            kv_cache = output.past_key_values
        return Completion(text, "length", prompt.length, len(generated))

    def sample(self, logits: Any, sampling: Sampling, rng: Any) -> int:
        if sampling.temperature == 0:
            return int(logits.argmax())
        k = min(sampling.top_k or len(logits), len(logits))
        top_logits, ids = logits.float().cpu().topk(k)
        probs = (top_logits / sampling.temperature).softmax(-1)
        if 0 < sampling.top_p < 1:
            mass_before = probs.cumsum(0) - probs
            probs = probs[mass_before < sampling.top_p]
        choice = self.torch.multinomial(probs, 1, generator=rng)
        return int(ids[choice])

    def score_one(self, continuation: Continuation) -> Score:
        prompt = self.encode_prompt(continuation.prompt)
        ids = self.encode_continuation(continuation)
        output = self.forward(prompt.ids + ids, prompt)
        # Each token is predicted at the position before it.
        logits = output.logits[0, len(prompt.ids) - 1 : -1].float()
        log_probs = (logits / continuation.temperature).log_softmax(-1)
        positions = list(range(len(ids)))
        return Score(log_probs[positions, ids].tolist(), prompt.length)

    def encode_continuation(self, continuation: Continuation) -> list[int]:
        """Return the tokens of the text, followed by one way to end the reply if the continuation must end."""
        text = continuation.text
        stops = continuation.stop
        if not continuation.ends or any(text.endswith(stop) for stop in stops):
            return self.encode_text(text)
        if self.is_seq2seq() or not stops:
            return self.encode_text(text) + self.eos_ids()[:1]
        # A reply that the prompt opens with a quotation mark most likely ends with one.
        likeliest = next((stop for stop in stops if continuation.prompt.start.endswith(stop)), stops[0])
        return self.encode_text(text + likeliest)

    def encode_text(self, text: str) -> list[int]:
        """Return a text's tokens. None is a special token, even if the text has the name of one."""
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    def encode_prompt(self, prompt: Prompt) -> EncodedPrompt:
        if self.is_seq2seq():
            parts = [part for part in (prompt.system, prompt.user, prompt.start) if part]
            ids = self.tokenizer("\n".join(parts))["input_ids"]
            encoder_outputs = self.network.get_encoder()(input_ids=self.batch_of_one(ids))
            return EncodedPrompt([self.network.config.decoder_start_token_id], len(ids), encoder_outputs)

        if prompt.system or prompt.user:
            ids = self.tokenizer(self.render_chat(prompt) + prompt.start, add_special_tokens=False)["input_ids"]
        else:
            # The network needs at least one token to predict from.
            ids = self.tokenizer(prompt.start, split_special_tokens=True)["input_ids"] or self.eos_ids()[:1]
        return EncodedPrompt(ids, len(ids))

    def render_chat(self, prompt: Prompt) -> str:
        if not self.tokenizer.chat_template:
            raise ValueError(f"{self.model} has no chat template, so a prompt can have only a start")
        texts = {"system": prompt.system, "user": prompt.user}
        messages = [{"role": role, "content": text} for role, text in texts.items() if text]
        return str(self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))

    def forward(self, ids: Sequence[int], prompt: EncodedPrompt, **options: Any) -> Any:
        """Run the decoder on some tokens."""
        batch = self.batch_of_one(ids)
        if self.is_seq2seq():
            return self.network(decoder_input_ids=batch, encoder_outputs=prompt.encoder_outputs, **options)
        return self.network(input_ids=batch, **options)

    def is_seq2seq(self) -> bool:
        return bool(self.network.config.is_encoder_decoder)

    def eos_ids(self) -> list[int]:
        eos = self.network.generation_config.eos_token_id
        return list(eos) if isinstance(eos, list) else [eos]


@dataclass
class Encoder(Pretrained, Embedder):
    """The pooled last states of a model in transformers."""

    prefix: str = field(default="", metadata={"description": "Put before each text, such as 'query: ' for e5"})
    pooling: Literal["mean", "cls", "last"] = "mean"
    normalize: bool = True
    max_tokens: int = field(default=512, metadata={"minimum": 3})

    def traits(self) -> dict[str, Any]:
        return {"batch": 32, "reads": "either"}

    def embed(self, items: Sequence[Item]) -> Sequence[Embedding]:
        return [self.embed_one(item) for item in items]

    def embed_one(self, item: Item) -> Embedding:
        config = self.network.config
        limit = min(self.max_tokens, getattr(config, "max_position_embeddings", self.max_tokens))
        texts = (self.prefix + item.text, item.text2 or None)
        encoded = self.tokenizer(*texts, truncation=True, max_length=limit, split_special_tokens=True)

        encoder = self.network.get_encoder() if config.is_encoder_decoder else self.network
        inputs = {name: self.batch_of_one(ids) for name, ids in encoded.items()}
        states = encoder(**inputs).last_hidden_state[0].float()  # [tokens, hidden size]
        vector = self.pool(states)
        if self.normalize:
            vector = self.torch.nn.functional.normalize(vector, dim=0)

        # Only a text that fills the limit needs tokenizing again, to see whether it was longer.
        truncated = len(states) == limit and len(self.tokenizer(*texts, verbose=False)["input_ids"]) > limit
        return Embedding(vector.cpu().numpy(), len(states), truncated)

    def pool(self, states: Any) -> Any:
        if self.pooling == "cls":
            return states[0]
        if self.pooling == "last":
            return states[-1]
        return states.mean(0)


def main() -> None:
    serve(LanguageModel, Encoder, version=importlib.metadata.version("langkern"))
