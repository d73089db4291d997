"""The language model, which generates and scores in batches."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langkern import Completion, Continuation, Generation, Model, Prompt, Score
from langkern.transformers_plugin.pretrained import Pretrained, batches
from langkern.transformers_plugin.sampling import Replies

# These bound a batch's memory. Scoring keeps the logits of every token, and generating only those of the last.
GENERATING_TOKENS = 32768
SCORING_TOKENS = 4096


@functools.cache
def load_language_model(name: str, revision: str, device: str, dtype: Any) -> tuple[Any, Any]:
    """Return a model's tokenizer and its network. Components that ask for the same model share them."""
    import transformers

    model_class = transformers.AutoModelForCausalLM
    if transformers.AutoConfig.from_pretrained(name, revision=revision).is_encoder_decoder:
        model_class = transformers.AutoModelForSeq2SeqLM
    network = model_class.from_pretrained(name, revision=revision, dtype=dtype)
    # Only the spec decides how to sample, so the model's own penalties and cut-offs are dropped.
    own = network.generation_config
    network.generation_config = transformers.GenerationConfig(
        eos_token_id=own.eos_token_id, decoder_start_token_id=own.decoder_start_token_id
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    return tokenizer, network.to(device).eval().requires_grad_(False)


@dataclass
class LanguageModel(Pretrained, Model):
    """A causal or sequence-to-sequence model in transformers.

    A sequence-to-sequence model reads the prompt's messages and start as its input.
    """

    def load_network(self, device: str, dtype: Any) -> None:
        self.tokenizer, self.network = load_language_model(self.model, self.revision, device, dtype)

    def traits(self) -> dict[str, Any]:
        # Its scores are approximate, because a reply can end in several ways, and it scores only one.
        return {"batch": self.batch, "approximate": True}

    def generate(self, batch: Sequence[Generation]) -> Sequence[Completion]:
        prompts = [self.encode_prompt(request.prompt) for request in batch]
        lengths = [len(prompt) + request.sampling.max_tokens for prompt, request in zip(prompts, batch, strict=True)]
        results = [Completion("", "refused")] * len(batch)
        for sampling in dict.fromkeys(request.sampling for request in batch):
            alike = [i for i, request in enumerate(batch) if request.sampling == sampling and self.fits(lengths[i])]
            for group in batches([lengths[i] for i in alike], GENERATING_TOKENS):
                indices = [alike[j] for j in group]
                replies = self.generate_together([batch[i] for i in indices], [prompts[i] for i in indices])
                for j, i in enumerate(indices):
                    results[i] = replace(replies[j], prompt_tokens=len(prompts[i]))
        return results

    def generate_together(self, requests: list[Generation], prompts: list[list[int]]) -> dict[int, Completion]:
        lead_ins = [[] if self.is_seq2seq() else prompt[-1:] for prompt in prompts]
        replies = Replies(requests, lead_ins, self.tokenizer, self.eos_ids())
        ids, mask = self.pad(prompts, "right" if self.is_seq2seq() else "left")
        self.network.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=replies.sampling.max_tokens,
            pad_token_id=self.eos_ids()[0],
            logits_processor=[replies.choose],
            stopping_criteria=[replies.finished],
        )
        return replies.done

    def score(self, batch: Sequence[Continuation]) -> Sequence[Score]:
        prompts = [self.encode_prompt(continuation.prompt) for continuation in batch]
        texts = [self.encode_continuation(continuation) for continuation in batch]
        lengths = [len(prompt) + len(text) for prompt, text in zip(prompts, texts, strict=True)]
        results = [Score([-math.inf])] * len(batch)
        fitting = [i for i, length in enumerate(lengths) if self.fits(length)]
        for group in batches([lengths[i] for i in fitting], SCORING_TOKENS):
            indices = [fitting[j] for j in group]
            logits = self.text_logits([prompts[i] for i in indices], [texts[i] for i in indices])
            for row, i in zip(logits, indices, strict=True):
                log_probs = (row.float() / batch[i].temperature).log_softmax(-1)
                positions = list(range(len(texts[i])))
                results[i] = Score(log_probs[positions, texts[i]].tolist(), len(prompts[i]))
        return results

    def text_logits(self, prompts: list[list[int]], texts: list[list[int]]) -> list[Any]:
        """Return the logits that predict each text's tokens. Each token is predicted at the position before it."""
        before = [[self.network.config.decoder_start_token_id]] * len(texts) if self.is_seq2seq() else prompts
        ids, mask = self.pad([start + text for start, text in zip(before, texts, strict=True)], "right")
        if self.is_seq2seq():
            prompt_ids, prompt_mask = self.pad(prompts, "right")
            output = self.network(input_ids=prompt_ids, attention_mask=prompt_mask, decoder_input_ids=ids)
        else:
            output = self.network(input_ids=ids, attention_mask=mask, use_cache=False)
        return [output.logits[i, len(before[i]) - 1 :][: len(text)] for i, text in enumerate(texts)]

    def fits(self, tokens: int) -> bool:
        return bool(tokens <= getattr(self.network.config, "max_position_embeddings", math.inf))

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

    def encode_prompt(self, prompt: Prompt) -> list[int]:
        if self.is_seq2seq():
            parts = [part for part in (prompt.system, prompt.user, prompt.start) if part]
            return list(self.tokenizer("\n".join(parts))["input_ids"])
        if prompt.system or prompt.user:
            return list(self.tokenizer(self.render_chat(prompt) + prompt.start, add_special_tokens=False)["input_ids"])
        # The network needs at least one token to predict from.
        return list(self.tokenizer(prompt.start, split_special_tokens=True)["input_ids"]) or self.eos_ids()[:1]

    def render_chat(self, prompt: Prompt) -> str:
        if not self.tokenizer.chat_template:
            raise ValueError(f"{self.model} has no chat template, so a prompt can have only a start")
        texts = {"system": prompt.system, "user": prompt.user}
        messages = [{"role": role, "content": text} for role, text in texts.items() if text]
        chat: str = self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        # Some templates open the model's thinking whatever they are told.
        return chat + "\n</think>\n\n" if chat.rstrip().endswith("<think>") else chat

    def is_seq2seq(self) -> bool:
        return bool(self.network.config.is_encoder_decoder)

    def eos_ids(self) -> list[int]:
        eos = self.network.generation_config.eos_token_id
        return list(eos) if isinstance(eos, list) else [eos]
