"""Time generating and scoring with the default language model, beside transformers and CTranslate2.

Usage: writing.py LANGKERN_EXECUTABLE
"""

import math
import sys
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import ct2
from timing import CORES, PRECISIONS, Measurement, compare, time_lines, timed

NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
PROMPTS = [
    f"Write one short sentence from a film critic's very {label} review, about {aspect}."
    for label, aspect in (
        ("negative", "the pacing"),
        ("positive", "the acting"),
        ("negative", "the script"),
        ("positive", "the humour"),
        ("negative", "the characters"),
    )
]
# Every reply has this many tokens on both sides, unless it ends by itself, so the peer loses little to padding.
TOKENS = 24


class Benchmark:
    def __init__(self, langkern: str) -> None:
        self.langkern = langkern
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        self.model = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
        self.ct2 = ct2.Peer(NAME)
        # The first call is slower than the others.
        self.model.generate(**self.tokenizer("Hello.", return_tensors="pt"), max_new_tokens=4)

    def command(self, verb: str, precision: str, *flags: str) -> list[str]:
        return [self.langkern, verb, "--model", NAME, "--set", f"precision={precision}", "--start", '"', *flags]

    def chat_prompt(self, message: str) -> str:
        """Return the text that langkern gives the model: the chat, and then a quotation mark."""
        messages = [{"role": "user", "content": message}]
        chat = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return f'{chat}"'

    def compare_generation(self, title: str, prompts: list[str]) -> list[str]:
        """Compare the tokens generated in a second. Return the first line of each reply of langkern's first round."""
        replies: list[str] = []

        def langkern_rate(precision: str) -> float:
            command = self.command("generate", precision, "--chat", "--top-k", "40", "--max-tokens", str(TOKENS))
            seconds, answers = time_lines(command, prompts)
            if not replies:
                replies.extend(answer["text"].split("\n")[0] for answer in answers)
            return float(sum(answer["tokens"] for answer in answers) / seconds)

        ours = {precision: partial(langkern_rate, precision) for precision in PRECISIONS}
        peers: dict[str, Measurement] = {
            "transformers": partial(self.peer_generation_rate, prompts),
            ct2.LABEL: self.tune_ct2(prompts),
        }
        compare(title, "tokens/s", ours, peers)
        return replies

    def tune_ct2(self, prompts: list[str]) -> Measurement:
        """Return a measurement of the tokens that CTranslate2 generates in a second."""
        texts = [self.chat_prompt(prompt) for prompt in prompts]
        batch_sizes = {math.ceil(len(texts) / parts) for parts in (1, CORES)}
        generate = self.ct2.tune(texts, sorted(batch_sizes), max_length=TOKENS, sampling_topk=40, return_end_token=True)

        def rate() -> float:
            seconds, replies = timed(lambda: generate(texts))
            return sum(map(len, replies)) / seconds

        return rate

    def peer_generation_rate(self, prompts: list[str]) -> float:
        texts = [self.chat_prompt(prompt) for prompt in prompts]
        batch = self.tokenizer(texts, padding=True, padding_side="left", return_tensors="pt")
        sampling = {"do_sample": True, "top_k": 40, "top_p": 1.0, "temperature": 1.0, "max_new_tokens": TOKENS}
        seconds, output = timed(lambda: self.model.generate(**batch, **sampling))

        # What follows a reply's EOS token is padding.
        eos = self.tokenizer.eos_token_id
        replies = output[:, batch["input_ids"].shape[1] :].tolist()
        tokens = sum(reply.index(eos) + 1 if eos in reply else len(reply) for reply in replies)
        return tokens / seconds

    def compare_scoring(self, texts: list[str]) -> None:
        log_probs: dict[str, Any] = {}

        def time_langkern(precision: str) -> float:
            command = self.command("score", precision, "--chat", "--prompt", PROMPTS[0])
            seconds, answers = time_lines(command, texts)
            log_probs[precision] = torch.tensor([answer["log_prob"] for answer in answers])
            return seconds

        def time_peer() -> float:
            seconds, scores = timed(lambda: self.peer_scores(texts))
            log_probs["peer"] = scores
            return seconds

        ours = {precision: partial(time_langkern, precision) for precision in PRECISIONS}
        compare(f"Score {len(texts)} continuations", "s", ours, {"transformers": time_peer})
        errors = {precision: (log_probs[precision] - log_probs["peer"]).abs().max() for precision in PRECISIONS}
        print("  largest difference in nats:", ", ".join(f"{name} {error:.2g}" for name, error in errors.items()))

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def peer_scores(self, texts: list[str]) -> Any:
        """Return the log-probability of each text after the first prompt."""
        prompt = self.tokenizer(self.chat_prompt(PROMPTS[0]), return_tensors="pt")["input_ids"].expand(len(texts), -1)
        replies = self.tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
        ids = replies["input_ids"]
        inputs = torch.cat([prompt, ids[:, :-1]], 1)
        # Like langkern, the peer computes logits only where they are read.
        logits = self.model(inputs, logits_to_keep=ids.shape[1], use_cache=False).logits
        token_log_probs = logits.log_softmax(-1).gather(-1, ids[..., None])[..., 0]
        return (token_log_probs * replies["attention_mask"]).sum(1)


def main(langkern: str) -> None:
    torch.set_num_threads(CORES)
    torch.manual_seed(1)
    benchmark = Benchmark(langkern)
    replies = benchmark.compare_generation("Generate 100 continuations of one prompt", PROMPTS[:1] * 100)
    benchmark.compare_generation("Generate for 5 different prompts", PROMPTS)
    benchmark.compare_scoring(replies)


if __name__ == "__main__":
    main(sys.argv[1])
