"""Generate and score with the default writer, beside transformers in float32.

Usage: writing.py LANGKERN_EXECUTABLE
"""

import sys
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from race import CORES, ask, race, timed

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
PRECISIONS = ("float32", "int8")


def command(verb: str, precision: str, *flags: str) -> list[str]:
    return [sys.argv[1], verb, "--model", NAME, "--set", f"precision={precision}", "--start", '"', *flags]


def opening(prompt: str) -> str:
    chat = tokenizer.apply_chat_template(
        [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
    )
    return f'{chat}"'


def generate(title: str, prompts: list[str]) -> list[str]:
    """Compare the tokens written in a second, and return our replies."""
    replies: list[str] = []

    def ours(precision: str) -> float:
        flags = ("--chat", "--top-k", "40", "--max-tokens", str(TOKENS))
        seconds, out = ask(command("generate", precision, *flags), prompts)
        replies[:] = replies or [line["text"].split("\n")[0] for line in out]
        return float(sum(line["tokens"] for line in out) / seconds)

    def peer() -> float:
        batch = tokenizer([opening(p) for p in prompts], padding=True, padding_side="left", return_tensors="pt")
        sampling = {"do_sample": True, "top_k": 40, "top_p": 1.0, "temperature": 1.0, "max_new_tokens": TOKENS}
        seconds, out = timed(lambda: model.generate(**batch, **sampling))
        rows, end = out[:, batch["input_ids"].shape[1] :].tolist(), tokenizer.eos_token_id
        return sum(row.index(end) + 1 if end in row else len(row) for row in rows) / seconds

    race(title, "tokens/s", {p: partial(ours, p) for p in PRECISIONS}, {"transformers": peer})
    return replies


def score(texts: list[str]) -> None:
    sums: dict[str, Any] = {}

    def ours(precision: str) -> float:
        seconds, out = ask(command("score", precision, "--chat", "--prompt", PROMPTS[0]), texts)
        sums[precision] = torch.tensor([line["log_prob"] for line in out])
        return seconds

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def forward() -> Any:
        prompt = tokenizer(opening(PROMPTS[0]), return_tensors="pt")["input_ids"].expand(len(texts), -1)
        replies = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
        ids = replies["input_ids"]
        # Like us, it computes logits only where they are read.
        logits = model(torch.cat([prompt, ids[:, :-1]], 1), logits_to_keep=ids.shape[1], use_cache=False).logits
        return (logits.log_softmax(-1).gather(-1, ids[..., None])[..., 0] * replies["attention_mask"]).sum(1)

    def peer() -> float:
        seconds, sums["peer"] = timed(forward)
        return seconds

    race(f"Score {len(texts)} continuations", "s", {p: partial(ours, p) for p in PRECISIONS}, {"transformers": peer})
    print(
        "  largest difference in nats:",
        ", ".join(f"{p} {(sums[p] - sums['peer']).abs().max():.2g}" for p in PRECISIONS),
    )


if __name__ == "__main__":
    torch.set_num_threads(CORES)
    torch.manual_seed(1)
    tokenizer, model = (
        AutoTokenizer.from_pretrained(NAME),
        AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32),
    )
    model.generate(**tokenizer("Hello.", return_tensors="pt"), max_new_tokens=4)
    written = generate("Generate 100 continuations of one prompt", PROMPTS[:1] * 100)
    generate("Generate for 5 different prompts", PROMPTS)
    score(written)
