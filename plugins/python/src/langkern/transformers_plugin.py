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

# The commits that `revision: auto` stands for. The local plugin has the same table.
PINNED_COMMITS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "intfloat/e5-base-v2": "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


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


@functools.cache
def load(name: str, revision: str, device: str, dtype: str, writes: bool) -> tuple[Any, Any]:
    # Imported late, because it takes seconds, and checking a spec has no use for it.
    import torch
    import transformers

    torch.set_grad_enabled(False)
    transformers.utils.logging.disable_progress_bar()
    loader = transformers.AutoModel
    if writes:
        two_parts = transformers.AutoConfig.from_pretrained(name, revision=revision).is_encoder_decoder
        loader = transformers.AutoModelForSeq2SeqLM if two_parts else transformers.AutoModelForCausalLM
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    model = loader.from_pretrained(name, revision=revision, dtype=getattr(torch, dtype))
    return transformers.AutoTokenizer.from_pretrained(name, revision=revision), model.to(device).eval().requires_grad_(
        False
    )


@dataclass
class Source(Component):
    name = "transformers"
    env = (
        *("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "HF_ENDPOINT", "HF_TOKEN", "HF_HUB_OFFLINE"),
        *("HF_HUB_DISABLE_XET", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"),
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
            self.tokenizer, self.network = load(
                self.model, self.revision, self.device, self.dtype, self.kind == "model"
            )
        except (OSError, ValueError) as e:
            raise OptionError("model", str(e)) from e
        import torch

        self.torch = torch
        arithmetic = f"{self.dtype}/{self.network.device.type}/torch {torch.__version__}"
        if Path(self.model).is_dir():
            stamps = [(p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in sorted(Path(self.model).iterdir())]
            stamp = "folder-" + hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
            return Revision(stamp, arithmetic, {"revision": self.revision}, fingerprint(Path(self.model)))
        from transformers.utils import cached_file

        commit = Path(cached_file(self.model, "config.json", revision=self.revision)).parent.name
        return Revision(commit, arithmetic, {"revision": commit})

    def tensor(self, ids: Sequence[int]) -> Any:
        return self.torch.tensor([ids], device=self.network.device)


@dataclass
class Writer(Source, Model):
    """A causal or sequence-to-sequence model in transformers.

    It takes one text at a time, since padding would make a reply depend on its batch. A
    sequence-to-sequence model reads the prompt's messages and start as its input.
    """

    def traits(self) -> dict[str, Any]:
        # It scores one way of ending, where a reply has several.
        return {"batch": 1, "approximate": True}

    def plain(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    def begin(self, p: Prompt) -> tuple[list[int], dict[str, Any], int]:
        """Return the ids before the reply, the network's other inputs, and the prompt's length."""
        if self.network.config.is_encoder_decoder:
            ids = self.tokenizer("\n".join(filter(None, (p.system, p.user, p.start))))["input_ids"]
            encoded = self.network.get_encoder()(input_ids=self.tensor(ids))
            return [self.network.config.decoder_start_token_id], {"encoder_outputs": encoded}, len(ids)
        if p.system or p.user:
            if not self.tokenizer.chat_template:
                raise ValueError(f"{self.model} has no chat template, so a prompt can have only a start")
            chat = [{"role": role, "content": text} for role, text in (("system", p.system), ("user", p.user)) if text]
            head = self.tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
            ids = self.tokenizer(head + p.start, add_special_tokens=False)["input_ids"]
        else:
            ids = self.tokenizer(p.start, split_special_tokens=True)["input_ids"] or self.ends()[:1]
        return ids, {}, len(ids)

    def ends(self) -> list[int]:
        end = self.network.generation_config.eos_token_id
        return list(end) if isinstance(end, list) else [end]

    def forward(self, ids: Sequence[int], others: dict[str, Any], **options: Any) -> Any:
        name = "decoder_input_ids" if self.network.config.is_encoder_decoder else "input_ids"
        return self.network(**{name: self.tensor(ids)}, **others, **options)

    def draw(self, logits: Any, s: Sampling, rng: Any) -> int:
        if s.temperature == 0:
            return int(logits.argmax())
        values, ids = logits.float().cpu().topk(min(s.top_k or len(logits), len(logits)))
        p = (values / s.temperature).softmax(-1)
        if 0 < s.top_p < 1:
            p = p[p.cumsum(0) - p < s.top_p]
        return int(ids[self.torch.multinomial(p, 1, generator=rng)])

    def write(self, g: Generation) -> Completion:
        ids, others, prompt_tokens = self.begin(g.prompt)
        rng, past, text = self.torch.Generator().manual_seed(g.seed), None, ""
        # Some tokenizers drop the space before a text's first word, so a token of the prompt goes first.
        before = [] if others else ids[-1:]
        written: list[int] = []
        for count in range(1, g.sampling.max_tokens + 1):
            step = self.forward(ids, others, past_key_values=past, use_cache=True)
            ids, past = [self.draw(step.logits[0, -1], g.sampling, rng)], step.past_key_values
            if ids[0] in self.ends():
                return Completion(text, "stop", prompt_tokens, count)
            written += ids
            text = self.tokenizer.decode(before + written).removeprefix(self.tokenizer.decode(before))
            if stops := [text.index(stop) for stop in g.sampling.stop if stop and stop in text]:
                return Completion(text[: min(stops)], "stop", prompt_tokens, count)
        return Completion(text, "length", prompt_tokens, len(written))

    def generate(self, batch: Sequence[Generation]) -> Sequence[Completion]:
        return [self.write(g) for g in batch]

    def read(self, c: Continuation) -> Score:
        prompt, others, prompt_tokens = self.begin(c.prompt)
        closing = [] if others else [stop for stop in c.stop if c.prompt.start.endswith(stop)] + list(c.stop)
        if not c.ends or any(c.text.endswith(stop) for stop in c.stop):
            ids = self.plain(c.text)
        else:
            ids = self.plain(c.text + closing[0]) if closing else self.plain(c.text) + self.ends()[:1]
        logits = self.forward(prompt + ids, others).logits[0, len(prompt) - 1 : -1].float()
        return Score((logits / c.temperature).log_softmax(-1)[list(range(len(ids))), ids].tolist(), prompt_tokens)

    def score(self, batch: Sequence[Continuation]) -> Sequence[Score]:
        return [self.read(c) for c in batch]


@dataclass
class Encoder(Source, Embedder):
    """The pooled last states of a model in transformers."""

    prefix: str = field(default="", metadata={"description": "Put before each text, such as 'query: ' for e5"})
    pooling: Literal["mean", "cls", "last"] = "mean"
    normalize: bool = True
    max_tokens: int = field(default=512, metadata={"minimum": 3})

    def traits(self) -> dict[str, Any]:
        return {"batch": 32, "reads": "either"}

    def one(self, item: Item) -> Embedding:
        limit = min(self.max_tokens, getattr(self.network.config, "max_position_embeddings", self.max_tokens))
        texts = (self.prefix + item.text, item.text2 or None)
        inputs = self.tokenizer(*texts, truncation=True, max_length=limit, split_special_tokens=True)
        network = self.network.get_encoder() if self.network.config.is_encoder_decoder else self.network
        states = network(**{name: self.tensor(ids) for name, ids in inputs.items()}).last_hidden_state[0].float()
        vector = {"mean": states.mean(0), "cls": states[0], "last": states[-1]}[self.pooling]
        if self.normalize:
            vector = self.torch.nn.functional.normalize(vector, dim=0)
        cut = len(states) == limit and len(self.tokenizer(*texts, verbose=False)["input_ids"]) > limit
        return Embedding(vector.cpu().numpy(), len(states), cut)

    def embed(self, items: Sequence[Item]) -> Sequence[Embedding]:
        return [self.one(item) for item in items]


def main() -> None:
    serve(Writer, Encoder, version=importlib.metadata.version("langkern"))
