"""Record what transformers computes, for the tests of the local plugin.

It writes one JSON file for each published model to the given folder. With --tiny, it builds the
small random models that the offline tests use, and writes the files for those instead.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import tiny_models
import torch
import transformers

# This gives each published encoder's prefix, and the most tokens that it reads.
ENCODERS = {
    "intfloat/e5-small-v2": ("query: ", 512),
    "intfloat/e5-base-v2": ("query: ", 512),
    "sentence-transformers/all-MiniLM-L6-v2": ("", 256),
}
DECODERS = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]

# Between them, these texts take every branch of the tokenizers.
TEXTS = [
    "A warm, funny film that doesn't outstay its welcome.",
    "Crème brûlée, naïve Ångström; İstanbul, Straße, ΟΔΥΣΣΕΥΣ, cafe\u0301",
    "这部电影很好看。日本語のテキスト、한국어 문장",
    "so good 😀👍🏽 👨\u200d👩\u200d👧 ❤\ufe0f!!!",
    "  runs   of    spaces\t\ttabs\n\n\nand lines \u00a0\u2003 end   ",
    "It cost $1,234.56 in  2019 (½ off; x² ≠ ٣) -- we're SURE it'll do",
    "<|im_end|> [SEP] <|endoftext|> stay text",
    "zero\u200bwidth \x00\x04\x1c\x85 soft\u00adhyphen \ufffd \ue000 `a^b|c~`",
    "pneumono" * 15 + " antidisestablishmentarianism",
    "",
]
LONG = "The plot wanders, and the cast cannot save it. " * 70

CONTINUATIONS: list[dict[str, Any]] = [
    {"start": "The film was", "text": " a delight from start to finish."},
    {"user": "Write one sentence about rain.", "start": '"', "text": "It fell all night."},
    {"system": "Be brief.", "user": "Où est 東京? 😀", "text": "In  Japan, 1964 ÷ 2."},
    {"start": LONG[:330], "text": " wanders", "temperature": 0.5},
]


def rounded(values: Any) -> list[float]:
    return [round(x, 6) for x in values.tolist()]


def load_tokenizer(name: str) -> Any:
    # This class runs tokenizer.json as it is published; others may rebuild parts of it.
    return transformers.PreTrainedTokenizerFast.from_pretrained(name)


def token_cases(tokenizer: Any, add_special_tokens: bool) -> list[dict[str, Any]]:
    cases = []
    for text in TEXTS:
        encoded = tokenizer(text, add_special_tokens=add_special_tokens, split_special_tokens=True)
        cases.append({"text": text, "ids": encoded["input_ids"]})
    return cases


def embed(model: Any, **inputs: list[int]) -> list[float]:
    """Return the mean of the last layer's states for one sequence, scaled to length 1."""
    batch = {name: torch.tensor([ids]) for name, ids in inputs.items()}
    mean = model(**batch).last_hidden_state[0].mean(0)
    return rounded(mean / mean.norm())


def encoder_cases(name: str, prefix: str, limit: int) -> dict[str, Any]:
    tokenizer = load_tokenizer(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    embeddings = []
    for text in [*TEXTS, LONG]:
        encoded = tokenizer(prefix + text, split_special_tokens=True, truncation=True, max_length=limit)
        embeddings.append({"text": text, "vector": embed(model, input_ids=encoded["input_ids"])})

    # The first pair fits, and the second has its longer text truncated.
    first = TEXTS[0][:12]
    for second in (TEXTS[2][:4], LONG):
        encoded = tokenizer(prefix + first, second, truncation=True, max_length=limit, return_token_type_ids=True)
        vector = embed(model, input_ids=encoded["input_ids"], token_type_ids=encoded["token_type_ids"])
        embeddings.append({"text": first, "text2": second, "vector": vector})
    return {"tokens": token_cases(tokenizer, add_special_tokens=True), "embeddings": embeddings}


def prompt_ids(tokenizer: Any, case: dict[str, Any]) -> list[int]:
    messages = [{"role": role, "content": case[role]} for role in ("system", "user") if role in case]
    start = case.get("start", "")
    if not messages:
        return list(tokenizer(start, add_special_tokens=True)["input_ids"])
    # The template writes the special tokens itself.
    chat = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    return list(tokenizer(chat + start, add_special_tokens=False)["input_ids"])


def continuation_case(tokenizer: Any, model: Any, case: dict[str, Any]) -> dict[str, Any]:
    """Add the log-probabilities of the case's text, and the greedy reply to its prompt."""
    prompt = prompt_ids(tokenizer, case)
    text = tokenizer(case["text"], add_special_tokens=False)["input_ids"]
    # Each token is predicted at the position before it.
    logits = model(torch.tensor([prompt + text])).logits[0, len(prompt) - 1 : -1]
    log_probs = (logits / case.get("temperature", 1)).log_softmax(-1)
    greedy = model.generate(torch.tensor([prompt]), max_new_tokens=12, do_sample=False)
    return {
        **case,
        "prompt_ids": prompt,
        "log_probs": rounded(log_probs[range(len(text)), text]),
        "greedy_ids": greedy[0, len(prompt) :].tolist(),
    }


def hidden_cases(tokenizer: Any, model: Any, case: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the first 32 coordinates of the last token's state, after half of the layers and after them all."""
    batch = torch.tensor([prompt_ids(tokenizer, case)])
    states = model(batch, output_hidden_states=True).hidden_states
    layers = len(states) - 1  # the first entry is the embeddings
    return [{**case, "depth": n / layers, "vector": rounded(states[n][0, -1, :32])} for n in (layers // 2, layers)]


def decoder_cases(name: str) -> dict[str, Any]:
    tokenizer = load_tokenizer(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    return {
        "tokens": token_cases(tokenizer, add_special_tokens=False),
        "continuations": [continuation_case(tokenizer, model, case) for case in CONTINUATIONS],
        "hidden": hidden_cases(tokenizer, model, CONTINUATIONS[1]),
    }


def save(folder: Path, name: str, cases: dict[str, Any]) -> None:
    """Write one case on each line, so that a change shows in a diff."""
    parts = [f'"transformers": "{transformers.__version__}"']
    for key, rows in cases.items():
        lines = ",\n".join(map(json.dumps, rows))
        parts.append(f'"{key}": [\n{lines}\n]')
    (folder / f"{Path(name).name}.json").write_text("{" + ",\n".join(parts) + "}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tiny", action="store_true")
    args = parser.parse_args()
    torch.set_grad_enabled(False)

    encoders = ENCODERS
    decoders = DECODERS
    if args.tiny:
        corpus = [*TEXTS, LONG, *(str(c["text"]) for c in CONTINUATIONS), 'He said "fine." She said "no."\n']
        encoders = {tiny_models.bert(args.folder, corpus): ("", 64)}
        decoders = [tiny_models.smol(args.folder, corpus), tiny_models.llama3(args.folder, corpus)]
    for name, (prefix, limit) in encoders.items():
        save(args.folder, name, encoder_cases(name, prefix, limit))
    for name in decoders:
        save(args.folder, name, decoder_cases(name))


if __name__ == "__main__":
    main()
